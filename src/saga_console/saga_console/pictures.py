"""What the cameras see, made small enough for a page: one picture and one cloud."""

from collections.abc import Sequence

import cv2
import numpy as np

from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame

HEIGHT_PX, GAP_PX = 360, 4
FINEST_GRID, COARSER_GRID = 200, 100
"""Points along the image of the first camera, in which things are clicked, and along those of the others."""
DIMMED = 0.6
"""Those others mostly see the floor."""
PICKING_M = (0.006, 0.015, 0.05)
_BACKGROUND = 26


def picture_of(frame: Frame) -> Array:
    """(H, W, 3) RGB: the colour image, or else depth, the nearer the lighter."""
    if frame.color is not None:
        return frame.color
    valid = frame.valid()
    span = np.percentile(frame.depth_mm[valid], (2, 98)) if valid.any() else (0, 1)
    shade = np.where(valid, np.interp(frame.depth_mm, span, (220, 70)), 0).astype(np.uint8)
    return np.dstack([shade] * 3)


def mosaic(pictures: Sequence[Array]) -> Array:
    """The first picture large, and the others in a column beside it."""
    first, *others = pictures
    large = _scaled(first, HEIGHT_PX)
    small = [_scaled(picture, (HEIGHT_PX + GAP_PX) // len(others) - GAP_PX) for picture in others]
    left = large.shape[1] + GAP_PX
    width = max((left + picture.shape[1] for picture in small), default=large.shape[1])
    sheet = np.full((HEIGHT_PX, width, 3), _BACKGROUND, np.uint8)
    sheet[:, : large.shape[1]] = large
    for index, picture in enumerate(small):
        top = index * (len(picture) + GAP_PX)
        sheet[top : top + len(picture), left : left + picture.shape[1]] = picture
    return sheet


def cloud(frames: Sequence[Frame]) -> tuple[Floats, Array]:
    """(N, 3) points in the fixed frame, and their RGB."""
    points, colors = [], []
    for index, frame in enumerate(frames):
        stride = max(1, round(max(frame.depth_mm.shape) / (COARSER_GRID if index else FINEST_GRID)))
        v, u = (stride * each for each in np.nonzero(frame.valid()[::stride, ::stride]))
        points.append(frame.points_at(u, v))
        colors.append((picture_of(frame)[v, u] * (DIMMED if index else 1)).astype(np.uint8))
    return np.concatenate(points), np.concatenate(colors)


def pick(points: Floats, origin: Floats, direction: Floats) -> Floats | None:
    """The point that a ray meets: of the first surface that it passes closely, the one nearest to it."""
    along = (points - origin) @ direction
    aside = np.linalg.norm(points - origin - along[:, None] * direction, axis=1)
    for radius in PICKING_M:
        if (near := (along > 0) & (aside < radius)).any():
            front = np.flatnonzero(near & (along < along[near].min() + 2 * radius))
            return np.asarray(points[front[aside[front].argmin()]])
    return None


def _scaled(picture: Array, height: int) -> Array:
    size = max(1, round(height * picture.shape[1] / picture.shape[0])), height
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
