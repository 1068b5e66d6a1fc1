"""Candidate entities: nested regions of a snapshot, each joined across the cameras that see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_grounding.hierarchy import merge
from saga_grounding.patches import Patches, cut
from saga_grounding.views import View

MAX_REGIONS_PER_VIEW = 300
SAME_IOU = 0.85
TWIN_M = 0.015
"""Points of two cameras that are this near show the same surface."""


@dataclass(frozen=True, eq=False)
class Regions:
    """R regions, made of the S patches of all views.

    Attributes:
        labels: For each view, the (H, W) patch of each grid pixel; -1 where there is none.
        pixels: (S,) size of each patch.
        member: (R, S) which patches make up each region.
        view: (R,) the view that shows it best.
        wholeness: (R,) up to 1: how much stronger its outline is than any border inside it.
    """

    views: Sequence[View]
    labels: Sequence[Array]
    pixels: Array
    member: Array
    view: Array
    wholeness: Floats

    def mask(self, region: int) -> Array:
        """(H, W) on the grid of its best view."""
        return np.asarray(np.append(self.member[region], False)[self.labels[self.view[region]]])


def find_regions(views: Sequence[View]) -> Regions:
    cuts = [cut(view) for view in views]
    starts = np.cumsum([0, *(len(patches.pixels) for patches in cuts)])
    pixels = np.concatenate([patches.pixels for patches in cuts]).astype(np.float32)
    own, wholeness = zip(*(_candidates(view, patches) for view, patches in zip(views, cuts, strict=True)), strict=True)
    surfaces = [_Surface.of(view, patches) for view, patches in zip(views, cuts, strict=True)]
    member = np.block(
        [
            [
                own[a] if a == b else _carry(own[a], surfaces[b].twins(surfaces[a]), own[b], cuts[b].pixels)
                for b in range(len(views))
            ]
            for a in range(len(views))
        ]
    )
    view = np.repeat(np.arange(len(views)), [len(regions) for regions in own])
    seen = np.concatenate([regions @ patches.pixels for regions, patches in zip(own, cuts, strict=True)])
    whole = np.concatenate(wholeness)
    keep = _distinct(member, pixels, np.argsort(-whole - np.log(seen), kind="stable"))
    labels = [np.where(p.labels < 0, -1, p.labels + start) for p, start in zip(cuts, starts[:-1], strict=True)]
    return Regions(views, labels, pixels, member[keep], view[keep], whole[keep].astype(np.float32))


def _candidates(view: View, patches: Patches) -> tuple[Array, Floats]:
    """One view's most distinct regions, as rows of a membership matrix, and their wholeness."""
    nodes = sorted(merge(patches), key=lambda node: (node.inner / 2 - node.outer) * node.pixels**0.25)
    nodes = nodes[: 2 * MAX_REGIONS_PER_VIEW]
    member = np.zeros((len(nodes), len(patches.pixels)), bool)
    for row, node in zip(member, nodes, strict=True):
        row[node.patches] = True
    wholeness = np.array([node.outer - node.inner for node in nodes])
    measured = np.bincount(patches.labels[view.measured], minlength=len(patches.pixels))
    order = np.argsort(-wholeness, kind="stable")
    order = order[(member @ measured)[order] >= 8]
    keep = _distinct(member, patches.pixels.astype(np.float32), order)[:MAX_REGIONS_PER_VIEW]
    return member[keep], wholeness[keep]


def _distinct(member: Array, pixels: Floats, order: Array) -> Array:
    """Sorted indices of the regions that do not repeat one that comes before them in `order`."""
    shared = (member * pixels) @ member.T.astype(np.float32)
    sizes = shared.diagonal()
    same = shared > SAME_IOU * (sizes[:, None] + sizes - shared)
    keep = np.zeros(len(member), bool)
    for index in order:
        keep[index] = not (same[index] & keep).any()
    return np.flatnonzero(keep)


@dataclass(frozen=True, eq=False)
class _Surface:
    """A view in the fixed frame: a search tree of its points with their patches, and each patch's centre."""

    tree: KDTree
    patch: Array
    centres: Floats

    @classmethod
    def of(cls, view: View, patches: Patches) -> "_Surface":
        def placed(points: Floats, patch: Array) -> Floats:
            # A fourth coordinate keeps the foot of a thing from matching the plane that it stands on.
            return np.c_[poses.transform(view.frame.fixed_from_camera, points), patches.plane[patch] > 0]

        patch = patches.labels[view.known]
        centres = np.stack([np.bincount(patch, column) for column in view.points[view.known].T], axis=1)
        centres = placed(centres / patches.pixels[:, None], np.arange(len(centres)))
        points, patch = (array[::2, ::2][view.measured[::2, ::2]] for array in (view.points, patches.labels))
        return cls(KDTree(placed(points, patch), balanced_tree=False), patch, centres)

    def twins(self, other: "_Surface") -> Array:
        """For each patch here, the patch of `other` that shows the same surface, or -1."""
        return np.asarray(np.append(other.patch, -1)[other.tree.query(self.centres, distance_upper_bound=TWIN_M)[1]])


def _carry(regions: Array, twins: Array, others: Array, pixels: Array) -> Array:
    """What `regions` cover in another view: their twins there, and that view's regions which agree with them."""
    twinned = regions[:, twins] & (twins >= 0)
    weights = (others * pixels).astype(np.float32)
    in_both = weights @ (twins >= 0)
    agree = (twinned @ weights.T > 0.9 * in_both) & (in_both > 0.25 * weights.sum(axis=1))
    return np.asarray(twinned | (agree.astype(np.float32) @ others.astype(np.float32) > 0) & (twins < 0))
