"""Finds which roles, things and motion make a frozen policy act as in some demonstrations.

Heat is even over each thing, so a gradient cannot move it from one to another. This search gives tuning its start.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import trim_mean
from torch import Tensor

from saga_core.episodes import Episode
from saga_core.errors import SagaError
from saga_core.observations import in_workspace
from saga_core.subtasks import ROLES
from saga_grounding import prompts
from saga_grounding.grounder import Features, Grounder
from saga_grounding.heat import Candidates
from saga_policy import training
from saga_policy.anchors import Anchor
from saga_policy.centring import PolicyFrame
from saga_policy.network import Inputs, Network
from saga_policy.samples import check_timing
from saga_policy.skills import Skill

THINGS, STEPS = 10, 16
EVEN_POINTS, THING_POINTS, CURRENT_POINTS = 96, 48, 384
SCOUTS = 3
"""Episodes on which every skill is tried."""
FINALISTS = 3
ROLE_COST, AVOID_COST = 0.03, 0.07
"""A further role must lower the loss by this share, since any free choice lowers it a little. A needless `avoid` costs
more: the task would fail wherever that thing is absent."""


class Demonstration:
    """An episode's steps, and the things near the hand's path, over a thinned first cloud.

    Attributes:
        things: Nearest to the path first.
        points: (N, 3) the cloud that `things` are on.
    """

    def __init__(self, episode: Episode, grounder: Grounder, network: Network) -> None:
        config, rng = network.config, np.random.default_rng(0)
        check_timing(episode, config)
        steps = np.unique(np.linspace(0, len(episode.stamps) - 1, STEPS).round().astype(int))
        frame = PolicyFrame.at(episode.states[steps])
        clouds, actions = episode.clouds[steps, :CURRENT_POINTS], episode.actions[steps, : config.horizon]
        arrays = frame.origin, frame.axes, frame.points(clouds), frame.proprioception(), frame.encode(actions)
        self._steps = [torch.from_numpy(array).to(network.action_scale.device) for array in arrays]
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self._loss, self._noise = training.Loss(network), training.noise_for(config, self._steps[-1])

        snapshot = episode.first_snapshot()
        assert snapshot.state is not None
        self.features: Features = grounder.features(snapshot, episode.first.robot)
        cloud, regions = self.features.cloud.points, prompts.things(self.features)
        if not len(regions):
            raise SagaError("an episode's first images show no things; begin each with the work in view")
        members = self.features.points_of(regions)
        gaps = [
            torch.cdist(torch.from_numpy(cloud[inside]), torch.from_numpy(frame.origin)).min() for inside in members
        ]
        nearest = np.argsort(gaps, kind="stable")[:THINGS]
        near = in_workspace(cloud, snapshot.state) | members[nearest].any(axis=0)
        own = [rng.choice(np.flatnonzero(inside), THING_POINTS) for inside in members[nearest]]
        kept = np.concatenate([rng.choice(np.flatnonzero(near), EVEN_POINTS), *own])
        things = prompts.examine(self.features, regions[nearest].tolist(), prompts.shape_prior(self.features.regions))
        self.things = Candidates(things.regions, things.member[:, kept], things.features, things.prior)
        self.points = torch.from_numpy(cloud[kept])
        self._located = Anchor.locate(self.points, torch.from_numpy(self.things.member.T).float(), ROLES[:1] * len(own))

    def loss(self, anchor: Anchor, motion: Tensor) -> Tensor:
        """The policy's training loss on these steps, always with the same noise."""
        origin, axes, clouds, states, actions = self._steps
        anchor = Anchor(*(tensor.to(origin.device).expand(len(origin), *tensor.shape) for tensor in anchor))
        inputs = Inputs(
            anchor.seen_from(origin, axes), clouds, states, motion.to(origin.device).expand(len(origin), -1)
        )
        return self._loss.forward(inputs, actions, self._noise).cpu()

    def points_for(self, things: Sequence[int]) -> Tensor:
        """Indices of `points` that are about half on some things and half anywhere, as in the policy's first cloud."""
        own = [torch.arange(THING_POINTS) + EVEN_POINTS + thing * THING_POINTS for thing in things]
        return torch.cat([torch.arange(EVEN_POINTS), *own])

    @torch.no_grad()
    def cast(self, roles: Sequence[str], motion: Tensor) -> tuple[list[int], float]:
        """The thing for each role that explains the actions best, found one role at a time; and the loss."""
        count, losses = len(self.things.regions), dict[tuple[int, ...], float]()
        one_hot = torch.eye(len(ROLES))[[ROLES.index(role) for role in roles]]

        def loss_of(things: list[int]) -> float:
            # Only a tool may be both held and at work.
            apart = [thing for role, thing in zip(roles, things, strict=True) if role != "function"]
            if tuple(things) not in losses:
                points, heat, keypoints, spreads, outlines, _ = self._located
                kept = self.points_for(things)
                anchor = Anchor(
                    points[kept], heat[kept][:, things], keypoints[things], spreads[things], outlines[things], one_hot
                )
                losses[tuple(things)] = float(self.loss(anchor, motion))
            return losses[tuple(things)] * (1 if len(set(apart)) == len(apart) else 1.5)

        best, settled, turn = [min(index, count - 1) for index in range(len(roles))], 0, 0
        while settled < len(roles):
            index = turn % len(roles)
            moves = [[*best[:index], thing, *best[index + 1 :]] for thing in range(count)]
            swaps = [[best[index] if each == move[index] else each for each in best] for move in moves]
            swaps = [[*swap[:index], move[index], *swap[index + 1 :]] for swap, move in zip(swaps, moves, strict=True)]
            better = min([best, *moves, *swaps], key=loss_of)
            best, settled, turn = better, settled + 1 if better == best else 1, turn + 1
        return best, loss_of(best)


@dataclass(frozen=True)
class Explanation:
    """`things` has a row for each demonstration: the index of its thing for each of the skill's roles."""

    skill: Skill
    things: list[list[int]]
    loss: float

    @property
    def cost(self) -> float:
        return self.loss * (1 + ROLE_COST * len(self.skill.roles) + AVOID_COST * ("avoid" in self.skill.roles))


def explain(demonstrations: Sequence[Demonstration], skills: Collection[Skill], grounder: Grounder) -> Explanation:
    """Tries each trained skill, and the best of them with something to avoid as well."""
    motions: Mapping[str | None, Tensor] = {
        skill.motion: torch.from_numpy(grounder.motion(skill.motion or "")) for skill in skills
    }

    def best(count: int, tried: Collection[Skill], shown: Sequence[Demonstration]) -> list[Explanation]:
        explanations = []
        for skill in sorted(tried, key=str):
            things, losses = zip(*(each.cast(skill.roles, motions[skill.motion]) for each in shown), strict=True)
            typical = np.exp(trim_mean(np.log(losses), 0.2))  # One odd demonstration does not decide.
            explanations.append(Explanation(skill, list(things), float(typical)))
        return sorted(explanations, key=lambda explanation: explanation.cost)[:count]

    plain = {Skill(tuple(skill.core.split("+")), skill.motion) for skill in skills if skill.motion is not None}
    finalists = [explanation.skill for explanation in best(FINALISTS, plain, demonstrations[:SCOUTS])]
    if any("avoid" in skill.roles for skill in skills):
        finalists += [Skill(tuple(r for r in ROLES if r in (*s.roles, "avoid")), s.motion) for s in finalists]
    return best(1, finalists, demonstrations)[0]
