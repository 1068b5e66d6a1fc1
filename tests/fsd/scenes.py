"""Boxes on a table, rendered exactly, with z = 0 on the table top and the viewer facing along x."""

import numpy as np

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics, to_millimetres
from saga_core.robot import Snapshot
from saga_fsd.geometric import reason
from saga_fsd.sight import Sight
from saga_workflows.fsd_evaluation import true_clouds

INTRINSICS = Intrinsics(280, 280, 159.5, 119.5)
TABLE = ((0, 0), (1.4, 1.6, 0.0))


def frame_of(boxes, pitch_deg=60, holes=0.0, seed=0):
    """A box is ((x, y), (length, width, top)), or has a third item: the height of its bottom."""
    pitch, rng = np.radians(pitch_deg), np.random.default_rng(seed)
    eye = 0.75 * np.array([-np.cos(pitch), 0, np.sin(pitch)])
    pose = poses.from_euler(eye, pitch=pitch) @ poses.from_parts((0, 0, 0), [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    u, v = np.meshgrid(np.arange(320), np.arange(240))
    rays = INTRINSICS.unproject(u, v, np.ones(u.shape)) @ pose[:3, :3].T + 1e-9
    depth, color = np.full(u.shape, np.inf), np.zeros((*u.shape, 3), np.uint8)
    for (x, y), (length, width, top), *bottom in [TABLE, *boxes]:
        low, high = (x - length / 2, y - width / 2, *(bottom or [-0.02])), (x + length / 2, y + width / 2, top)
        near, far = np.sort([(low - eye) / rays, (high - eye) / rays], axis=0)
        hit = (near.max(axis=2) < far.min(axis=2)) & (near.max(axis=2) < depth)
        depth[hit], color[hit] = near.max(axis=2)[hit], rng.integers(40, 255, 3)
    depth += rng.normal(0, 0.001, u.shape)
    return Frame("hand", 0.0, INTRINSICS, pose, to_millimetres(depth * (rng.random(u.shape) >= holes)), color)


def sight_of(boxes, **options):
    return Sight.of(Snapshot((frame_of(boxes, **options),)))


def cloud_of(sight, box):
    (x, y), (length, width, _), *_ = box
    points = sight.points[sight.solid]
    return points[
        (np.abs(points[:, :2] - (x, y)) < (length / 2 + 0.004, width / 2 + 0.004)).all(1) & (points[:, 2] > 0.005)
    ]


def distance_to(points, box):
    """From (N, 3) points to a box that stands on the table; 0 inside it."""
    (x, y), (length, width, top), *_ = box
    return np.linalg.norm(np.maximum(np.abs(points - (x, y, 0)) - (length / 2, width / 2, top), 0), axis=1).min()


def true_answer(trial):
    """What a model that sees everything would answer about a simulated trial, from where the robot is."""
    sight = Sight.of(trial.world.snapshot(), "hand")
    clouds, placing = true_clouds(trial, sight), trial.placing
    return reason(sight, placing, [clouds[name] for name in (placing.thing, *placing.references)], "trace")
