"""Cuts a view into small patches of even colour and shape, and rates the borders between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from skimage.segmentation import slic

from saga_core.arrays import Array, Floats
from saga_grounding.planes import find_planes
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
        colors: (S, 3) its mean colour, in units of `COLOR_STEP`.
        pairs: (E, 2) neighbouring patches that may belong to one thing.
        length: (E,) of their border, in pixels.
        contact: (E,) how much of that length has no gap in depth.
        strength: (E,) from 0 to 1: how much the border looks like that between two things.
    """

    labels: Array
    pixels: Array
    plane: Array
    colors: Floats
    pairs: Array
    length: Array
    contact: Array
    strength: Floats


def cut(view: View) -> Patches:
    planes = find_planes(view)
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

    def mean(values: Floats) -> Floats:
        return (
            np.stack([np.bincount(labels[known], column) for column in values.reshape(-1, 3)[known].T], 1)
            / pixels[:, None]
        )

    across = labels[a] != labels[b]
    left, right, gap = labels[a[across]], labels[b[across]], gap[across]
    keys, border, length = np.unique(
        np.minimum(left, right) * len(pixels) + np.maximum(left, right), return_inverse=True, return_counts=True
    )
    i, j = np.divmod(keys, len(pixels))
    plane = planes[known][first]
    centres, normals, colors = mean(view.points), mean(view.normals), mean(view.lab * SHADING / COLOR_STEP)
    along = centres[j] - centres[i]
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
    hollow = np.clip(np.sum((normals[i] - normals[j]) * along, axis=1) / 0.4 - 0.15, 0, 1) * (plane[i] == 0)
    apart = np.bincount(border, np.clip(2 * gap - 0.7, 0, 1), len(keys)) / length
    contrast = 1 - np.exp(-np.linalg.norm(colors[i] - colors[j], axis=1))
    strength = SHAPE_WEIGHT * np.maximum(hollow, apart) + (1 - SHAPE_WEIGHT) * contrast
    contact = np.bincount(border, gap < 1, len(keys))
    return Patches(labels.reshape(index.shape), pixels, plane, colors, np.stack([i, j], 1), length, contact, strength)
