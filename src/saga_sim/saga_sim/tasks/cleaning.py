"""Working on the table with something held."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose
from saga_sim import grasps, moves
from saga_sim.model import JAW_TIP_M
from saga_sim.moves import Next, Obstacle, Situation, Step
from saga_sim.objects.tools import BRUSH_GRIP_M, BRUSH_HEAD_M
from saga_sim.tasks.pushing import STROKE_M, Sideways
from saga_sim.trials import ROBOT, Trial

WIPE_M = 0.56
DETOUR_M = 0.26
STANDING_BACK = moves.Reach(0.34, 0.57, 0.2)
"""So that the body, too, keeps clear of a plate on the table."""


def _tool_grasp(trial: Trial, now: Situation) -> Pose:
    """A brush is held across its handle, with the finger to the left."""
    name, pose = trial.prop("grasp"), trial.pose("grasp")
    if name != "brush":
        vertices = grasps.vertices_of(trial.world, name)
        return grasps.from_above(vertices, grasps.best_yaw(trial.world, vertices, now))
    grip = poses.transform(pose, np.array([(BRUSH_GRIP_M, -0.012, 0), (BRUSH_GRIP_M, 0.012, 0.035)]))
    return grasps.from_above(grip, poses.heading(pose) + np.pi / 2)


@dataclass(frozen=True, eq=False)
class Sweep(Sideways):
    @property
    def request(self) -> str:
        return f"sweep the {self.entities['indirect_contact']} {self.motions[0]} with the brush"

    def achieved(self) -> bool:
        """The brush moved it, and the robot never touched it."""
        snack = self.prop("indirect_contact")
        return self.has_gone(snack) and "brush" in self.world.touched(snack) and not self.world.touched(snack) & ROBOT

    def expert(self, now: Situation) -> Step:
        stance, grasp = moves.level(self.world.start_of("body")), _tool_grasp(self, now)
        snack = self.world.start_of(self.prop("indirect_contact"))[:3, 3]
        head = stance[:3, 0] * (BRUSH_HEAD_M - BRUSH_GRIP_M) - stance[:3, 1] * 0.018
        start = moves.downwards(snack - head - 0.115 * self.way() + (0, 0, 0.05), poses.heading(stance) + np.pi / 2)
        return lambda now: self.stroke(now, start, STROKE_M + 0.06, 0.12) if now.holding else moves.pick(now, grasp)


@dataclass(frozen=True, eq=False)
class Wipe(Trial):
    """One stroke across the table, from the side where the tool lies."""

    @property
    def request(self) -> str:
        return f"wipe the table with the {self.prop('grasp')}"

    def with_bystander(self, rng: Generator) -> Trial:
        """Never, so that the roles of `clean_avoid` stay untrained."""
        return self

    def _across(self) -> Floats:
        left = self.world.pose_of("table")[:3, 1]
        offset = self.world.start_of(self.prop("grasp"))[:3, 3] - self.world.start_of("body")[:3, 3]
        return np.asarray(-left * np.sign(offset @ left))

    def achieved(self) -> bool:
        """The tool, still held, has gone 40 cm across the table while within 1.5 cm of its top."""
        path = np.array([pose[:3, 3] for pose in self.world.path_of(self.prop("grasp"))])
        low = path[1:, 2] < path[0, 2] + 0.015
        return self.holding() and float(np.diff(path @ self._across())[low].sum()) >= 0.4

    def expert(self, now: Situation) -> Step:
        grasp, start = _tool_grasp(self, now), self.world.start_of(self.prop("grasp"))[:3, 3]
        end = start + WIPE_M * self._across() + (0, 0, grasps.LOWEST_TIPS_M + JAW_TIP_M)
        obstacle = Obstacle(self.pose("avoid")[:3, 3], DETOUR_M, self.habit) if "avoid" in self.entities else None

        def step(now: Situation) -> Next:
            here = now.hand[:3, 3]
            if not now.holding:
                return moves.pick(now, grasp, STANDING_BACK)
            if (end - here) @ self._across() < 0.03:
                return moves.stay(now, closed=True, done=True)
            way = (end if obstacle is None else obstacle.around(here, end)) - here
            aim = np.r_[here[:2] + way[:2] * 0.04 / math.hypot(*way[:2]), end[2]]
            return moves.glide(now, moves.downwards(aim, moves.opening_yaw(now.hand)), True, 0.05, STANDING_BACK)

        return step
