"""The one heat function: from an entity's embedding and the features of points to heat from 0 to 1."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Array

TEMPERATURE = 0.25
"""In logits: a rival that the encoder finds 1.5 times less likely than the best keeps a heat of 0.2."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """K regions that an entity may be, over a cloud of N points.

    Attributes:
        regions: (K,) their indices in `Features.regions`.
        member: (K, N) which points each holds.
        features: (K, D) shared by its points, scaled so that a product with a unit embedding is a logit.
        prior: (K,) logit that comes from its shape alone.
    """

    regions: Array
    member: Array
    features: Tensor
    prior: Tensor

    def logits(self, embedding: Tensor) -> Tensor:
        return self.features @ torch.nn.functional.normalize(embedding, dim=0) + self.prior

    def best(self, embedding: Tensor) -> int:
        return int(self.logits(embedding).argmax())


def heat(candidates: Candidates, embedding: Tensor, temperature: float = TEMPERATURE) -> Tensor:
    """(N,) heat, differentiable in the (D,) embedding and in the features: 1 on the best region, less on its rivals.

    Parts of a better region, and heaps that hold it, are other outlines of the same guess and add no heat.
    A higher temperature spreads heat, and gradients, over more rivals.
    """
    logits = candidates.logits(embedding)
    owner = np.full(candidates.member.shape[1], len(logits))
    for index in logits.argsort(descending=True, stable=True).tolist():
        points = candidates.member[index]
        if (owner[points] == len(logits)).all():
            owner[points] = index
    return torch.cat([((logits - logits.max()) / temperature).exp(), logits.new_zeros(1)])[owner]
