"""Candidate entities: nested regions of a snapshot, each joined across the cameras that see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_grounding import furniture
from saga_grounding.hierarchy import MIN_PIXELS, merge
from saga_grounding.patches import Patches, cut
from saga_grounding.planes import find_planes
from saga_grounding.views import View

MAX_REGIONS_PER_VIEW = 300
SAME_IOU = 0.85
TWIN_M = 0.015
"""Points of two cameras that are this near show the same surface."""
REACH_M = 0.3
"""How far a region is followed over a surface that only a later camera sees."""


@dataclass(frozen=True, eq=False)
class Regions:
    """R regions, made of the S patches of all views.

    Attributes:
        labels: For each view, the (H, W) patch of each grid pixel; -1 where there is none.
        pixels: (S,) size of each patch.
        on_plane: (S,) whether it lies on a large plane.
        member: (R, S) which patches make up each region.
        view: (R,) the view that shows it best.
        wholeness: (R,) up to 1: how much stronger its outline is than any border inside it.
        furniture: (R,) whether it is a broad top with its supports.
    """

    views: Sequence[View]
    labels: Sequence[Array]
    pixels: Array
    on_plane: Array
    member: Array
    view: Array
    wholeness: Floats
    furniture: Array

    @cached_property
    def sizes(self) -> Floats:
        """(R,) pixels, in all views together."""
        return np.asarray(self.member @ self.pixels)

    @cached_property
    def within(self) -> Array:
        """(R, R) whether the row's region lies in the column's."""
        return np.asarray(_shared(self.member, self.pixels) > 0.9 * self.sizes[:, None])

    @cached_property
    def flat(self) -> Array:
        """(R,) whether it is a large plane, or a piece of one."""
        return np.asarray(self.member @ (self.pixels * self.on_plane) > 0.9 * self.sizes)

    def only(self, keep: Array) -> "Regions":
        return replace(
            self, **{name: getattr(self, name)[keep] for name in ("member", "view", "wholeness", "furniture")}
        )

    def mask(self, region: int) -> Array:
        """(H, W) on the grid of its best view."""
        return np.asarray(np.append(self.member[region], False)[self.labels[self.view[region]]])


def find_regions(views: Sequence[View]) -> Regions:
    """Where views overlap, the earlier one says what the regions are."""
    cuts = [cut(view, planes) for view, planes in zip(views, find_planes(views), strict=True)]
    starts = np.cumsum([0, *(len(patches.pixels) for patches in cuts)])
    pixels = np.concatenate([patches.pixels for patches in cuts]).astype(np.float32)
    labels = [np.where(p.labels < 0, -1, p.labels + start) for p, start in zip(cuts, starts[:-1], strict=True)]
    source = np.arange(len(pixels))  # For each patch, the first patch of any view that stands for it.
    points, patch_of = np.empty((0, 4)), np.empty(0, int)
    members, wholeness, centres = [], [], []
    for view, patches, start, end in zip(views, cuts, starts[:-1], starts[1:], strict=True):
        placed = _placed(view, patches.sums[:, 5:8] / patches.pixels[:, None], patches.plane)
        centres.append(placed[:, :3])
        twins = _twins(patches, placed, points, patch_of)
        source[start:end] = np.where(twins < 0, source[start:end], source[twins])
        member, whole = _candidates(view, patches, twins < 0)
        members.append(np.pad(member, ((0, 0), (start, len(pixels) - end))))
        wholeness.append(whole)
        sample = view.measured[::2, ::2]
        seen, patch = view.points[::2, ::2][sample], patches.labels[::2, ::2][sample]
        points, patch_of = np.r_[points, _placed(view, seen, patches.plane[patch])], np.r_[patch_of, patch + start]
    member = np.concatenate(members)
    member, whole = furniture.assemble(
        member | member[:, source], np.concatenate(wholeness), np.concatenate(centres), pixels
    )
    shown = np.add.reduceat(member * pixels, starts[:-1], axis=1)
    for index, patch in enumerate(labels):
        edge = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
        shown[member[:, edge[edge >= 0]].any(axis=1), index] /= 4  # What the image cuts off is hard to recognise.
    best = (shown > shown.max(axis=1, keepdims=True) / 3).argmax(axis=1)
    on_plane = np.concatenate([patches.plane > 0 for patches in cuts])
    return Regions(
        views,
        labels,
        pixels,
        on_plane,
        member,
        best,
        whole.astype(np.float32),
        np.arange(len(whole)) >= sum(map(len, members)),
    )


def _candidates(view: View, patches: Patches, new: Array) -> tuple[Array, Floats]:
    """The most distinct regions that are mostly of `new` patches, as rows of a membership matrix; their wholeness."""
    nodes = merge(patches)
    member = np.zeros((len(nodes), len(patches.pixels)), bool)
    for row, node in zip(member, nodes, strict=True):
        row[node.patches] = True
    inner, outer, sizes = np.array([(node.inner, node.outer, node.pixels) for node in nodes]).reshape(-1, 3).T
    measured = np.bincount(patches.labels[view.measured], minlength=len(patches.pixels))
    worthy = np.flatnonzero((member @ measured >= MIN_PIXELS / 2) & (member @ (patches.pixels * new) > sizes / 2))
    worthy = worthy[np.argsort(((inner / 2 - outer) * sizes**0.25)[worthy], kind="stable")[: 2 * MAX_REGIONS_PER_VIEW]]
    member, wholeness = member[worthy], np.array([node.wholeness for node in nodes])[worthy]
    keep = _distinct(member, patches.pixels.astype(np.float32), np.argsort(-wholeness, kind="stable"))
    return member[keep[:MAX_REGIONS_PER_VIEW]], wholeness[keep[:MAX_REGIONS_PER_VIEW]]


def _shared(member: Array, pixels: Floats) -> Floats:
    """(R, R) pixels that two regions have in common."""
    return np.asarray((member * pixels) @ member.T.astype(np.float32))


def _distinct(member: Array, pixels: Floats, order: Array) -> Array:
    """Sorted indices of the regions that do not repeat one that comes before them in `order`."""
    shared = _shared(member, pixels)
    sizes = shared.diagonal()
    same = shared > SAME_IOU * (sizes[:, None] + sizes - shared)
    keep = np.zeros(len(member), bool)
    for index in order:
        keep[index] = not (same[index] & keep).any()
    return np.flatnonzero(keep)


def _twins(patches: Patches, centres: Floats, points: Floats, patch_of: Array) -> Array:
    """For each patch, that of the earlier views' `points` on the same surface, even if round a corner; or -1."""
    distance, nearest = KDTree(points, balanced_tree=False).query(centres, distance_upper_bound=2 * TWIN_M)
    twins: Array = np.append(patch_of, -1)[nearest]
    if not (same := np.flatnonzero(distance < TWIN_M)).size:
        return twins
    joined = (patches.contact > 0) & (patches.strength < 0.5)
    i, j = patches.pairs[joined].T
    graph = sparse.csr_matrix((np.linalg.norm(centres[i] - centres[j], axis=1), (i, j)), (len(twins),) * 2)
    *_, origin = sparse.csgraph.dijkstra(graph, False, same, True, limit=REACH_M, min_only=True)
    return np.where(origin < 0, twins, twins[np.maximum(origin, 0)])


def _placed(view: View, points: Floats, plane: Array) -> Floats:
    """In the fixed frame, with a fourth coordinate that keeps the foot of a thing apart from its plane."""
    return np.asarray(np.c_[poses.transform(view.frame.fixed_from_camera, points), plane > 0])
