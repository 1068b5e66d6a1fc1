"""Cuts a view into small patches of even colour and shape, and rates the borders between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from skimage.segmentation import slic

from saga_core.arrays import Array, Floats
from saga_grounding.views import View

PATCH_PX = 6
SHADING = np.array([0.5, 1, 1], np.float32)
"""Lightness counts for less than hue, because shading changes it within one thing."""
COLOR_STEP = 20.0
"""A plainly different colour, in CIELAB units."""
SHAPE_WEIGHT = 0.65
"""The share of a border's strength that comes from shape; the rest comes from colour."""


@dataclass(frozen=True, eq=False)
class Patches:
    """S patches and E borders.

    Attributes:
        labels: (H, W) patch of each grid pixel; -1 where nothing is known.
        pixels: (S,) size of each.
        plane: (S,) label of the plane that it lies on, or 0.
        sums: (S, 13) over its pixels: 1, area, tint (3), point (3), normal (3), point . normal, point . point.
        pairs: (E, 2) neighbouring patches that may belong to one thing.
        length: (E,) of their border, in pixels.
        contact: (E,) how much of that length has no gap in depth.
        step_m: (E,) mean difference in depth across it.
        strength: (E,) from 0 to 1: how much the border looks like that between two things.
    """

    labels: Array
    pixels: Array
    plane: Array
    sums: Floats
    pairs: Array
    length: Array
    contact: Array
    step_m: Floats
    strength: Floats


def cut(view: View, planes: Array) -> Patches:
    """No patch, and no border, crosses the outline of one of the labelled `planes`."""
    z = view.points[..., 2]
    channels = np.dstack([view.lab * SHADING / COLOR_STEP, view.normals * (planes == 0)[..., None], 30 * np.log(z)])
    # `slic` scales its input to the range from 0 to 1.
    cells = slic(
        channels, z.size // PATCH_PX**2, 0.6 / np.ptp(channels), 3, convert2lab=False, enforce_connectivity=False
    )

    index = np.arange(z.size).reshape(z.shape)
    a = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
    b = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
    known, planes, cells, z = view.known.ravel(), planes.ravel(), cells.ravel(), z.ravel()
    keep = known[a] & known[b] & (planes[a] == planes[b])
    a, b = a[keep], b[keep]
    gap = np.abs(z[a] - z[b]) / view.jump.ravel()[a] * (planes[a] == 0)
    same = (cells[a] == cells[b]) & (gap < 1)
    graph = sparse.coo_matrix((np.ones(same.sum(), bool), (a[same], b[same])), (z.size, z.size))
    components = sparse.csgraph.connected_components(graph, directed=False)[1]
    labels = np.full(z.size, -1)
    _, first, labels[known], pixels = np.unique(components[known], True, True, True)

    def total(*values: Floats) -> Floats:
        return np.stack([np.bincount(labels[known], value) for value in np.dstack(values)[view.known].T], axis=1)

    outward, square = (np.einsum("hwc,hwc->hw", view.points, other) for other in (view.normals, view.points))
    sums = np.c_[pixels, total(view.area_m2, _tint(view.lab), view.points, view.normals, outward, square)]
    centres, normals = sums[:, 5:8] / pixels[:, None], sums[:, 8:11] / pixels[:, None]
    colors = total(view.lab * SHADING / COLOR_STEP) / pixels[:, None]

    across = labels[a] != labels[b]
    left, right, gap = labels[a[across]], labels[b[across]], gap[across]
    keys, border, length = np.unique(
        np.minimum(left, right) * len(pixels) + np.maximum(left, right), return_inverse=True, return_counts=True
    )
    i, j = np.divmod(keys, len(pixels))
    plane = planes[known][first]
    along = centres[j] - centres[i]
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
    hollow = np.clip(np.sum((normals[i] - normals[j]) * along, axis=1) / 0.4 - 0.15, 0, 1) * (plane[i] == 0)
    apart = np.bincount(border, np.clip(2 * gap - 0.7, 0, 1), len(keys)) / length
    contrast = 1 - np.exp(-np.linalg.norm(colors[i] - colors[j], axis=1))
    strength = SHAPE_WEIGHT * np.maximum(hollow, apart) + (1 - SHAPE_WEIGHT) * contrast
    contact = np.bincount(border, gap < 1, len(keys))
    step_m = np.bincount(border, np.abs(z[a[across]] - z[b[across]]), len(keys)) / length
    return Patches(
        labels.reshape(index.shape), pixels, plane, sums, np.stack([i, j], 1), length, contact, step_m, strength
    )


def _tint(lab: Floats) -> Floats:
    """Colour as it would be under any amount of light, with a little of its lightness; 1 is a plain difference."""
    lightness = lab[..., :1] + 16
    return np.dstack([np.log(lightness), lab[..., 1:] / lightness * (66 / COLOR_STEP)])
