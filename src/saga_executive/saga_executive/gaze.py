"""How far to raise the hand camera's gaze, so that it takes in a table that stands a few steps away."""

import math

import numpy as np

from saga_core import poses
from saga_core.cameras import Frame, in_range
from saga_core.poses import Pose
from saga_spot.kinematics import STANDING_HEIGHT_M

GRID = 32
RAISED_M = 0.07
"""A level surface this far above the floor is one to work on."""
DEPTH_M, HEIGHT_M = 0.6, 0.1
"""The room behind and above its near edge that should be in the picture."""
MARGIN_RAD = math.radians(4)
"""Kept below that edge. Nor is a smaller turn worth its time."""


def rise(frame: Frame, fixed_from_body: Pose) -> float:
    """Radians up, for a camera that looks ahead and down. The nearest raised surface stays in the picture."""
    height, width = frame.depth_mm.shape
    u, v = np.meshgrid(*(np.linspace(0, side - 1, GRID).astype(int) for side in (width, height)))
    body_from_fixed = poses.invert(poses.from_euler(fixed_from_body[:3, 3], yaw=poses.heading(fixed_from_body)))
    points = poses.transform(body_from_fixed, frame.points_at(u, v))
    points[~in_range(frame.depth_mm[v, u])] = np.nan
    normals = np.cross(np.diff(points, axis=0)[:, 1:], np.diff(points, axis=1)[1:])
    level = np.abs(normals[..., 2]) > 0.95 * np.linalg.norm(normals, axis=2)
    surface = points[1:, 1:][level & (points[1:, 1:, 2] > RAISED_M - STANDING_HEIGHT_M)]
    if len(surface) < GRID / 2:
        return 0.0
    camera = body_from_fixed @ frame.fixed_from_camera
    ahead, _, up = (surface - camera[:3, 3]).T
    downwards = np.arctan2(-up, ahead)
    edge = downwards.argsort()[-3]
    axis, lens = math.atan2(-camera[2, 2], camera[0, 2]), frame.intrinsics
    top, bottom = axis - math.atan(lens.cy / lens.fy), axis + math.atan((height - lens.cy) / lens.fy)
    wanted = top - math.atan2(-up[edge] - HEIGHT_M, ahead[edge] + DEPTH_M)
    turn = min(wanted, bottom - float(downwards[edge]) - MARGIN_RAD)
    return turn if turn > MARGIN_RAD else 0.0
