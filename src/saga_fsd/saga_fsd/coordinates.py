"""The frames in which models write coordinates, and the picture that each kind of model is sent."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from saga_core.arrays import Array, Floats

Size = tuple[int, int]
"""Width and height in pixels."""

PATCH = 28
"""Qwen2.5-VL and its descendants see images whose sides are multiples of this."""
CLIP_MEAN_RGB = (122, 116, 104)


@dataclass(frozen=True)
class Coordinates:
    """How a model's numbers relate to the image.

    Attributes:
        span: The number at the far edge; None for pixels.
        padded: The numbers span the image after it is centred on a square.
        resized: The pixels are those of the image after the server has fitted it to whole patches.
        y_first: Pairs are (y, x).
    """

    span: float | None = None
    padded: bool = False
    resized: bool = False
    y_first: bool = False

    def to_pixels(self, pairs: Floats, size: Size) -> Floats:
        """(..., 2) numbers as the model writes them to (x, y) pixels of an image of this size."""
        scale, offset = self._mapping(size)
        return np.asarray((pairs[..., ::-1] if self.y_first else pairs) * scale - offset)

    def from_pixels(self, pixels: Floats, size: Size) -> Floats:
        scale, offset = self._mapping(size)
        pairs = np.asarray((pixels + offset) / scale)
        return pairs[..., ::-1] if self.y_first else pairs

    def sent_size(self, size: Size) -> Size:
        """The size to send, before any padding. No server resizes 1,024 to 1,280 whole patches, which pixels need."""
        return size if self.span else fit_patches(size, 1024, 1280)

    def picture(self, image: Array) -> Array:
        """What to send, so that servers which crop, pad or resize all show the model the same."""
        size = size_of(image)
        if not self.padded:
            return cv2.resize(image, self.sent_size(size), interpolation=cv2.INTER_AREA)
        left, top = _padding(size)
        square = np.full((max(size), max(size), 3), CLIP_MEAN_RGB, np.uint8)
        square[top : top + size[1], left : left + size[0]] = image
        return square

    def _mapping(self, size: Size) -> tuple[Floats, Floats]:
        if self.span is None:
            return np.divide(size, fit_patches(size, 4, 16384) if self.resized else size), np.zeros(2)
        if self.padded:
            return np.full(2, max(size) / self.span), np.array(_padding(size), float)
        return np.divide(size, self.span), np.zeros(2)


PADDED_SQUARE = Coordinates(1000, padded=True)


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def fit_patches(size: Size, fewest: int, most: int) -> Size:
    """Qwen's "smart resize": the nearest size in whole patches whose number lies within the limits."""
    sides = np.divide(size, PATCH)
    patches = np.maximum(np.round(sides), 1)
    if patches.prod() > most:
        patches = np.maximum(np.floor(sides * math.sqrt(most / sides.prod())), 1)
    elif patches.prod() < fewest:
        patches = np.ceil(sides * math.sqrt(fewest / sides.prod()))
    return int(patches[0]) * PATCH, int(patches[1]) * PATCH


def _padding(size: Size) -> tuple[int, int]:
    return (max(size) - size[0]) // 2, (max(size) - size[1]) // 2
