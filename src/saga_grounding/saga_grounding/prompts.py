"""Narrows a snapshot's regions down to those that an embedding may mean."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Array, Floats
from saga_grounding import scenery
from saga_grounding.features import Features
from saga_grounding.heat import Candidates
from saga_grounding.regions import Regions

SHORTLIST = 5
HOPELESS_LOGITS = 5.0
"""A region that trails the best by this much in context gets no close-up."""
WHOLE_LOGITS, PIECE_LOGITS = 2.0, 5.0
"""For a clear outline, and against being a mere piece of something with a clearer one."""
SHEET_WHOLENESS = 0.06
"""Of an even patch of a plainly different colour on a plane."""
LEGIBLE_PIXELS = 600
"""A smaller region covers few of the encoder's patches, and fits a prompt by chance more often."""


def by_embedding(features: Features, embedding: Tensor, words: Tensor) -> Candidates:
    """The few regions that fit best in the context of their image, with no more than two outlines of one thing."""
    regions = features.regions
    prior = shape_prior(regions) + scenery.prior(features, embedding, words)
    logits = features.encoder.scale * features.in_context @ embedding.detach() + prior + _legibility(regions)
    chosen: list[int] = []
    for region in logits.argsort(descending=True, stable=True).tolist():
        if len(chosen) == SHORTLIST or (len(chosen) > 1 and logits[region] < logits[chosen[0]] - HOPELESS_LOGITS):
            break
        if (regions.within[region, chosen] | regions.within[chosen, region]).sum() < 2:
            chosen.append(region)
    return examine(features, chosen, prior)


def examine(features: Features, chosen: Sequence[int], prior: Tensor) -> Candidates:
    prior = prior[list(chosen)]
    return Candidates(
        np.array(chosen), features.points_of(chosen), features.encoder.scale * features.examined(chosen), prior
    )


def things(features: Features) -> Array:
    """Indices of the regions that are whole things, and neither floor nor wall."""
    regions = features.regions
    whole = (regions.wholeness > 0.5) & (_outdone(regions) == 0) & (regions.sizes > LEGIBLE_PIXELS / 10)
    support = regions.within[:, regions.furniture].any(axis=1) & ~regions.furniture
    return np.flatnonzero(whole & ~support & ~scenery.backdrops(features))


def _outdone(regions: Regions) -> Floats:
    """(R,) by how much the clearest outline round a region is clearer than its own."""
    return np.asarray(np.where(regions.within, regions.wholeness, -1).max(axis=1) - regions.wholeness)


def shape_prior(regions: Regions) -> Tensor:
    """(R,) logit that a region is a thing that someone would name."""
    # A sheet of paper has only its colour to set it off from the table, and is no mere piece of it for that.
    sheet = regions.flat * np.clip(regions.wholeness / SHEET_WHOLENESS, 0, 1)
    return torch.from_numpy(
        WHOLE_LOGITS * regions.wholeness - PIECE_LOGITS * (1 - 0.8 * sheet) * _outdone(regions)
    ) + _legibility(regions)


def _legibility(regions: Regions) -> Tensor:
    return torch.from_numpy(np.log(np.minimum(regions.sizes / LEGIBLE_PIXELS, 1)))
