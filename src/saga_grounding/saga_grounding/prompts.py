"""Narrows a snapshot's regions down to those that words or a click may mean."""

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.subtasks import Click
from saga_grounding.features import Features
from saga_grounding.heat import Candidates

SHORTLIST = 5
WHOLE_LOGITS = 10.0
"""How much a clear outline counts, against a mere piece of something."""
LEGIBLE_PIXELS = 600
"""A smaller region covers few of the encoder's patches, and fits a prompt by chance more often."""
CLICK_REACH_PX = 12
"""How far, on the working grid, a click in a depth hole looks for a surface."""


def by_embedding(features: Features, embedding: Tensor, scale: float, shortlist: int = SHORTLIST) -> Candidates:
    """The regions that fit best in their image, with a close-up of each added to its features."""
    regions = features.regions
    member = regions.member[:, features.cloud.patch]
    shared = (regions.member * regions.pixels) @ regions.member.T.astype(np.float32)
    sizes = shared.diagonal()
    piece = np.where(shared > 0.9 * sizes[:, None], regions.wholeness, -1).max(axis=1) - regions.wholeness
    prior = torch.from_numpy(2 * np.log(np.minimum(sizes / LEGIBLE_PIXELS, 1)) - WHOLE_LOGITS * piece)
    logits = scale * features.in_context @ embedding.detach() + prior
    chosen: list[int] = []
    for region in logits.argsort(descending=True, stable=True).tolist():
        if member[region].any() and (member[chosen] & member[region]).any(axis=1).sum() < 2:
            chosen.append(region)
        if len(chosen) == shortlist:
            break
    both = (features.in_context[chosen] + features.close_up(chosen)) / 2
    return Candidates(np.array(chosen), member[chosen], scale * both, prior[chosen])


def by_click(features: Features, click: Click, size: int) -> Candidates | None:
    """The regions under a click, which differ by their outline alone. None where it shows the robot or has no depth."""
    regions = features.regions
    patch = _clicked_patch(features, click)
    if patch is None:
        return None
    member = regions.member[:, features.cloud.patch]
    chosen = np.flatnonzero(regions.member[:, patch] & member.any(axis=1))
    prior = WHOLE_LOGITS * torch.from_numpy(regions.wholeness[chosen])
    return Candidates(chosen, member[chosen], torch.zeros(len(chosen), size), prior) if len(chosen) else None


def _clicked_patch(features: Features, click: Click) -> int | None:
    frames = {frame.camera: frame for frame in features.snapshot.frames}
    if click.camera not in frames:
        raise SagaError(f"the click {click} names no camera; the cameras are {', '.join(frames)}")
    height, width = frames[click.camera].depth_mm.shape
    if not (0 <= click.u < width and 0 <= click.v < height):
        raise SagaError(f"the click {click} is outside the image of {width}x{height} pixels")
    regions = features.regions
    for view, labels in zip(regions.views, regions.labels, strict=True):
        if view.frame.camera == click.camera:
            assert view.frame.color is not None
            distance = np.hypot(view.u - click.u, view.v - click.v) * labels.shape[1] / width
            if view.robot.flat[distance.argmin()]:
                return None
            usable: Array = (distance < CLICK_REACH_PX) & view.measured & regions.member.any(axis=0)[labels]
            if usable.any():
                # On a rim, depth may be missing or be that of the background; colour tells which side was meant.
                color = view.frame.color[view.v[usable], view.u[usable]].astype(np.float32)
                flat = regions.on_plane[labels[usable]]
                if flat.any():  # The foot of a thing counts as plane too, so a plane is known by its usual colour.
                    color[flat] = np.median(color[flat], axis=0)
                unlike = np.linalg.norm(color - view.frame.color[click.v, click.u], axis=1)
                cost = distance[usable] + unlike / 8 + 4 * flat
                return int(labels[usable][cost.argmin()])
    return None
