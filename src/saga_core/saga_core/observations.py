"""What the policy observes at one step. Live topics, bags, evaluation and training data all come through here."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame, in_range
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState, Snapshot

CLOUD_POINTS = 1024
STATE_SIZE = 19
WORKSPACE_M = 2.0
"""The width and height of the upright cylinder that the policy sees: round the hand, at the height of the body."""

_PIXELS_PER_ROUND = (1280, 8192, 131072)
"""Drawn from each camera. Later rounds serve sparse depth only."""


@dataclass(frozen=True, eq=False)
class Observation:
    """In the fixed frame.

    Attributes:
        state: (19,) the body's pose, the hand's pose, and how far the gripper is open.
        cloud: (1024, 3) float32 points of the workspace, drawn evenly from the pixels of all cameras.
    """

    stamp: float
    state: Floats
    cloud: Floats


def observe(snapshot: Snapshot, rng: Generator) -> Observation:
    """Pixels are drawn before they are unprojected, so the cost does not grow with the images."""
    robot = snapshot.state
    if robot is None:
        raise SagaError("the policy needs the poses of the body and the hand, and there are none", Code.NO_TRANSFORM)
    for pixels in _PIXELS_PER_ROUND:
        points = np.concatenate([_random_points(frame, pixels, rng) for frame in snapshot.frames])
        kept = np.flatnonzero(in_workspace(points, robot))
        if len(kept) >= CLOUD_POINTS:
            break
    if not len(kept):
        cameras = ", ".join(frame.camera for frame in snapshot.frames)
        raise SagaError(f"the depth images ({cameras}) show nothing within 1 m of the hand", Code.NO_SENSOR_DATA)
    both = poses.to_vector(np.stack([robot.fixed_from_body, robot.fixed_from_hand]))
    cloud = points.take(np.resize(rng.permutation(kept), CLOUD_POINTS), axis=0)
    return Observation(snapshot.stamp, np.append(both, robot.gripper_open), cloud)


def in_workspace(points: Floats, robot: RobotState) -> Array:
    """Mask over (N, 3) points of the fixed frame."""
    x, y, z = (points - np.array([*robot.fixed_from_hand[:2, 3], robot.fixed_from_body[2, 3]], np.float32)).T
    return np.asarray((x * x + y * y < (WORKSPACE_M / 2) ** 2) & (np.abs(z) < WORKSPACE_M / 2))


def _random_points(frame: Frame, pixels: int, rng: Generator) -> Floats:
    indices = rng.integers(frame.depth_mm.size, size=pixels)
    v, u = np.divmod(indices, frame.depth_mm.shape[1])
    valid = in_range(frame.depth_mm[v, u])
    return frame.points_at(u[valid], v[valid])
