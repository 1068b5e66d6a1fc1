"""The small, upright picture of a region that the encoder sees."""

import math

import cv2
import numpy as np

from saga_core.arrays import Array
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
    height, width = frame.color.shape[:2]
    image_from_mask = np.diag([width / mask.shape[1], height / mask.shape[0], 1.0])
    image_from_mask[:2, 2] = (image_from_mask.diagonal()[:2] - 1) / 2
    turn = upright_turn(frame)
    rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    mask = mask.astype(np.uint8)
    outline = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2) @ image_from_mask[:2, :2] + image_from_mask[:2, 2]
    low, high = (outline @ rotation.T).min(axis=0), (outline @ rotation.T).max(axis=0)
    side = MARGIN * (max(high - low) + 2 * image_from_mask[0, 0])

    # Warping does not average, so a large region is cut out large and then shrunk.
    large = size_px * math.ceil(side / size_px)
    crop_from_image = np.c_[rotation, -(low + high) / 2] * large / side
    crop_from_image[:, 2] += (large - 1) / 2
    picture = cv2.warpAffine(
        frame.color, crop_from_image, (large, large), flags=cv2.INTER_CUBIC, borderValue=(128,) * 3
    )
    inside = cv2.warpAffine(
        cv2.dilate(mask * 255, np.ones((3, 3), np.uint8)), crop_from_image @ image_from_mask, (large, large)
    )
    picture, inside = (
        cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_AREA) for image in (picture, inside)
    )
    contrast = SURROUNDINGS + (1 - SURROUNDINGS) / 255 * cv2.blur(inside, (3, 3))[..., None].astype(np.float32)
    return np.asarray(128 + (picture - np.float32(128)) * contrast, np.uint8)
