"""Moving things with the hand itself. Left and right are the robot's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_sim import moves
from saga_sim.model import JAW_PAD_M, JAW_TIP_M
from saga_sim.moves import Next, Situation, Step
from saga_sim.trials import Trial

STROKE_M = 0.15
PRESS_M = 0.025
"""The expert presses on a shut drawer as it says `done`, since a learner cannot see the last centimetres."""


@dataclass(frozen=True, eq=False)
class Sideways(Trial):
    """A task that moves a prop on the table to the robot's left (`direction` 1) or right (-1)."""

    direction: int

    @property
    def motions(self) -> Sequence[str]:
        to, away = ("left", "right")[:: self.direction]
        return f"to the {to}", to, f"{to}wards", f"from {away} to {to}", f"{away} to {to}"

    def variants(self) -> list[Trial]:
        return [self] if self.following else [self, replace(self, direction=-self.direction)]

    def way(self) -> Floats:
        return self.direction * moves.level(self.world.start_of("body"))[:3, 1]

    def has_gone(self, name: str) -> bool:
        """At least 10 cm the asked way, more so than any other way, and still on the table."""
        travel = self.world.pose_of(name)[:3, 3] - self.world.start_of(name)[:3, 3]
        along = float(travel @ self.way())
        return along >= 0.1 and along > np.linalg.norm(travel) / math.sqrt(2) and "table" in self.world.touching(name)

    def stroke(self, now: Situation, start: poses.Pose, length: float, clearance: float) -> Next:
        """With the gripper closed: down at `start`, then along the table."""
        offset = now.hand[:3, 3] - start[:3, 3]
        along = float(offset @ self.way())
        astray = float(np.linalg.norm(offset - along * self.way()))
        if not -0.025 < along < length + 0.06 or astray > 0.02 + 0.5 * min(max(along, 0), 0.05):
            misaligned = max(poses.angle(now.hand, start) - 0.15, 0) * 0.05
            return moves.funnel(now, start, clearance, closed=True, misaligned=misaligned)
        if along > length - 0.015:
            return moves.stay(now, closed=True, done=True)
        return moves.glide(now, poses.from_parts(self.way() * min(along + 0.04, length)) @ start, True, 0.035)


@dataclass(frozen=True, eq=False)
class Push(Sideways):
    @property
    def request(self) -> str:
        return f"push the {self.entities['direct_contact']} {self.motions[0]}"

    def achieved(self) -> bool:
        return self.has_gone(self.prop("direct_contact")) and self.pose("direct_contact")[2, 2] > 0.9

    def expert(self, now: Situation) -> Step:
        stance, radius = moves.level(self.world.start_of("body")), max(self.size("direct_contact")[:2]) / 2
        position = self.world.start_of(self.prop("direct_contact"))[:3, 3] - self.way() * (radius + 0.075)
        position += JAW_PAD_M * stance[:3, 0] + (0, 0, 0.03 + JAW_TIP_M)
        start = moves.downwards(position, poses.heading(stance))
        return lambda now: self.stroke(now, start, STROKE_M + 0.06, 0.17)


@dataclass(frozen=True, eq=False)
class CloseDrawer(Trial):
    @property
    def request(self) -> str:
        return "close the drawer"

    @property
    def motions(self) -> Sequence[str]:
        return "close", "shut", "push shut"

    @property
    def wholes(self) -> Mapping[str, str]:
        return {"direct_contact": "cabinet"}

    def gap(self) -> float:
        return -float((poses.invert(self.world.pose_of("cabinet")) @ self.pose("direct_contact"))[0, 3])

    def achieved(self) -> bool:
        return self.gap() < 0.02

    def expert(self, now: Situation) -> Step:
        """Anywhere near the middle of the drawer's front will do."""
        drawer, is_shut = self.pose("direct_contact"), self.gap() < 0.006
        slack = np.array([0, self.size("direct_contact")[1] / 2 - 0.1, 0.02])
        middle, pressing_from = drawer @ poses.from_parts((-0.03, 0, 0.045)), now.hand

        def step(now: Situation) -> Next:
            offset = poses.transform(poses.invert(middle), now.hand[:3, 3])
            touching = middle @ poses.from_euler(0.8 * np.clip(offset, -slack, slack), pitch=0.4)
            shut = poses.from_parts((self.gap() + 0.02) * drawer[:3, 0]) @ touching
            if is_shut or offset[0] > self.gap() + 0.012:
                return moves.press(now, poses.from_parts(PRESS_M * drawer[:3, 0]) @ pressing_from)
            if (np.abs(offset) < slack + 0.035)[1:].all():
                return moves.glide(now, shut, False, 0.035, moves.Reach(0.45, 0.74, 0.12))
            return moves.funnel(now, touching, 0.06, False, reach=moves.Reach(0.56, 0.66, 0.08), back=-drawer[:3, 0])

        return step
