"""Embeddings that are made from things rather than words. They fit a region where their logit is above 0."""

import numpy as np
from torch import Tensor
from torch.nn.functional import normalize

from saga_grounding.features import Features
from saga_grounding.prompts import shape_prior

RIVALS = 4
LENIENCE = 0.75
"""How much of its lead over the likest other thing a thing may lose, by being moved or seen anew."""


def of(features: Features, region: int) -> Tensor:
    """(D,) unit embedding that fits this region, and nothing that looks as different as the rest of the scene."""
    regions = features.regions
    likeness = features.encoder.scale * features.in_context @ features.in_context[region] + 5 * shape_prior(regions)
    apart = np.flatnonzero(~(regions.within[region] | regions.within[:, region]))
    rivals = apart[np.argsort(-likeness.numpy()[apart], kind="stable")[:RIVALS]].tolist()
    looks = features.examined([region, *rivals])
    common = looks.mean(dim=0) if rivals else features.in_context.mean(dim=0)
    own, *others = ((looks @ looks[0]) / (looks @ common)).tolist()
    return normalize(looks[0] - (own - LENIENCE * (own - max(others, default=0.8 * own))) * common, dim=0)
