"""What the policy keeps of a grounded scene for the length of a subtask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from saga_core.observations import CLOUD_POINTS
from saga_core.scenes import GroundedScene
from saga_core.subtasks import ROLES

_SMALLEST_WINDOW_M = 0.04
_SHARPNESS = 6
_BEARINGS = torch.arange(16) * torch.pi / 8
DIRECTIONS = torch.cat(
    [torch.stack([_BEARINGS.cos(), _BEARINGS.sin(), 0 * _BEARINGS], 1), torch.eye(3)[2:], -torch.eye(3)[2:]]
)
"""(18, 3) unit vectors: all round the compass, up and down."""


def thinned(scene: GroundedScene, rng: Generator) -> GroundedScene:
    """1,024 points in random order: half drawn evenly, half by heat, shared among the roles.

    Drawn evenly alone, as in the paper, a small target often keeps no point at all.
    """
    heat = scene.heat[:, scene.heat.max(axis=0) > 0].astype(np.float64)
    weights = (heat / heat.max(axis=0)) ** _SHARPNESS
    chance = 1 / len(heat) + (weights / weights.sum(axis=0)).sum(axis=1) / max(heat.shape[1], 1)
    chosen = rng.choice(len(heat), CLOUD_POINTS, p=chance / chance.sum())
    return replace(scene, points=scene.points[chosen], heat=scene.heat[chosen])


def heated_roles(scene: GroundedScene) -> list[str]:
    return [ROLES[index] for index in np.flatnonzero(scene.heat.any(axis=0))]


class Anchor(NamedTuple):
    """The first cloud and its heat, for the R roles in use. Any leading dimensions are a batch.

    Attributes:
        points: (..., N, 3) metres.
        heat: (..., N, R).
        keypoints: (..., R, 3) the middle of each role's entity.
        spreads: (..., R, 3, 3) covariance of the entity's points, which tells its size and which way it lies.
        outlines: (..., R, 18, 3) the entity's outermost points, which tell where its edges are.
        roles: (..., R, 8) one-hot: which role each channel is. A row of zeros pads a batch.
    """

    points: Tensor
    heat: Tensor
    keypoints: Tensor
    spreads: Tensor
    outlines: Tensor
    roles: Tensor

    @classmethod
    def locate(cls, points: Tensor, heat: Tensor, roles: Sequence[str]) -> "Anchor":
        """From (..., N, R) heat for some roles. Finds each entity by mean shift, differentiably in the heat.

        The window grows with what it holds, so it takes in a whole table but not the second of two look-alikes.
        """
        peak, hottest = heat.max(dim=-2)
        relative = (heat / peak.clamp_min(1e-6).unsqueeze(-2)).transpose(-1, -2) ** 2
        keypoints, variance = points.take_along_dim(hottest.unsqueeze(-1), dim=-2), torch.zeros_like(peak).unsqueeze(-1)
        for _ in range(10):
            offsets = points.unsqueeze(-3) - keypoints.unsqueeze(-2)
            squared = offsets.square().sum(-1)
            inside = relative * torch.exp(-squared / (2 * (3 * variance).clamp_min(_SMALLEST_WINDOW_M**2)))
            weights = inside / inside.sum(-1, keepdim=True).clamp_min(1e-9)
            keypoints = keypoints + (weights.unsqueeze(-1) * offsets).sum(-2)
            variance = (weights * squared).sum(-1, keepdim=True)
        spreads = (weights.unsqueeze(-1) * offsets).transpose(-1, -2) @ offsets
        along = DIRECTIONS.to(points.device) @ offsets.transpose(-1, -2) - 100 * (inside < 0.2).unsqueeze(-2)
        outermost = along.topk(4, dim=-1).indices[..., 1:]  # The very last is often a stray.
        outlines = points.take_along_dim(outermost.flatten(-3).unsqueeze(-1), dim=-2).unflatten(
            -2, outermost.shape[-3:]
        )
        one_hot = torch.eye(len(ROLES), device=heat.device)[[ROLES.index(role) for role in roles]]
        return cls(points, heat, keypoints, spreads, outlines.mean(-2), one_hot * (peak > 0).unsqueeze(-1))

    @classmethod
    def of(cls, scene: GroundedScene, roles: Sequence[str]) -> "Anchor":
        heat = scene.heat[:, [ROLES.index(role) for role in roles]]
        return cls.locate(torch.tensor(scene.points, dtype=torch.float32), torch.tensor(heat), roles)

    def seen_from(self, origin: Tensor, axes: Tensor) -> "Anchor":
        """In a frame with a (..., 3) origin and (..., 3, 3) axes as columns."""
        origin, each = origin.unsqueeze(-2), axes.unsqueeze(-3)
        return self._replace(
            points=(self.points - origin) @ axes,
            keypoints=(self.keypoints - origin) @ axes,
            spreads=each.transpose(-1, -2) @ self.spreads @ each,
            outlines=((self.outlines.flatten(-3, -2) - origin) @ axes).reshape(self.outlines.shape),
        )
