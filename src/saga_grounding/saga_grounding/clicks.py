"""From a clicked pixel to the thing that was meant."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.errors import SagaError
from saga_core.subtasks import Click
from saga_grounding import scenery
from saga_grounding.features import Features
from saga_grounding.heat import Candidates
from saga_grounding.planes import covers
from saga_grounding.views import View

REACH_PX = 12
"""How far, on the working grid, a click in a depth hole looks for a surface."""
BLUR_PX, BLUR_COLOR = 1.0, 10.0
"""A point's vote falls to a third with this distance from the click, or this difference in RGB."""
HIDDEN_M = 0.03
WHOLE_LOGITS, BACKDROP_LOGITS, OVERSIZE_LOGITS = 6.0, 8.0, 8.0
LARGEST_M = {"grasp": 0.35, "function": 0.35, "place": 0.35}
"""What fills these roles is seldom larger. A click well inside a table still means the table."""


def by_click(features: Features, click: Click, role: str = "", others: Sequence[Click] = ()) -> Candidates | None:
    """The one region that a click means; None where it shows the robot, or nothing near it has depth.

    Clicks for other roles on the same thing divide it.
    """
    regions, votes = features.regions, _votes(features, click)
    if votes is None:
        return None
    best = _likeliest(features, votes, role)
    if role == "walk_to":
        best = _furniture_at(features, best)
    member = features.points_of([best])
    rivals = [each for other in others if (each := _votes(features, other)) is not None]
    if rivals := [each for each in rivals if each @ regions.member[best] > 0.5]:
        member[0] = _share(features, best, votes, rivals)
    return Candidates(np.array([best]), member, torch.zeros(1, features.encoder.size), torch.zeros(1))


def _share(features: Features, whole: int, votes: Floats, rivals: Sequence[Floats]) -> Array:
    """(N,) a click's points of a thing that others hit too: its largest part that is its own, and what lies nearest."""
    regions, points = features.regions, features.cloud.points
    patches = [int((each * regions.member[whole]).argmax()) for each in (votes, *rivals)]
    parts = []
    for patch in patches:
        own = regions.member[:, patch] & (regions.member[:, patches].sum(axis=1) == 1)
        parts.append(int((own * regions.sizes).argmax()) if own.any() else whole)
    inside, *pieces = features.points_of([whole, *parts])
    gaps = np.array([KDTree(points[piece]).query(points[inside])[0] for piece in pieces])
    inside[inside] = gaps.argmin(axis=0) == 0
    return np.asarray(inside | pieces[0])


def _likeliest(features: Features, votes: Floats, role: str) -> int:
    regions = features.regions
    shares = regions.member @ votes
    chosen = np.flatnonzero(shares)
    logits = np.log(shares[chosen]) + WHOLE_LOGITS * regions.wholeness[chosen]
    logits -= BACKDROP_LOGITS * scenery.backdrops(features)[chosen]
    if role in LARGEST_M:
        sizes = np.array([_diameter(features.cloud.points[inside]) for inside in features.points_of(chosen)])
        logits -= OVERSIZE_LOGITS * np.clip(sizes / LARGEST_M[role] - 1, 0, 2 if role == "grasp" else 1)
    return int(chosen[logits.argmax()])


def _diameter(points: Floats) -> float:
    return 2 * float(np.quantile(np.linalg.norm(points - points.mean(axis=0), axis=1), 0.9))


def _furniture_at(features: Features, region: int) -> int:
    """The furniture that a region is a piece of, or lies on; else that region."""
    regions, points = features.regions, features.cloud.points
    middle = np.median(points[features.points_of([region])[0], :2], axis=0, keepdims=True)
    pieces = np.flatnonzero(regions.furniture & ~scenery.backdrops(features)[region]).tolist()
    around = [piece for piece in pieces if covers(points[features.points_of([piece])[0], :2], middle, 0.15)[0]]
    return int(max(around, key=lambda piece: regions.sizes[piece], default=region))


def _votes(features: Features, click: Click) -> Floats | None:
    """(S,) the chance that each patch was meant.

    On a rim, depth is missing or is that of the background. So every point near the pixel's ray has a vote, from
    whichever camera, and those of the pixel's colour have most.
    """
    frames = {frame.camera: frame for frame in features.snapshot.frames}
    if click.camera not in frames:
        raise SagaError(f"the click {click} names no camera; the cameras are {', '.join(frames)}")
    height, width = frames[click.camera].depth_mm.shape
    if not (0 <= click.u < width and 0 <= click.v < height):
        raise SagaError(f"the click {click} is outside the image of {width}x{height} pixels")
    regions = features.regions
    clicked = next((view for view in regions.views if view.frame.camera == click.camera), None)
    if clicked is None or clicked.robot.flat[np.hypot(clicked.u - click.u, clicked.v - click.v).argmin()]:
        return None
    votes = np.zeros(len(regions.pixels))
    for view, labels in zip(regions.views, regions.labels, strict=True):
        if view is clicked or view.focal_px > clicked.focal_px:
            pixels, weights = _near_ray(view, clicked, click)
            votes += np.bincount(labels[pixels], weights, len(votes))
    votes *= regions.member.any(axis=0)
    return votes / votes.sum() if votes.any() else None


def _near_ray(view: View, clicked: View, click: Click) -> tuple[tuple[Array, ...], Floats]:
    """The grid pixels of `view` whose points the clicked camera sees near the click, and the weight of each."""
    frame, scale = clicked.frame, clicked.focal_px / clicked.frame.intrinsics.fx
    assert frame.color is not None and view.frame.color is not None
    points = poses.transform(poses.invert(frame.fixed_from_camera) @ view.frame.fixed_from_camera, view.points)
    points[..., 2] = np.maximum(points[..., 2], 1e-3)
    seen = frame.intrinsics.project(points)
    distance = np.hypot(seen[..., 0] - click.u, seen[..., 1] - click.v) * scale
    pixels = np.nonzero(view.measured & (distance < REACH_PX))
    x, y = (seen[pixels] * scale).astype(int).clip(0, np.array(clicked.u.shape[::-1]) - 1).T
    behind = points[pixels][:, 2] - clicked.points[y, x, 2]
    hidden = clicked.measured[y, x] & (behind > HIDDEN_M + 3 * clicked.noise[y, x])
    color, wanted = view.frame.color[view.v[pixels], view.u[pixels]].astype(np.float32), frame.color[click.v, click.u]
    if np.ptp(frame.color[::16, ::16], axis=2).max() == 0:  # A grey camera.
        color = color @ np.full((3, 3), [[0.299], [0.587], [0.114]])
    unlike = np.linalg.norm(color - wanted, axis=1)
    return pixels, ~hidden * np.exp(-distance[pixels] / BLUR_PX - unlike / BLUR_COLOR)
