"""Joins patches, weakest border first, into nested regions: parts, things, and heaps of things."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from saga_grounding.patches import Patches

MIN_PIXELS = 24
"""Nothing smaller can be recognised."""
SPECK_PIXELS = 60
"""The border of something smaller counts for less, so that specks join a neighbour early."""
THING_M = 0.06
"""The smaller a piece is than this, the likelier it is a part of what it touches: a stalk, a cap, a handle."""
VESSEL_M = 0.12
"""The deepest look into a vessel that still joins its inside to its rim where depth shows no contact."""
SOLID_BULGE = 0.25
"""A ball has about 0.9, and two faces of a box 0.5."""


@dataclass(frozen=True, eq=False)
class Node:
    """A region.

    Attributes:
        inner: Strength of the strongest border inside it that parts two sizeable pieces.
        outer: Strength of its weakest border with a neighbour; 1 if it touches nothing but planes.
    """

    patches: list[int]
    pixels: int
    inner: float
    outer: float


class _Piece:
    """A region while it grows. `sums` has the columns of `Patches.sums`; `borders` are by neighbour."""

    def __init__(self, patch: int, sums: list[float]) -> None:
        self.patches = [patch]
        self.inner = 0.0
        self.borders: dict[int, list[float]] = {}
        self._measure(sums)

    def absorb(self, other: "_Piece") -> None:
        self.patches += other.patches
        self._measure([a + b for a, b in zip(self.sums, other.sums, strict=True)])

    def _measure(self, sums: list[float]) -> None:
        self.sums = sums
        self.pixels, self.area_m2 = sums[:2]
        *self.tint, x, y, z, nx, ny, nz, outward, square = (total / self.pixels for total in sums[2:])
        # Normals spread on a solid, are parallel on a flat and converge in a hollow.
        radius = math.sqrt(max(square - x * x - y * y - z * z, 1e-8))
        self.bulge = (outward - x * nx - y * ny - z * nz) / radius

    def node(self, outer: float) -> Node:
        return Node(self.patches.copy(), round(self.pixels), self.inner, outer)


def merge(patches: Patches) -> list[Node]:
    """Every region on the way that is large enough and has a border worth the name, and each plane as a whole."""
    pieces = {index: _Piece(index, sums) for index, sums in enumerate(patches.sums.tolist())}
    columns = (
        patches.pairs,
        patches.strength * patches.length,
        patches.length,
        patches.contact,
        patches.step_m * patches.length,
    )
    for (a, b), *border in zip(*(column.tolist() for column in columns), strict=True):
        pieces[a].borders[b] = pieces[b].borders[a] = border

    def cost(a: int, b: int) -> float:
        total, length, contact, steps_m = pieces[a].borders[b]
        if not contact and not _nested(pieces[a], pieces[b], length, steps_m / length):
            return math.inf
        return total / length * _credit(pieces[a], pieces[b])

    queue = [(cost(a, b), a, b) for a, b in patches.pairs[patches.contact > 0].tolist()]
    heapq.heapify(queue)
    nodes = []
    while queue:
        queued, a, b = heapq.heappop(queue)
        if a not in pieces or b not in pieces:
            continue
        if (strength := cost(a, b)) > queued + 0.01:
            if strength < math.inf:
                heapq.heappush(queue, (strength, a, b))
            continue
        if pieces[a].pixels < pieces[b].pixels:
            a, b = b, a
        large, small = pieces[a], pieces.pop(b)
        if small.pixels >= MIN_PIXELS and strength > 0.08:
            strength *= min(1.0, math.sqrt(small.area_m2) / THING_M)
            nodes += [large.node(strength), small.node(strength)]
            large.inner = max(large.inner, small.inner, strength)
        large.absorb(small)
        del large.borders[b], small.borders[a]
        for c, border in small.borders.items():
            del pieces[c].borders[b]
            if (shared := large.borders.get(c)) is not None:
                border = [shared[0] + border[0], shared[1] + border[1], shared[2] + border[2], shared[3] + border[3]]
            large.borders[c] = pieces[c].borders[a] = border
            if (strength := cost(a, c)) < math.inf:
                heapq.heappush(queue, (strength, a, c))
    nodes += [piece.node(1.0) for piece in pieces.values() if piece.pixels >= MIN_PIXELS]
    for label in np.unique(patches.plane[patches.plane > 0]):
        whole = np.flatnonzero(patches.plane == label)
        nodes.append(Node(whole.tolist(), int(patches.pixels[whole].sum()), 0.0, 1.0))
    return nodes


def _nested(a: _Piece, b: _Piece, length: float, step_m: float) -> bool:
    """Whether one lies along or within the other, just behind it, as the inside of a mug does behind its rim."""
    small = a if a.pixels < b.pixels else b
    return step_m < VESSEL_M and length > (3 if small.bulge > SOLID_BULGE else 1.5) * math.sqrt(small.pixels)


def _credit(a: _Piece, b: _Piece) -> float:
    """How much of its strength their border keeps.

    Two solids are two things. Otherwise creases and gaps within one colour are mostly those of one thing, as in a bowl.
    """
    solid = min(1.0, max(0.0, min(a.bulge, b.bulge) / SOLID_BULGE))
    likeness = math.exp(-(math.dist(a.tint, b.tint) ** 2))
    return (1 - 0.6 * likeness * (1 - solid)) * math.sqrt(min(a.pixels, b.pixels, SPECK_PIXELS) / SPECK_PIXELS)
