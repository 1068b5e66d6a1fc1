"""Lifts the inner points of a trace to 3D.

FSD keeps each on its camera ray and chooses the depths that make the path shortest. Nothing there keeps the path off
the scene, and a camera that looks down sees no lift at all. Here the same choice, made exactly by dynamic programming,
also pays for each metre by which a point must be moved up to clear the cloud, or down to stay in reach.
"""

from collections.abc import Callable

import numpy as np

from saga_core.arrays import Floats

DEPTHS = 24
OFF_RAY_COST = 2.0
"""Per metre that a point leaves its ray, in metres of path."""

Band = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""The lowest and highest allowed z, for (N, 3) points at (N,) shares of the way."""


def lift_trace(eye: Floats, rays: Floats, start: Floats, end: Floats, band: Band) -> Floats:
    """(K + 2, 3) points from `start` to `end`, for (K, 3) unit rays from `eye`."""
    ranges = np.linalg.norm([start - eye, end - eye], axis=1)
    depths = np.linspace(max(ranges.min() - 0.3, 0.05), ranges.max() + 0.1, DEPTHS)
    points = eye + rays[:, None] * depths[:, None]
    shares = np.linspace(0, 1, len(rays) + 2)[1:-1].repeat(DEPTHS)
    low, high = (limit.reshape(-1, DEPTHS) for limit in band(points.reshape(-1, 3), shares))
    z = np.maximum(np.minimum(points[..., 2], high), low)
    penalties = OFF_RAY_COST * np.abs(z - points[..., 2]) + 10 * np.maximum(low - high, 0)
    points[..., 2] = z

    layers = [start[None], *points, end[None]]
    costs, parents = np.zeros(1), []
    for before, layer, penalty in zip(layers, layers[1:], [*penalties, 0], strict=False):
        totals = costs + np.linalg.norm(layer[:, None] - before, axis=2)
        costs = totals.min(axis=1) + penalty
        parents.append(totals.argmin(axis=1))
    chosen = [0]
    for parent in reversed(parents):
        chosen.append(parent[chosen[-1]])
    return np.stack([layer[index] for layer, index in zip(layers, reversed(chosen), strict=True)])


def resampled(line: Floats, count: int) -> Floats:
    """So many points, evenly spaced along a (N, D) polyline."""
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    return np.stack([np.interp(np.linspace(0, along[-1], count), along, axis) for axis in line.T], axis=1)
