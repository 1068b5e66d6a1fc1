"""Joins patches, weakest border first, into nested regions: parts, things, and heaps of things."""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from saga_grounding.patches import Patches

FAINT = 0.07
MIN_PIXELS = 24
"""Nothing smaller can be recognised."""
SPECK_PIXELS = 60
"""The border of something smaller counts for less, so that specks join a neighbour early."""
THING_M = 0.07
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
        wholeness: Up to 1: how likely it is to be one whole thing, rather than a part or a heap.
    """

    patches: list[int]
    pixels: int
    inner: float
    outer: float
    wholeness: float


class _Piece:
    """A region while it grows. `sums` has the columns of `Patches.sums`; `borders` are by neighbour."""

    def __init__(self, patches: list[int], sums: list[float]) -> None:
        self.patches = patches
        self.inner = 0.0
        self.single = 1.0  # The chance that no border inside it parts two things.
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
        wholeness = 0.7 * self.single * _parting(outer) + 0.3 * (outer - self.inner)
        return Node(self.patches.copy(), round(self.pixels), self.inner, outer, wholeness)


def merge(patches: Patches) -> list[Node]:
    """Every region on the way that is large enough and has a border worth the name, and each plane as a whole."""
    pieces = _smooth_pieces(patches)

    def cost(a: int, b: int) -> float:
        total, length, contact, steps_m = pieces[a].borders[b]
        if not contact and not _nested(pieces[a], pieces[b], length, steps_m / length):
            return math.inf
        return total / length * _credit(pieces[a], pieces[b], length)

    queue = [
        (cost(a, b), a, b) for a, piece in pieces.items() for b, border in piece.borders.items() if a < b and border[2]
    ]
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
        if small.pixels >= MIN_PIXELS and strength > FAINT:
            strength *= min(1.0, math.sqrt(small.area_m2) / THING_M)
            nodes += [large.node(strength), small.node(strength)]
            large.inner = max(large.inner, small.inner, strength)
            large.single *= small.single * (1 - _parting(strength))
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
        nodes.append(Node(whole.tolist(), int(patches.pixels[whole].sum()), 0.0, 1.0, 1.0))
    return nodes


def _smooth_pieces(patches: Patches) -> dict[int, _Piece]:
    """Most borders are too faint to matter. Joining across them all at once leaves the loop little to do."""
    count = len(patches.pixels)
    a, b = patches.pairs[patches.strength < FAINT].T
    groups, group = sparse.csgraph.connected_components(sparse.coo_matrix((np.ones(len(a)), (a, b)), (count, count)))
    gather = sparse.csr_matrix((np.ones(count), (group, np.arange(count))))
    members = np.split(gather.indices, gather.indptr[1:-1])
    pieces = {i: _Piece(members[i].tolist(), sums) for i, sums in enumerate((gather @ patches.sums).tolist())}
    a, b = np.sort(group[patches.pairs].astype(int), axis=1).T
    keys, border = np.unique((a * groups + b)[a != b], return_inverse=True)
    columns = patches.strength * patches.length, patches.length, patches.contact, patches.step_m * patches.length
    totals = np.stack([np.bincount(border, column[a != b]) for column in columns], axis=1)
    for key, total in zip(keys.tolist(), totals.tolist(), strict=True):
        i, j = divmod(key, groups)
        pieces[i].borders[j] = pieces[j].borders[i] = total
    return pieces


def _parting(strength: float) -> float:
    """The chance that a border parts two things. Colour alone hardly does; a full crease or gap does."""
    return min(1.0, max(0.0, (strength - 0.3) / 0.3))


def _nested(a: _Piece, b: _Piece, length: float, step_m: float) -> bool:
    """Whether one lies along or within the other, just behind it, as the inside of a mug does behind its rim."""
    small = a if a.pixels < b.pixels else b
    return step_m < VESSEL_M and length > (3 if small.bulge > SOLID_BULGE else 1.5) * math.sqrt(small.pixels)


def _credit(a: _Piece, b: _Piece, length: float) -> float:
    """How much of its strength their border keeps.

    Two solids are two things. Other pieces are mostly one if they share a colour or one surrounds the other, as in a
    bowl.
    """
    solid = min(1.0, max(0.0, min(a.bulge, b.bulge) / SOLID_BULGE))
    likeness = math.exp(-(math.dist(a.tint, b.tint) ** 2))
    surrounded = min(1.0, max(0.0, length / math.sqrt(min(a.pixels, b.pixels)) - 3))
    return (1 - 0.6 * max(likeness, surrounded) * (1 - solid)) * math.sqrt(
        min(a.pixels, b.pixels, SPECK_PIXELS) / SPECK_PIXELS
    )
