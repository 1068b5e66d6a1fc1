"""Where the experts put the claw: with the object 2 cm clear of the fixed jaw, onto which the finger then sweeps it."""

import math

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose
from saga_sim.model import JAW_PAD_M, JAW_TIP_M
from saga_sim.moves import Situation, downwards, opening_yaw
from saga_sim.shapes import solid_vertices
from saga_sim.world import World

JAW_CLEARANCE_M = 0.02
LOWEST_TIPS_M = 0.01
FINGER_SWEEP_M = 0.125
FRONTAL_PITCH_RAD = 0.35


def vertices_of(world: World, name: str) -> Floats:
    return poses.transform(world.pose_of(name), solid_vertices(world.layout.prop(name).parts))


def from_above(vertices: Floats, yaw: float, depth_m: float = 0.06) -> Pose:
    """Round some points, with the finger opening towards `yaw`."""
    fixed_from_aim = poses.from_euler((0, 0, 0), yaw=yaw)
    seen = vertices @ fixed_from_aim[:3, :3]
    low, high = seen.min(axis=0), seen.max(axis=0)
    tips = max(low[2] + LOWEST_TIPS_M, high[2] - depth_m)
    aim = np.array([low[0] - JAW_CLEARANCE_M + JAW_PAD_M, (low[1] + high[1]) / 2, tips + JAW_TIP_M])
    return downwards(poses.transform(fixed_from_aim, aim), yaw)


def from_the_front(vertices: Floats, heading: float) -> Pose:
    """Along `heading` and a little downwards, rolled so that the finger opens to the left."""
    fixed_from_aim = poses.from_euler((0, 0, 0), yaw=heading)
    seen = vertices @ fixed_from_aim[:3, :3]
    low, high = seen.min(axis=0), seen.max(axis=0)
    aim = np.array([(low[0] + high[0]) / 2 - 0.01, low[1] - JAW_CLEARANCE_M + JAW_PAD_M, low[2] + 0.041])
    return poses.from_euler(poses.transform(fixed_from_aim, aim), -np.pi / 2, FRONTAL_PITCH_RAD, heading)


def best_yaw(world: World, vertices: Floats, now: Situation) -> float:
    """Across a long object, with the least turn of the wrist, and with the open finger clear of any basket's rim."""
    heading, outline = poses.heading(now.body), vertices[:, :2]
    turn = math.remainder(opening_yaw(now.hand) - heading, math.tau)
    turns = turn + np.radians(np.arange(-270, 271, 3))
    turns = turns[np.abs(turns) < 2.3]
    directions = np.stack([np.cos(heading + turns), np.sin(heading + turns)], axis=1)
    widths = np.ptp(outline @ directions.T, axis=0)
    cost = 0.4 * np.abs(turns - turn)
    if widths.max() > 1.45 * widths.min():
        cost += 4 * widths / widths.min()
    for basket in (prop for prop in world.layout.props if prop.name == "basket"):
        fingers = (outline.min(axis=0) + outline.max(axis=0)) / 2 + FINGER_SWEEP_M * directions
        cost += 40 * np.maximum(
            basket.size[0] / 2 - np.linalg.norm(fingers - world.pose_of("basket")[:2, 3], axis=1), 0
        )
    return heading + float(turns[cost.argmin()])
