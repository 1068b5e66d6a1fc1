"""Training samples: every step of some episodes, in the policy's frame, with the augmentations that training uses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from saga_core.episodes import SIMULATION, Episode
from saga_core.errors import SagaError
from saga_core.scenes import GroundedScene
from saga_policy.anchors import Anchor, heated_roles
from saga_policy.centring import PolicyFrame
from saga_policy.glimpses import CURRENT_POINTS, FIRST_POINTS, KEPT_POINTS, focus
from saga_policy.network import Config, Inputs
from saga_policy.skills import Skill

MAX_DRIFT_M = 0.055

_MIRROR_POSE = (1, -1, 1, 1, -1, 1, -1, 1, -1)


@dataclass(frozen=True, eq=False)
class Samples:
    """Tensors by episode (E) and by step (S).

    Attributes:
        skills: The combinations of roles and motion that occur.
        anchors: (E, ...) in the fixed frame.
        motions: (E, D), or (E, 0) when no episode has a motion phrase.
        episode: (S,) index of each step's episode.
    """

    skills: frozenset[Skill]
    simulated: bool
    anchors: Anchor
    motions: Tensor
    episode: Tensor
    origins: Tensor
    axes: Tensor
    clouds: Tensor
    states: Tensor
    actions: Tensor

    @classmethod
    def gather(cls, grounded: Iterable[tuple[Episode, GroundedScene]], config: Config) -> "Samples":
        """From episodes and their thinned scenes."""
        anchors, motions, steps, skills, simulated = [], [], [], set(), False
        rng = np.random.default_rng(0)
        for index, (episode, scene) in enumerate(grounded):
            check_timing(episode, config)
            anchor = Anchor.of(scene, heated_roles(scene))
            skills.add(Skill.of(episode.subtask))
            anchors.append(anchor)
            motions.append(torch.from_numpy(scene.motion))
            steps.append((torch.full((len(episode.stamps),), index), *_centred(episode, anchor, config, rng)))
            simulated |= episode.source == SIMULATION
        if not anchors:
            raise SagaError("no episode is left to train on")
        points, heats, *by_role = zip(*anchors, strict=True)
        heat = pad_sequence([each.T for each in heats], batch_first=True).transpose(1, 2)
        return cls(
            frozenset(skills),
            simulated,
            Anchor(torch.stack(points), heat, *(pad_sequence(list(each), batch_first=True) for each in by_role)),
            pad_sequence(motions, batch_first=True),
            *map(torch.cat, zip(*steps, strict=True)),
        )

    def __len__(self) -> int:
        return len(self.episode)

    def batch(self, size: int, generator: torch.Generator) -> tuple[Inputs, Tensor]:
        """Random observations and their encoded actions."""

        def uniform(low: float, high: float, *shape: int) -> Tensor:
            return low + (high - low) * torch.rand(size, *shape, generator=generator)

        def window(total: int, length: int) -> slice:  # Points are stored in random order.
            start = int(torch.randint(total - length + 1, (), generator=generator))
            return slice(start, start + length)

        step = torch.randint(len(self), (size,), generator=generator)
        episode, first = self.episode[step], window(self.anchors.points.shape[1], FIRST_POINTS)
        points, heat, *by_role = self.anchors
        anchor = Anchor(*(tensor[episode] for tensor in (points[:, first], heat[:, first], *by_role)))

        # The paper's rescaling and sharpening, so that the policy does not count on one calibration of heat.
        roles = anchor.roles.shape[1]
        heat = anchor.heat ** uniform(-0.5, 1, 1, roles).exp() * uniform(0.6, 1.2, 1, roles)
        keypoints = anchor.keypoints + uniform(-0.006, 0.006, roles, 3)
        anchor = anchor._replace(
            heat=heat, keypoints=keypoints, spreads=anchor.spreads * uniform(0.8, 1.25, roles, 1, 1)
        )

        # The first cloud slips as odometry would, so that the policy must use the current one.
        # A closed gripper covers the hand camera, and leaves less to notice a slip by.
        slip = uniform(-0.6, 1).clamp_min(0) * MAX_DRIFT_M * (0.3 + 0.7 * (self.states[step, -1] > 0.9))
        bearing = uniform(0, 2 * np.pi)
        drift = slip[:, None] * torch.stack([bearing.cos(), bearing.sin(), uniform(-0.15, 0.15)], dim=1)

        # Half of the samples are mirrored left to right, unless a motion phrase might name a side.
        mirrored = (uniform(0, 1) < 0.5) & ~self.motions[episode].any(dim=1)
        signs = torch.where(mirrored[:, None], torch.tensor([*_MIRROR_POSE, *_MIRROR_POSE, 1.0, 1, 1]), 1.0)
        inputs = Inputs(
            anchor.seen_from(self.origins[step] + drift, self.axes[step] * signs[:, None, :3]),
            self.clouds[:, window(KEPT_POINTS, CURRENT_POINTS)][step] * signs[:, None, :3],
            self.states[step] * signs[:, :19],
            self.motions[episode],
        )
        return inputs, self.actions[step] * signs[:, None]


def check_timing(episode: Episode, config: Config) -> None:
    if episode.step_sec != config.step_sec or episode.actions.shape[1] < config.horizon:
        raise SagaError(f"the policy needs episodes with {config.horizon} actions {config.step_sec} s apart")


def _centred(episode: Episode, anchor: Anchor, config: Config, rng: np.random.Generator) -> tuple[Tensor, ...]:
    """An episode's steps."""
    frame = PolicyFrame.at(episode.states)
    clouds = frame.points(focus(episode.clouds, anchor.keypoints.numpy(), rng))
    arrays = (
        frame.origin,
        frame.axes,
        clouds,
        frame.proprioception(),
        frame.encode(episode.actions[:, : config.horizon]),
    )
    return tuple(map(torch.from_numpy, arrays))
