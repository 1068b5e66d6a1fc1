"""What differs between two views of a table, once head movement and lighting are taken out.

Everything here works on `SIZE` pictures, so that thresholds mean the same for every camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from saga_core.arrays import Array, Floats

SIZE = WIDTH, HEIGHT = 160, 120
MIN_CONTRAST = 14.0
"""In the units of `contrast`: well above sensor noise and soft shadows."""
MAX_SLIDE = 0.08 * WIDTH
"""An iCub that holds its gaze stays within this many pixels."""

_SQUARE = np.ones((3, 3), np.uint8)
_GRID = np.mgrid[10:WIDTH:14, 10:HEIGHT:14].reshape(2, -1).T.astype(np.float32, order="C")
_OPPONENTS = np.array([[0.2, 0.2, 0.2], [0.7, -0.7, 0.0], [0.35, 0.35, -0.7]], np.float32)


def shrink(image: Array, size: tuple[int, int] = SIZE) -> Array:
    """Area averaging, through a multiple of `size`, which OpenCV does several times faster than a fraction."""
    factor = 2 if image.shape[1] > size[0] else 1
    while image.shape[1] > 2 * factor * size[0]:
        factor *= 2
    image = cv2.resize(image, (size[0] * factor, size[1] * factor))
    while image.shape[1] > size[0]:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def contrast(difference: Floats) -> Floats:
    """(H, W) length of (H, W, 3) RGB differences. Brightness counts less than hue, because shadows change it."""
    opponents = cv2.transform(difference, _OPPONENTS)
    return np.asarray(cv2.sqrt(cv2.transform(opponents * opponents, np.ones((1, 3), np.float32))))


def gain(target: Array, source: Array) -> Floats:
    """The factor for each channel that gives most of `source` the exposure of `target`."""
    ratios = (target[::6, ::6] + np.float32(4)) / (source[::6, ::6] + np.float32(4))
    return np.asarray(np.median(ratios.reshape(-1, 3), axis=0), np.float32)


@dataclass(frozen=True, eq=False)
class View:
    """An (H, W, 3) uint8 RGB picture of any size, and what is derived from it alone."""

    image: Array

    @cached_property
    def small(self) -> Array:
        return shrink(self.image)

    @cached_property
    def background(self) -> Floats:
        """The view without the things on the table."""
        coarse = cv2.medianBlur(shrink(self.small, (WIDTH // 4, HEIGHT // 4)), 13)
        return np.asarray(cv2.resize(coarse.astype(np.float32), SIZE))

    @cached_property
    def texture(self) -> Array:
        """Fine detail, clipped so that faint creases in a cloth count as much as an object's outline."""
        grey = cv2.cvtColor(self.small.astype(np.float32), cv2.COLOR_RGB2GRAY)
        detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 3.0)
        return np.asarray(128 + 120 * np.tanh(detail / 2), np.uint8)


@dataclass(frozen=True, eq=False)
class Change:
    """Two views laid over each other. Maps are in the pixels of the first.

    Attributes:
        before, after: (H, W, 3) float32 RGB, under the first view's lighting.
        background: The first view's.
        standing_out: (H, W) contrast of each view with that.
        gone, came: (H, W) contrast of the change where a thing left and where one arrived; 0 elsewhere.
        same_view: False after a head movement of more than a few degrees, or where much of the view is covered.
    """

    before: Floats
    after: Floats
    background: Floats
    standing_out: tuple[Floats, Floats]
    gone: Floats
    came: Floats
    same_view: bool

    @classmethod
    def between(cls, first: View, second: View) -> "Change":
        homography = np.eye(3) if first is second else _head_motion(first, second)
        before, background = first.small.astype(np.float32), first.background
        after, backdrop = _warp(second.small, homography), _warp(second.background, homography)
        slide = np.linalg.norm(cv2.perspectiveTransform(_GRID[None], homography)[0] - _GRID, axis=1).max()
        exposure = gain(background, backdrop)
        covered = np.mean(contrast(backdrop * exposure - background) > 2 * MIN_CONTRAST)
        same_view = slide < MAX_SLIDE and covered < 0.4 and _textures_agree(first, _warp(second.texture, homography))

        # A change has to outlast both a new exposure and light that falls differently from place to place.
        changed = contrast(after * exposure - before) > MIN_CONTRAST
        after = np.clip((after + 20) * (background + 20) / (backdrop + 20) - 20, 0, 255)
        changed &= np.maximum(_beyond(before, after), _beyond(after, before)) > MIN_CONTRAST
        in_both = _warp(np.ones((HEIGHT, WIDTH)), homography, cv2.BORDER_CONSTANT) > 0.25
        strength = cv2.dilate(changed.astype(np.uint8), _SQUARE) * in_both * contrast(after - before)
        strength[strength < MIN_CONTRAST] = 0
        was, now = contrast(before - background), contrast(after - background)
        gone = strength * (was > np.maximum(MIN_CONTRAST, 0.5 * now))
        came = strength * (now > np.maximum(MIN_CONTRAST, 0.5 * was))
        return cls(before, after, background, (was, now), gone, came, bool(same_view))

    @cached_property
    def slopes(self) -> list[Floats]:
        """(H, W, 6) colour gradients of each view."""
        return [np.dstack([cv2.Sobel(view, -1, 1, 0), cv2.Sobel(view, -1, 0, 1)]) for view in (self.before, self.after)]


def _warp(image: Array, homography: Floats, border: int = cv2.BORDER_REPLICATE) -> Floats:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(image.astype(np.float32), homography, SIZE, flags=flags, borderMode=border))


def _beyond(image: Floats, other: Floats) -> Floats:
    """How far each pixel lies outside the colours within a pixel of it in `other`, which forgives a slight shift."""
    return contrast(image - np.minimum(np.maximum(image, cv2.erode(other, _SQUARE)), cv2.dilate(other, _SQUARE)))


def _textures_agree(first: View, texture: Floats) -> bool:
    """Also true of a blank table, which offers nothing to compare."""
    ours, theirs = (shrink(each, (WIDTH // 2, HEIGHT // 2)) - np.float32(128) for each in (first.texture, texture))
    marked = np.abs(ours) > 60
    return bool(marked.mean() < 0.12 or np.mean(ours[marked] * theirs[marked] > 0) > 0.6)


def _head_motion(first: View, second: View) -> Floats:
    """Points all over the view have to agree, so that one moving object never passes for the head."""
    homography = _track(first, second, (0.0, 0.0))
    if homography is None:
        far, _ = cv2.phaseCorrelate(first.texture - np.float32(128), second.texture - np.float32(128))
        homography = _track(first, second, far)
    return np.eye(3) if homography is None else homography


def _track(first: View, second: View, guess: Sequence[float]) -> Floats | None:
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(
        first.texture,
        second.texture,
        _GRID,
        _GRID + np.array(guess, np.float32),
        winSize=(16, 16),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    kept, quorum = found.ravel() > 0, len(_GRID) / 4
    if kept.sum() < quorum:
        return None
    homography, agree = cv2.findHomography(_GRID[kept], tracked[kept], cv2.RANSAC, 0.8, maxIters=200)
    return np.asarray(homography, np.float64) if homography is not None and agree.sum() >= quorum else None
