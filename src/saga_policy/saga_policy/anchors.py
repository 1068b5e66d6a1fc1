"""What the policy keeps of a grounded scene for the length of a subtask."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from saga_core.observations import CLOUD_POINTS
from saga_core.scenes import GroundedScene

_WINDOW_M = 0.12
_SHARPNESS = 6


def thinned(scene: GroundedScene, rng: Generator) -> GroundedScene:
    """1,024 points in random order: half drawn evenly, half by heat, shared among the roles.

    Drawn evenly alone, as in the paper, a small target often keeps no point at all.
    """
    heat = scene.heat[:, scene.heat.max(axis=0) > 0].astype(np.float64)
    weights = (heat / heat.max(axis=0)) ** _SHARPNESS
    chance = 1 / len(heat) + (weights / weights.sum(axis=0)).sum(axis=1) / max(heat.shape[1], 1)
    chosen = rng.choice(len(heat), CLOUD_POINTS, p=chance / chance.sum())
    return replace(scene, points=scene.points[chosen], heat=scene.heat[chosen])


class Anchor(NamedTuple):
    """The first cloud and its heat, for the R roles in use. Any leading dimensions are a batch.

    Attributes:
        points: (..., N, 3) metres.
        heat: (..., N, R).
        keypoints: (..., R, 3) the middle of each role's entity.
        spreads: (..., R, 3, 3) covariance of the entity's points, which tells its size and which way it lies.
        active: (..., R) 1 where the subtask has that role, else 0.
    """

    points: Tensor
    heat: Tensor
    keypoints: Tensor
    spreads: Tensor
    active: Tensor

    @classmethod
    def locate(cls, points: Tensor, heat: Tensor) -> "Anchor":
        """Finds the keypoints by mean shift from each hottest point, differentiably in the heat."""
        peak, hottest = heat.max(dim=-2)
        relative = (heat / peak.clamp_min(1e-6).unsqueeze(-2)).transpose(-1, -2) ** 2
        keypoints = points.take_along_dim(hottest.unsqueeze(-1), dim=-2)
        for _ in range(5):
            offsets = points.unsqueeze(-3) - keypoints.unsqueeze(-2)
            weights = relative * torch.exp(-offsets.square().sum(-1) / (2 * _WINDOW_M**2))
            weights = (weights / weights.sum(-1, keepdim=True).clamp_min(1e-9)).unsqueeze(-1)
            keypoints = keypoints + (weights * offsets).sum(-2)
        return cls(points, heat, keypoints, (weights * offsets).transpose(-1, -2) @ offsets, (peak > 0).to(heat.dtype))

    def seen_from(self, origin: Tensor, axes: Tensor) -> "Anchor":
        """In a frame with a (..., 3) origin and (..., 3, 3) axes as columns."""
        origin, each = origin.unsqueeze(-2), axes.unsqueeze(-3)
        return self._replace(
            points=(self.points - origin) @ axes,
            keypoints=(self.keypoints - origin) @ axes,
            spreads=each.transpose(-1, -2) @ self.spreads @ each,
        )
