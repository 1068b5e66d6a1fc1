"""The observed cloud as a height map. Everything under a seen point counts as solid, so going up is always safe."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from saga_core.arrays import Array, Floats

CELL_M = 0.008
BRIDGED_M = 0.018
"""A cell this near to a measured one counts as seen, so that holes in the depth do not break up a surface."""
_BORDER_M = 0.05
_PIT_WIDTH_M, _PIT_DEPTH_M = 0.2, 0.3


@dataclass(frozen=True, eq=False)
class Heights:
    """Cells along x and y of the fixed frame.

    Attributes:
        corner: (2,) where cell (0, 0) begins.
        z: (X, Y) highest point of each cell. A cell without points has the height of the nearest one with some.
        seen: (X, Y) whether the height was observed rather than filled in.
    """

    corner: Floats
    z: Floats
    seen: Array

    @classmethod
    def from_points(cls, points: Floats) -> "Heights":
        corner = points[:, :2].min(axis=0) - _BORDER_M
        cells = ((points[:, :2] - corner) / CELL_M).astype(np.intp)
        shape = cells.max(axis=0) + math.ceil(_BORDER_M / CELL_M)
        flat = np.full(shape.prod(), -np.inf, np.float32)
        np.maximum.at(flat, cells[:, 0] * shape[1] + cells[:, 1], points[:, 2].astype(np.float32))
        z = flat.reshape(shape)
        # The floor that a camera sees under a table must not stand in for the parts of its top that are hidden.
        z[ndimage.grey_closing(z, round(_PIT_WIDTH_M / CELL_M)) - _PIT_DEPTH_M > z] = -np.inf
        distance, nearest = ndimage.distance_transform_edt(np.isinf(z), return_indices=True)
        return cls(corner, z[tuple(nearest)], distance * CELL_M <= BRIDGED_M)

    def cells(self, points: Floats) -> tuple[Array, Array]:
        """The indices under (..., 2 or 3) points; those of the nearest border cell for points outside."""
        x, y = (
            ((points[..., i] - self.corner[i]) / CELL_M).astype(np.intp).clip(0, self.z.shape[i] - 1) for i in (0, 1)
        )
        return x, y

    def at(self, points: Floats) -> Floats:
        return self.z[self.cells(points)]

    def surface(self, mask: Array) -> Floats:
        """(N, 3) centres of the tops of some cells."""
        return np.column_stack([(np.argwhere(mask) + 0.5) * CELL_M + self.corner, self.z[mask]])

    def grown(self, radius_m: float) -> "Heights":
        """With each cell as high as the highest within a radius."""
        return replace(self, z=np.asarray(cv2.dilate(self.z, _disc(radius_m)), np.float32))

    def shrunk(self, radius_m: float) -> "Heights":
        """With each cell as low as the lowest within a radius."""
        return replace(self, z=np.asarray(cv2.erode(self.z, _disc(radius_m)), np.float32))

    def rest(self, shape: Floats, positions: Floats, yaws: Floats) -> Floats:
        """(N,) height at which the origin of (P, 3) points first touches, lowered at N positions and turned by yaws."""
        under = turned(shape, yaws[:, None]) + positions[:, None]
        return np.asarray((self.at(under) - shape[:, 2]).max(axis=1))

    def is_enclosed(self, point: Floats, wall_m: float = 0.02, within_m: float = 0.25) -> bool:
        """Whether there are walls on every side, as in a bowl or a box."""
        rays = np.exp(1j * np.linspace(0, math.tau, 24, endpoint=False))[:, None] * np.arange(0, within_m, CELL_M / 2)
        around = self.at(np.stack([rays.real, rays.imag], axis=-1) + point[:2])
        return bool((around.max(axis=1) > point[2] + wall_m).all())


def turned(points: Floats, yaw: Floats | float) -> Floats:
    """(..., 3) points turned about z by one angle, or by an angle each."""
    flat = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * np.asarray(yaw))
    return np.stack([flat.real, flat.imag, np.broadcast_to(points[..., 2], flat.shape)], axis=-1)


def underside(points: Floats) -> Floats:
    """Of (N, 3) points, the lowest in each cell: all that can touch a height map."""
    ordered = points[points[:, 2].argsort()]
    cells = np.floor(ordered[:, :2] / CELL_M).astype(np.intp)
    return np.asarray(ordered[np.unique(cells[:, 0] * 4096 + cells[:, 1], return_index=True)[1]], np.float64)


def middle(points: Floats) -> Floats:
    """(2,) the centre of the area that (N, 3) points cover, seen from above."""
    moments = cv2.moments(cv2.convexHull((points[:, :2] - points[0, :2]).astype(np.float32) * 1000))
    if moments["m00"] < 1:
        return np.asarray(points[:, :2].mean(axis=0), float)
    return np.asarray(points[0, :2] + np.array([moments["m10"], moments["m01"]]) / moments["m00"] / 1000)


def footprint(points: Floats) -> tuple[float, float]:
    """The width and length of the smallest rectangle round (N, 3) points, seen from above."""
    width, length = sorted(cv2.minAreaRect(points[:, :2].astype(np.float32))[1])
    return width, length


def within(spots: Floats, points: Floats, margin_m: float = 0.0) -> Array:
    """Which of (M, 2 or 3) spots lie over the convex outline of (N, 3) points."""
    corners = cv2.convexHull(points[:, :2].astype(np.float32))[:, 0] @ (1, 1j)
    directions = np.exp(-1j * np.angle(np.roll(corners, -1) - corners))
    return np.asarray((((spots[:, :2] @ (1, 1j))[:, None] - corners) * directions).imag.min(axis=1) > -margin_m)


def _disc(radius_m: float) -> Array:
    cells = np.arange(-math.ceil(radius_m / CELL_M), math.ceil(radius_m / CELL_M) + 1)
    return np.asarray(np.hypot(cells, cells[:, None]) <= radius_m / CELL_M + 0.5, np.uint8)
