"""Which thing moved, from where to where, and what else was left on the table."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from saga_core.arrays import Array, Floats
from saga_tool_use.changes import HEIGHT, MIN_CONTRAST, WIDTH, Change, View, contrast

MIN_PIXELS = 6
MAX_PIXELS = WIDTH * HEIGHT // 8
"""What is larger is no object on a table."""
MAX_BLOBS = 4
MIN_SHIFT = 2.5
MIN_LIKENESS = 0.3


@dataclass(frozen=True, eq=False)
class Blob:
    """Connected pixels, as (N, 2) columns and rows, and their typical RGB."""

    pixels: Array
    color: Floats
    mass: float

    @cached_property
    def center(self) -> Floats:
        return np.asarray(self.pixels.mean(axis=0))

    @property
    def radius(self) -> float:
        """That of a disc of the same area."""
        return float(np.sqrt(len(self.pixels) / np.pi))

    @cached_property
    def spread(self) -> float:
        """1 for a disc, and more for what is long or forked."""
        return float(np.sqrt(2 * (self.pixels.var(axis=0).sum() + 1 / 6)) / self.radius)

    @cached_property
    def at_border(self) -> bool:
        """Whether it reaches out of the view, as people do."""
        return bool((self.pixels <= 1).any() or (self.pixels >= (WIDTH - 2, HEIGHT - 2)).any())

    def mask(self) -> Array:
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        mask[self.pixels[:, 1], self.pixels[:, 0]] = 1
        return mask


@dataclass(frozen=True, eq=False)
class Move:
    """One thing at two places. `likeness` is near 1 where both look the same and near 0 where they do not."""

    start: Blob
    end: Blob
    likeness: float

    @property
    def shift(self) -> Floats:
        return self.end.center - self.start.center


@dataclass(frozen=True, eq=False)
class Pair:
    """One camera's views before and after."""

    before: View
    after: View

    @classmethod
    def of(cls, before: Array, after: Array) -> "Pair":
        """From (H, W, 3) uint8 RGB pictures."""
        return cls(View(before), View(after))

    @cached_property
    def change(self) -> Change:
        return Change.between(self.before, self.after)

    @cached_property
    def departures(self) -> list[Blob]:
        """What is no longer where it was."""
        return blobs(self.change.gone, self.change.before)

    @cached_property
    def move(self) -> Move | None:
        """The most conspicuous thing that left one place and arrived at another."""
        came = blobs(self.change.came, self.change.after)
        moves = [move for seed in self.departures for move in _moves(self.change, seed, came)]
        ranked = sorted(moves, key=_weight, reverse=True)
        return next((move for move in ranked if not _only_relit(self.change, move)), None)

    @property
    def moved(self) -> bool:
        """Whether that is an object that went somewhere, and not the head or somebody at the edge of the view."""
        move = self.move
        return (
            self.change.same_view
            and move is not None
            and move.likeness >= MIN_LIKENESS
            and float(np.linalg.norm(move.shift)) >= MIN_SHIFT
            and len(move.start.pixels) <= MAX_PIXELS
            and not (move.start.at_border and move.end.at_border)
        )

    @property
    def disturbed(self) -> bool:
        """Whether something of an object's size is no longer as it was, even if it cannot be followed."""
        return any(len(blob.pixels) > 8 * MIN_PIXELS and not blob.at_border for blob in self.departures)

    @cached_property
    def arrivals(self) -> list[Blob]:
        """What else is new in the second view."""
        others = self.change.came.copy()
        if self.move is not None and self.moved:
            others[cv2.dilate(self.move.end.mask(), np.ones((5, 5), np.uint8)) > 0] = 0
        return blobs(others, self.change.after)

    @property
    def newcomer(self) -> Blob | None:
        """The largest of those: the tool, where it is left in view."""
        return max(self.arrivals, key=lambda blob: len(blob.pixels) * (0.2 if blob.at_border else 1.0), default=None)


def _moves(change: Change, seed: Blob, came: list[Blob]) -> list[Move]:
    """Where the thing that left `seed` may have gone: followed by its main colour, or whole if it has many."""
    tolerance = max(0.6 * _distance(seed.color, _at(change.background, seed.pixels).mean(axis=0)), MIN_CONTRAST)

    def move(start: Blob, end: Blob, trust: float) -> Move:
        smaller, larger = sorted((start.radius, end.radius))
        mismatch = _distance(start.color, end.color) / tolerance
        return Move(start, end, float(trust * smaller / larger * np.exp(-(mismatch**2))))

    was, now = (contrast(image - seed.color) < tolerance for image in (change.before, change.after))
    start = _whole(seed, was, change.before)
    plain = [move(start, _whole(end, now, change.after), 1.0) for end in blobs(change.came * now, change.after)]
    return plain + [move(seed, end, 0.6) for end in came]


def _only_relit(change: Change, move: Move) -> bool:
    """A new light shifts highlights, shading and shadows, but leaves edges where they were and uncovers no table."""
    around = [cv2.dilate(blob.mask(), np.ones((5, 5), np.uint8)) > 0 for blob in (move.start, move.end)]
    for region in around:
        first, second = (slopes[region].ravel() for slopes in change.slopes)
        if first @ second > 0.7 * np.linalg.norm(first) * np.linalg.norm(second):
            return True
    was, now = change.standing_out
    uncovered, covered = _at(now < 0.5 * was, move.start.pixels), _at(was < 0.5 * now, move.end.pixels)
    if uncovered.mean() + covered.mean() < 0.35:
        return True
    dimming = (move.start.color + 4) / (_at(change.background, move.start.pixels).mean(axis=0) + 4)
    if dimming.max() > 1 or np.ptp(dimming) > 0.12:
        return False
    # It has the colour of a shadow, and is one if both places touch something that stayed.
    stayed = (np.minimum(was, now) > MIN_CONTRAST) & (contrast(change.before - move.start.color) > 2 * MIN_CONTRAST)
    return all(np.count_nonzero(region & stayed) >= MIN_PIXELS for region in around)


def _weight(move: Move) -> float:
    """The outline tells an object from a tool of the same colour."""
    start, end = move.start, move.end
    outline = min(start.spread, end.spread) / max(start.spread, end.spread)
    return float(move.likeness**2 * outline**4 * min(start.mass, end.mass) * (0.05 if start.at_border else 1.0))


def _distance(color: Floats, other: Floats) -> float:
    return float(contrast((color - other)[None, None])[0, 0])


def blobs(strength: Floats, image: Floats) -> list[Blob]:
    """The heaviest connected parts of an (H, W) map that is 0 elsewhere."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((strength > 0).astype(np.uint8))
    masses = np.bincount(labels.ravel(), strength.ravel(), count) * (stats[:, cv2.CC_STAT_AREA] >= MIN_PIXELS)
    heaviest = [index for index in np.argsort(-masses)[:MAX_BLOBS] if masses[index] > 0]
    return [_blob(labels == index, image, float(masses[index])) for index in heaviest]


def _whole(seed: Blob, similar: Array, image: Floats) -> Blob:
    """Grow a seed over its colour: a short move changes only the rims of a plain object."""
    _, labels = cv2.connectedComponents(similar.astype(np.uint8))
    touched = np.bincount(_at(labels, seed.pixels), minlength=2)[1:]
    mask = labels == touched.argmax() + 1
    if not touched.any() or mask.sum() > MAX_PIXELS:
        return seed
    mask[seed.pixels[:, 1], seed.pixels[:, 0]] = True
    return _blob(mask, image, seed.mass)


def _blob(mask: Array, image: Floats, mass: float) -> Blob:
    pixels = cv2.findNonZero(mask.view(np.uint8)).reshape(-1, 2)
    return Blob(pixels, np.median(_at(image, pixels), axis=0), mass)


def _at(image: Array, pixels: Array) -> Array:
    return np.asarray(image[pixels[:, 1], pixels[:, 0]])
