"""Finds before and after in a stream of frames: still, moving, still."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saga_core.arrays import Array, Floats
from saga_tool_use.changes import HEIGHT, MIN_CONTRAST, WIDTH, View, contrast, gain, shrink
from saga_tool_use.tracking import Pair

STILL_SEC = 0.7
MAX_GAP_SEC = 3.0
"""What happened during a longer gap in the stream was not seen, and is no event."""
PATIENCE_SEC = 3.0
"""How much longer to wait while an arm rests in the view."""

_MIN_STILL_FRAMES = 3
_MIN_MOVING_PIXELS = 3
_MIN_ARM_PIXELS = WIDTH * HEIGHT // 100


@dataclass(frozen=True, eq=False)
class Event:
    """An object moved between two stamps. `pairs` has one for each camera."""

    started: float
    ended: float
    pairs: tuple[Pair, ...]


class Watcher:
    """Takes its time from the frames' stamps, so that a bag at any speed gives what the robot would."""

    def __init__(self, still_sec: float = STILL_SEC) -> None:
        self._still_sec = still_sec
        self._stamp = self._still_since = self._left_rest = -np.inf
        self._still_frames = 0
        self._anchor: Floats | None = None
        self._before: tuple[View, ...] = ()
        self._not_before = 0.0
        self.at_rest = False

    def add(self, stamp: float, images: Sequence[Array]) -> Event | None:
        """RGB from each camera. The first is watched for motion."""
        if not -MAX_GAP_SEC / 10 <= stamp - self._stamp <= MAX_GAP_SEC:
            self._anchor, self._before, self.at_rest = None, (), False
        previous, self._stamp = self._stamp, stamp
        thumbnail = shrink(images[0], (WIDTH // 2, HEIGHT // 2)).astype(np.float32)
        if self._anchor is None or _differs(self._anchor, thumbnail):
            if self.at_rest:
                self._left_rest = previous
            self._anchor, self._still_since, self._still_frames, self.at_rest = thumbnail, stamp, 0, False
            self._not_before = self._still_sec
        self._still_frames += 1
        still_for = stamp - self._still_since
        if self.at_rest or still_for < self._not_before or self._still_frames < _MIN_STILL_FRAMES:
            return None

        after = tuple(View(np.array(image)) for image in images)
        pairs = tuple(Pair(*views) for views in zip(self._before, after, strict=False))
        if pairs and still_for < self._still_sec + PATIENCE_SEC and _arm_in_view(pairs[0]):
            self._not_before = self._still_sec + PATIENCE_SEC
            return None
        self._before, self.at_rest = after, True
        return Event(self._left_rest, stamp, pairs) if any(pair.moved for pair in pairs) else None


def _differs(anchor: Floats, thumbnail: Floats) -> bool:
    """By more than the camera's noise and a modest change of exposure: a dark enough one makes all views alike."""
    difference = contrast(thumbnail * np.clip(gain(anchor, thumbnail), 0.7, 1.4) - anchor)
    threshold = np.clip(5 * np.median(difference[::4, ::4]), MIN_CONTRAST, 2.5 * MIN_CONTRAST)
    return bool(np.count_nonzero(difference > threshold) >= _MIN_MOVING_PIXELS)


def _arm_in_view(pair: Pair) -> bool:
    return pair.change.same_view and any(
        blob.at_border and len(blob.pixels) > _MIN_ARM_PIXELS for blob in pair.arrivals
    )
