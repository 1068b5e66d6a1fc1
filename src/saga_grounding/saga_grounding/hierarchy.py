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


def merge(patches: Patches) -> list[Node]:
    """Every region on the way that is large enough and has a border worth the name."""
    pixels: list[int] = patches.pixels.tolist()
    colors: list[list[float]] = patches.colors.tolist()
    members = [[index] for index in range(len(pixels))]
    inner = [0.0] * len(pixels)
    borders: list[dict[int, list[float]]] = [{} for _ in pixels]
    columns = (patches.pairs, patches.strength * patches.length, patches.length, patches.contact)
    for (a, b), *border in zip(*(column.tolist() for column in columns), strict=True):
        borders[a][b] = borders[b][a] = border

    def cost(a: int, b: int) -> float:
        total, length, _ = borders[a][b]
        # Creases and gaps between pieces of one colour are mostly those of one thing, such as a bowl.
        likeness = math.exp(-(math.dist(colors[a], colors[b]) ** 2))
        return float(total / length * (1 - likeness / 2) * min(1.0, min(pixels[a], pixels[b]) / SPECK_PIXELS) ** 0.5)

    queue = [(cost(a, b), a, b) for a, b in patches.pairs[patches.contact > 0].tolist()]
    heapq.heapify(queue)
    nodes = []
    while queue:
        queued, a, b = heapq.heappop(queue)
        if b not in borders[a]:
            continue
        strength = cost(a, b)
        if strength > queued:
            heapq.heappush(queue, (strength, a, b))
            continue
        if pixels[a] < pixels[b]:
            a, b = b, a
        if pixels[b] >= MIN_PIXELS and strength > 0.08:
            nodes += [Node(members[side].copy(), pixels[side], inner[side], strength) for side in (a, b)]
        if pixels[b] > 0.15 * pixels[a]:
            inner[a] = max(inner[a], inner[b], strength)
        share = pixels[b] / (pixels[a] + pixels[b])
        colors[a] = [x + share * (y - x) for x, y in zip(colors[a], colors[b], strict=True)]
        pixels[a], pixels[b] = pixels[a] + pixels[b], 0
        members[a] += members[b]
        del borders[a][b], borders[b][a]
        for c, border in borders[b].items():
            del borders[c][b]
            if (shared := borders[a].get(c)) is not None:
                border = [shared[0] + border[0], shared[1] + border[1], shared[2] + border[2]]
            borders[a][c] = borders[c][a] = border
            if border[2]:
                heapq.heappush(queue, (cost(a, c), a, c))
        borders[b] = {}
    for label in range(1, patches.plane.max() + 1):
        whole = np.flatnonzero(patches.plane == label)
        if len(whole):
            nodes.append(Node(whole.tolist(), int(patches.pixels[whole].sum()), 0.0, 1.0))
    return nodes + [Node(members[a], size, inner[a], 1.0) for a, size in enumerate(pixels) if size >= MIN_PIXELS]
