"""The large planes of a view: floors, walls, table tops, steps. Things that stand on them come apart without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_grounding.views import View

MAX_PLANES = 6
MIN_AREA_M2 = 0.1
"""Larger than a face of anything that a gripper holds."""
MIN_SHARE = 0.2
"""A plane that fills this much of the view counts whatever its area."""
MARGIN_M = 0.1
FLATNESS_M = 0.004
_SAMPLES, _GUESSES = 3000, 64


def find_planes(views: Sequence[View]) -> list[Array]:
    """For each view, (H, W) labels from 1 up; 0 off the planes.

    A plane that one camera finds holds for those after it, which may see too little of it to find it themselves.
    """
    planes: list[_Plane] = []
    return [_label(view, planes) for view in views]


@dataclass(frozen=True, eq=False)
class _Plane:
    """In the fixed frame: (a, b, c, d) with a unit normal, and some of the points that were seen on it."""

    coefficients: Floats
    points: Floats


def _label(view: View, planes: list[_Plane]) -> Array:
    """Adds the view's new planes to `planes`."""
    labels = np.zeros(view.known.shape, np.int32)
    tolerance = FLATNESS_M + 3 * view.noise
    untried = view.measured.copy()
    fixed_from_camera = view.frame.fixed_from_camera
    rng = np.random.default_rng(0)
    earlier = len(planes)
    for turn in range(earlier + MAX_PLANES):
        if turn < earlier:
            local = (planes[turn].coefficients @ fixed_from_camera).astype(np.float32)
            seen = poses.transform(poses.invert(fixed_from_camera), planes[turn].points)
        elif len(pixels := np.flatnonzero(untried)) > 0.02 * untried.size:
            sample = rng.choice(pixels, _SAMPLES)
            points, normals = view.points.reshape(-1, 3)[sample], view.normals.reshape(-1, 3)[sample]
            local, seen = _dominant_plane(points, normals, tolerance.ravel()[sample]), np.empty((0, 3), np.float32)
        else:
            break
        free = view.known & (labels == 0)
        near = (np.abs(view.points @ local[:3] + local[3]) < tolerance) & free
        aligned = near & (np.abs(view.normals @ local[:3]) > 0.7)
        count, pieces = cv2.connectedComponents(aligned.astype(np.uint8), connectivity=4)
        sizes, areas = (np.bincount(pieces[aligned], weights, count) for weights in (None, view.area_m2[aligned]))
        large = (((areas > MIN_AREA_M2) & (sizes > 0.01 * near.size)) | (sizes > MIN_SHARE * near.size))[pieces]
        seen = np.vstack([seen, view.points[large][::7]])
        if len(seen):
            # A plane goes on through whatever else is in the room, but a table top does not.
            axes = np.linalg.svd(local[None, :3])[2][1:].T
            near[near] = covers(seen @ axes, view.points[near] @ axes, MARGIN_M)
            if turn >= earlier:
                fringe = cv2.dilate(aligned.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
                near = _without_enclosed(near & fringe, large, free)
                planes.append(_Plane(local @ poses.invert(fixed_from_camera), poses.transform(fixed_from_camera, seen)))
            labels[near] = turn + 1 if turn < earlier else len(planes)
        untried &= (labels == 0) & ~aligned
    return labels


def covers(outline: Floats, points: Floats, margin: float) -> Array:
    """Which 2D `points` lie within `margin` of the smallest rectangle round the 2D points of `outline`."""
    middle, sides, degrees = cv2.minAreaRect(outline.astype(np.float32))
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    x, y = np.abs(turn @ (points - middle).T)
    return np.asarray((x < sides[0] / 2 + margin) & (y < sides[1] / 2 + margin))


def _dominant_plane(points: Floats, normals: Floats, tolerance: Floats) -> Floats:
    """(a, b, c, d) of the plane that most points lie on. Each of the first points makes one guess."""
    guesses = normals[:_GUESSES]
    distances = np.abs(points @ guesses.T - np.sum(points[:_GUESSES] * guesses, axis=1))
    inliers = (distances < 2 * tolerance[:, None]) & (normals @ guesses.T > 0.8)
    best = inliers.sum(axis=0).argmax()
    chosen, normal, centre = inliers[:, best], guesses[best], points[best]
    for _ in range(6):
        if chosen.sum() < 3:
            break
        weights = tolerance[chosen] ** -2
        centre = np.average(points[chosen], axis=0, weights=weights)
        normal = np.linalg.eigh((points[chosen] - centre).T * weights @ (points[chosen] - centre))[1][:, 0]
        chosen = (np.abs((points - centre) @ normal) < tolerance) & (np.abs(normals @ normal) > 0.7)
    return np.append(normal, -normal @ centre)


def _without_enclosed(plane: Array, large: Array, known: Array) -> Array:
    """A small piece with other things all around it is rather the bottom of a container."""
    pieces, _ = ndimage.label(plane | ~known)
    border = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    return np.asarray(plane & np.isin(pieces, np.union1d(pieces[large], border)))
