"""SAGA's network: two PointNet streams and a diffusion head, in the policy's frame. Shapes start with the batch."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from saga_core.chunks import ACTION_SIZE
from saga_core.observations import STATE_SIZE
from saga_core.subtasks import ROLES
from saga_policy.anchors import DIRECTIONS, Anchor

NEAR_M = 0.07
"""The unit of fine offsets, and the distance over which they fade."""
_SHARED = "keypoints", "roles"


@dataclass(frozen=True)
class Config:
    """`noise_levels` are the sampler's steps, as the standard deviation of the noise in a sample of unit variance."""

    horizon: int = 8
    step_sec: float = 0.2
    motion_size: int = 768
    point_width: int = 32
    stream_width: int = 64
    width: int = 320
    blocks: int = 3
    noise_levels: tuple[float, ...] = (1.0, 0.9)


class Inputs(NamedTuple):
    anchor: Anchor
    cloud: Tensor
    state: Tensor
    motion: Tensor


class RoleLinear(nn.Module):
    """A linear layer over F features for each of the eight roles, given (B, R, F) for those in use."""

    def __init__(self, features: int, out: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(len(ROLES) * features, out) / (2 * features) ** 0.5)

    def forward(self, features: Tensor, roles: Tensor) -> Tensor:
        return (roles.transpose(1, 2) @ features).flatten(1) @ self.weight


def _nearby(offsets: Tensor) -> tuple[Tensor, Tensor]:
    """Squared distance in units of `NEAR_M` for (..., 3, N) offsets, and 4 features that fade with it."""
    offsets = offsets / NEAR_M
    squared = offsets.square().sum(-2, keepdim=True)
    fade = 1 / (1 + squared / 4).square()
    return squared, torch.cat([offsets * fade * 2, fade], dim=-2)


def _compressed(metres: Tensor) -> Tensor:
    """Even over an arm's reach, and still modest across a room."""
    return 2 * torch.asinh(metres / 0.4)


class PointStream(nn.Module):
    """A PointNet whose points know their offsets from the hand and from each role's keypoint.

    Beside the usual maximum over points, it pools by attention round each keypoint, which measures where the entity is
    in this cloud far more finely. Points run along the last dimension, where elementwise work is quickest.
    """

    def __init__(self, config: Config, heated: bool) -> None:
        super().__init__()
        width = config.point_width
        self.shared = nn.Parameter(torch.randn(8, width) / 8**0.5)
        self.by_role = nn.Parameter(torch.randn(len(ROLES), (4 + heated) * width) / 8**0.5)
        self.hidden = nn.Parameter(torch.randn(width, width) * (2 / width) ** 0.5)
        self.pooled = nn.Parameter(torch.randn(config.stream_width, width) / width**0.5)
        self.attention = nn.Parameter(torch.zeros(len(ROLES), width))
        self.from_maximum = nn.Linear(config.stream_width, config.width)
        self.from_attention = RoleLinear(7 + width, config.width)

    def forward(self, points: Tensor, heat: Tensor | None, anchor: Anchor) -> Tensor:
        batch, width, roles = len(points), len(self.hidden), anchor.roles
        points = points.transpose(1, 2).contiguous()
        offsets = points[:, None] - anchor.keypoints[..., None]
        squared, by_role = _nearby(offsets)
        if heat is not None:
            by_role = torch.cat([by_role, heat.transpose(1, 2)[:, :, None]], dim=2)
        shared = [points.clamp(-2, 2) * 2, _nearby(points)[1], torch.ones_like(points[:, :1])]
        features = torch.cat([*shared, by_role.flatten(1, 2)], dim=1)
        first = torch.cat([self.shared.expand(batch, -1, -1), (roles @ self.by_role).view(batch, -1, width)], dim=1)
        hidden = _each(self.hidden, (first.transpose(1, 2) @ features).relu_()).relu_()
        maximum = _each(self.pooled, hidden).max(dim=2).values

        # A point that stands for "nothing here" takes the attention when the entity is out of view.
        logits = functional.pad(3 * (roles @ self.attention @ hidden).float() - squared[:, :, 0] / 2, (0, 1))
        weights = logits.softmax(dim=2)
        seen, weights = 1 - weights[..., -1:], weights[..., :-1]
        shift = (offsets * weights[:, :, None]).sum(3) / NEAR_M
        from_hand = torch.tanh(shift + anchor.keypoints / NEAR_M)
        attended = torch.cat([3 * shift, 2 * from_hand, seen, weights.to(hidden.dtype) @ hidden.transpose(1, 2)], dim=2)
        summary: Tensor = self.from_maximum(maximum) + self.from_attention(attended, roles)
        return summary


def _each(weight: Tensor, features: Tensor) -> Tensor:
    """(out, in) applied to every point of (B, in, N)."""
    return torch.bmm(weight.expand(len(features), -1, -1), features)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.layers(features))


class Network(nn.Module):
    """Predicts chunks as `PolicyFrame.encode` gives them, divided by `action_scale`."""

    action_scale: Tensor
    sides: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width, chunk_size = config, config.width, config.horizon * ACTION_SIZE
        self.first_stream, self.current_stream = PointStream(config, heated=True), PointStream(config, heated=False)
        self.register_buffer("sides", torch.cat([DIRECTIONS[:-2:2], DIRECTIONS[-2:]]), persistent=False)
        self.from_roles = RoleLinear(18 + 3 * len(self.sides), width)
        self.from_state = nn.Linear(STATE_SIZE + 2, width)
        self.from_motion = nn.Parameter(torch.zeros(config.motion_size, width))
        self.trunk = nn.Sequential(*(Block(width) for _ in range(config.blocks)))
        self.from_noisy = nn.Linear(chunk_size + 1, width)
        self.denoiser = nn.Sequential(
            *(Block(width) for _ in range(config.blocks - 1)), nn.LayerNorm(width), nn.Linear(width, chunk_size)
        )
        self.register_buffer("action_scale", torch.ones(config.horizon, ACTION_SIZE))

    def condition(self, inputs: Inputs) -> Tensor:
        """(B, width) summary of an observation, which every denoising step shares.

        Both clouds may come as G glimpses of each observation, one after another, which are averaged.
        """
        anchor, cloud, state, motion = inputs
        keypoints, spreads = anchor.keypoints, anchor.spreads.flatten(2)
        size = (spreads[..., :1] + spreads[..., 4:5] + spreads[..., 8:]).clamp_min(1e-6)
        apart = torch.tanh(keypoints[..., :2].norm(dim=2, keepdim=True) / NEAR_M)
        with torch.autocast(keypoints.device.type, enabled=False):
            edges = (anchor.outlines @ self.sides.T).amax(dim=2)
            radii = edges - keypoints @ self.sides.T
        by_role = [_compressed(keypoints), 2 * torch.tanh(keypoints / NEAR_M), 2 * apart, torch.ones_like(size)]
        by_role += [4 * spreads / size, _compressed(4 * size.sqrt()), _compressed(2 * radii)]
        by_role += [_compressed(edges) / 2, torch.tanh(edges / NEAR_M)]
        gripper = state[:, -1:]  # Shut on nothing and wide open must each stand apart from holding something.
        glimpses = len(cloud) // len(state)
        each = anchor._replace(**{name: getattr(anchor, name).repeat_interleave(glimpses, 0) for name in _SHARED})
        clouds = self.first_stream(anchor.points, anchor.heat, each) + self.current_stream(cloud, None, each)
        summary = (
            clouds.unflatten(0, (-1, glimpses)).mean(dim=1)
            + self.from_roles(torch.cat(by_role, dim=2), anchor.roles)
            + self.from_state(4 * torch.cat([state, torch.exp(-12 * gripper), torch.exp(12 * (gripper - 1))], dim=1))
        )
        return torch.as_tensor(self.trunk(summary + 4 * motion @ self.from_motion if motion.numel() else summary))

    def denoise(self, condition: Tensor, noisy: Tensor, level: Tensor) -> Tensor:
        """The clean (B, H, 21) chunk behind a noisy one; `level` is (B, 1, 1)."""
        signal = (1 - level.square()).sqrt()
        features = condition + self.from_noisy(torch.cat([(noisy * signal).flatten(1), 4 * signal[:, 0]], dim=1))
        return torch.reshape(self.denoiser(features), noisy.shape)

    def sample(self, inputs: Inputs, noise: Tensor) -> Tensor:
        """One encoded chunk for each observation, by DDIM from (B, H, 21) unit noise."""
        condition, clean, previous = self.condition(inputs), torch.zeros_like(noise), 1.0
        noisy = noise
        for level in self.config.noise_levels:
            noise = (noisy - (1 - previous**2) ** 0.5 * clean) / previous
            noisy, previous = (1 - level**2) ** 0.5 * clean + level * noise, level
            clean = self.denoise(condition, noisy, noise.new_full((len(noise), 1, 1), level))
        return clean * self.action_scale
