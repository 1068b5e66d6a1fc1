"""The small, upright picture of a region that the encoder sees."""

import math

import cv2
import numpy as np

from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame

MARGIN = 1.3
SURROUNDINGS = 0.5
"""How much of their contrast the surroundings keep. They give context but must not be what is recognised."""


def upright_turn(frame: Frame) -> float:
    """Radians by which to turn the image, clockwise, to put the fixed frame's z up. 0 when looking along z."""
    x, y, _ = frame.fixed_from_camera[2, :3]
    return math.atan2(-x, -y) if math.hypot(x, y) > 0.3 else 0.0


def crop(frame: Frame, mask: Array, size_px: int) -> Array:
    """(S, S, 3) uint8 RGB around `mask`, which covers the whole image at any resolution."""
    assert frame.color is not None
    scale = np.divide(mask.shape[::-1], frame.color.shape[1::-1])
    mask_from_image = np.vstack([np.c_[np.diag(scale), (scale - 1) / 2], (0, 0, 1)])
    # Warping does not average, so a large region is cut out large and then shrunk.
    zoom = np.linalg.norm((crop_from_mask(frame, mask, size_px) @ mask_from_image)[:, 0])
    large = size_px * math.ceil(1 / zoom)
    warp = crop_from_mask(frame, mask, large)
    picture = cv2.warpAffine(
        frame.color, warp @ mask_from_image, (large, large), flags=cv2.INTER_CUBIC, borderValue=(128,) * 3
    )
    inside = cv2.warpAffine(cv2.dilate(mask.astype(np.uint8) * 255, np.ones((3, 3), np.uint8)), warp, (large, large))
    picture, inside = (
        cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_AREA) for image in (picture, inside)
    )
    contrast = SURROUNDINGS + (1 - SURROUNDINGS) / 255 * cv2.blur(inside, (3, 3))[..., None].astype(np.float32)
    return np.asarray(128 + (picture - np.float32(128)) * contrast, np.uint8)


def crop_from_mask(frame: Frame, mask: Array, size_px: int) -> Floats:
    """(2, 3) affine map from the mask's pixels to those of its crop."""
    turn = upright_turn(frame)
    rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    outline = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2) @ rotation.T
    low, high = outline.min(axis=0), outline.max(axis=0)
    warp = np.c_[rotation, -(low + high) / 2] * size_px / (MARGIN * (max(high - low) + 2))
    warp[:, 2] += (size_px - 1) / 2
    return np.asarray(warp)
