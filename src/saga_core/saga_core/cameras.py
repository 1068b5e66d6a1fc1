"""Pinhole cameras and their RGB-D frames. Optical frames have z forward, x right and y down."""

from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.poses import Pose

NEAR_MM, FAR_MM = 100, 4000
"""Depth outside this range counts as missing; Spot's cameras are rated to 4 m."""


@dataclass(frozen=True)
class Intrinsics:
    """Focal lengths and principal point, in pixels; (0, 0) is the centre of the top left pixel."""

    fx: float
    fy: float
    cx: float
    cy: float

    def scaled(self, x: float, y: float) -> "Intrinsics":
        """For the same view in an image that is x times as wide and y times as high."""
        return Intrinsics(self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5)

    def unproject(self, u: Array, v: Array, z: Floats) -> Floats:
        """Pixels and their depth in metres to (..., 3) points in the optical frame."""
        return np.stack([(u - self.cx) / self.fx * z, (v - self.cy) / self.fy * z, z], axis=-1, dtype=np.float32)

    def project(self, points: Floats) -> Floats:
        """(..., 3) points in front of the camera, in the optical frame, to (..., 2) pixels (u, v)."""
        return np.asarray(points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy))


@dataclass(frozen=True, eq=False)
class Frame:
    """What one camera saw at one time.

    Attributes:
        camera: Its name, such as "hand".
        stamp: Acquisition time, in seconds.
        depth_mm: (H, W) uint16 distance along z; 0 where there is none.
        color: (H, W, 3) uint8 RGB, aligned with the depth. None where only depth was asked for.
    """

    camera: str
    stamp: float
    intrinsics: Intrinsics
    fixed_from_camera: Pose
    depth_mm: Array
    color: Array | None = None

    def valid(self) -> Array:
        """(H, W) mask of the pixels that have depth."""
        return in_range(self.depth_mm)

    def points_at(self, u: Array, v: Array) -> Floats:
        """Integer pixels to (..., 3) float32 points in the fixed frame; meaningless where there is no depth."""
        z = self.depth_mm[v, u] * np.float32(0.001)
        return poses.transform(self.fixed_from_camera, self.intrinsics.unproject(u, v, z))


def in_range(depth_mm: Array) -> Array:
    return (depth_mm >= NEAR_MM) & (depth_mm <= FAR_MM)


def to_millimetres(depth_m: Floats) -> Array:
    """Depth in metres to the uint16 that frames hold. What is not finite or does not fit becomes 0."""
    return np.where((depth_m > 0) & (depth_m < 65.0), depth_m * 1000 + 0.5, 0).astype(np.uint16)
