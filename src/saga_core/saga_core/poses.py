"""Rigid poses as 4x4 matrices, named by both frames: `odom_from_hand = odom_from_body @ body_from_hand`.

Functions accept stacks of poses where their shapes start with `...`. This is the one place that orders quaternions.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike
from transforms3d import euler, quaternions

from saga_core.arrays import Floats

Pose = Floats


def from_parts(position: ArrayLike, rotation: ArrayLike | None = None) -> Pose:
    """A pose from metres and a 3x3 rotation."""
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation
    return pose


def from_euler(position: ArrayLike, roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0) -> Pose:
    """A pose from radians about the fixed x, y and z axes. Positive pitch points the x axis down."""
    return from_parts(position, euler.euler2mat(roll, pitch, yaw))


def from_wxyz(position: ArrayLike, wxyz: ArrayLike) -> Pose:
    """A pose from a quaternion as MuJoCo and the Spot SDK order it."""
    return from_parts(position, quaternions.quat2mat(wxyz))


def from_xyzw(position: ArrayLike, xyzw: ArrayLike) -> Pose:
    """A pose from a quaternion as ROS orders it."""
    return from_wxyz(position, np.asarray(xyzw)[[3, 0, 1, 2]])


def to_wxyz(pose: Pose) -> Floats:
    return np.asarray(quaternions.mat2quat(pose[:3, :3]))


def to_xyzw(pose: Pose) -> Floats:
    return to_wxyz(pose)[[1, 2, 3, 0]]


def to_vector(pose: Pose) -> Floats:
    """(..., 4, 4) to (..., 9): the position, then the x and y axes."""
    return np.concatenate([pose[..., :3, 3], pose[..., :3, 0], pose[..., :3, 1]], axis=-1)


def from_vector(vector: Floats) -> Pose:
    """(..., 9) to (..., 4, 4). The two axes need not be orthonormal."""
    x = vector[..., 3:6] / np.linalg.norm(vector[..., 3:6], axis=-1, keepdims=True)
    y = vector[..., 6:9] - x * np.sum(x * vector[..., 6:9], axis=-1, keepdims=True)
    y = y / np.linalg.norm(y, axis=-1, keepdims=True)
    z = x[..., [1, 2, 0]] * y[..., [2, 0, 1]] - x[..., [2, 0, 1]] * y[..., [1, 2, 0]]
    pose = np.zeros((*vector.shape[:-1], 4, 4))
    pose[..., :3, :] = np.stack([x, y, z, vector[..., :3]], axis=-1)
    pose[..., 3, 3] = 1.0
    return pose


def invert(pose: Pose) -> Pose:
    """(..., 4, 4) to (..., 4, 4)."""
    return np.linalg.inv(pose)


def transform(a_from_b: Pose, points_in_b: Floats) -> Floats:
    """(..., 3) points in frame b, expressed in frame a, with their precision kept."""
    a_from_b = a_from_b.astype(points_in_b.dtype, copy=False)
    return points_in_b @ a_from_b[:3, :3].T + a_from_b[:3, 3]


def heading(pose: Pose) -> float:
    """Radians about z from the parent's x axis to this pose's."""
    return math.atan2(pose[1, 0], pose[0, 0])


def distance(a: Pose, b: Pose) -> float:
    """Metres between two origins."""
    return math.dist(a[:3, 3], b[:3, 3])


def angle(a: Pose, b: Pose) -> float:
    """Radians of the shortest turn from one orientation to the other."""
    return math.acos(min(1.0, max(-1.0, (float(np.sum(a[:3, :3] * b[:3, :3])) - 1) / 2)))


def interpolate(a: Pose, b: Pose, fraction: float) -> Pose:
    """The pose that lies `fraction` of the way along the straight line and the shortest turn from a to b."""
    turn, _ = cv2.Rodrigues(a[:3, :3].T @ b[:3, :3])
    rotation = a[:3, :3] @ cv2.Rodrigues(turn * fraction)[0]
    return from_parts(a[:3, 3] + fraction * (b[:3, 3] - a[:3, 3]), rotation)


def step_towards(a: Pose, b: Pose, max_metres: float, max_radians: float) -> Pose:
    """As far from a towards b as both limits allow."""
    slowdown = max(distance(a, b) / max_metres, angle(a, b) / max_radians)
    return b if slowdown <= 1 else interpolate(a, b, 1 / slowdown)
