"""The large planes of a view: floors, walls, table tops, steps. Things that stand on them come apart without them."""

from collections.abc import Sequence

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
FLATNESS_M = 0.004
_SAMPLES, _GUESSES = 3000, 64


def find_planes(views: Sequence[View]) -> list[Array]:
    """For each view, (H, W) labels from 1 up; 0 off the planes.

    A plane that one camera finds holds for those after it, which may see too little of it to find it themselves.
    """
    planes: list[Floats] = []
    return [_label(view, planes) for view in views]


def _label(view: View, planes: list[Floats]) -> Array:
    """Adds to `planes` the view's new ones, as coefficients (a, b, c, d) in the fixed frame."""
    labels = np.zeros(view.known.shape, np.int32)
    tolerance = FLATNESS_M + 3 * view.noise
    for label, plane in enumerate(planes, 1):
        local = (plane @ view.frame.fixed_from_camera).astype(np.float32)
        labels[(np.abs(view.points @ local[:3] + local[3]) < tolerance) & view.known & (labels == 0)] = label
    untried = view.measured & (labels == 0)
    rng = np.random.default_rng(0)
    for _ in range(MAX_PLANES):
        pixels = np.flatnonzero(untried)
        if len(pixels) < 0.02 * untried.size:
            break
        sample = rng.choice(pixels, _SAMPLES)
        normal, offset = _dominant_plane(
            view.points.reshape(-1, 3)[sample], view.normals.reshape(-1, 3)[sample], tolerance.ravel()[sample]
        )
        near = (np.abs(view.points @ normal - offset) < tolerance) & view.known & (labels == 0)
        aligned = near & (np.abs(view.normals @ normal) > 0.7)
        untried &= ~aligned
        count, pieces = cv2.connectedComponents(aligned.astype(np.uint8), connectivity=4)
        sizes, areas = (np.bincount(pieces[aligned], weights, count) for weights in (None, view.area_m2[aligned]))
        large = ((areas > MIN_AREA_M2) & (sizes > 0.01 * near.size)) | (sizes > MIN_SHARE * near.size)
        if large.any():
            # A plane also slices through whatever else it meets; only its own fringe may have other normals.
            fringe = cv2.dilate(aligned.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
            planes.append(np.append(normal, -offset) @ poses.invert(view.frame.fixed_from_camera))
            labels[_without_enclosed(near & fringe, large[pieces], view.known & (labels == 0))] = len(planes)
            untried &= labels == 0
    return labels


def _dominant_plane(points: Floats, normals: Floats, tolerance: Floats) -> tuple[Floats, float]:
    """The unit normal and offset of the plane that most points lie on. Each of the first points makes one guess."""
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
    return normal, float(normal @ centre)


def _without_enclosed(plane: Array, large: Array, known: Array) -> Array:
    """A small piece with other things all around it is rather the bottom of a container."""
    pieces, _ = ndimage.label(plane | ~known)
    border = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    return np.asarray(plane & np.isin(pieces, np.union1d(pieces[large], border)))
