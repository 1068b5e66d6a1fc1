"""Closed-loop success in the simulator. The policy drives from rendered pixels and robot state; truth only judges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saga_core.chunks import Chunk
from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_executive.machine import Phase, Task
from saga_executive.parser import parse
from saga_grounding.grounder import Features, Grounder
from saga_policy.policy import Policy
from saga_sim.disturbances import EmptyGrasp
from saga_sim.tasks import TASKS, Trial
from saga_spot import kinematics
from saga_workflows import closed_loop
from saga_workflows.scores import Result

SETTLE_SEC = 1.0
"""From the policy's `done` to the verdict, with the robot still."""


@dataclass(frozen=True)
class Condition:
    """How a trial is asked for, and what goes wrong in it.

    Attributes:
        prompt: "language" or "point".
        drift_m: How far odometry slips after grounding, level and in a random direction.
        empty_grasp: Whether the first grasp is made to shut on air.
        swap: Whether the `grasp` role goes to a distractor instead.
    """

    prompt: str = "language"
    drift_m: float = 0.0
    empty_grasp: bool = False
    swap: bool = False


@dataclass(frozen=True)
class Evaluator:
    grounder: Grounder
    policy: Policy

    def run(self, task: str, seed: int, conditions: Sequence[Condition]) -> Iterator[Result]:
        """One result for each condition. They start from the same scene, so the encoder runs once."""
        trial = TASKS[task].trial(seed)
        world = trial.world
        closed_loop.look(world)
        features = self.grounder.features(world.snapshot(), kinematics.arm_capsules(world.state()))
        for condition in conditions:
            world.reset(seed)
            closed_loop.look(world)
            asked, began = trial.with_target(trial.distractors[0]) if condition.swap else trial, world.time
            try:
                self._carry_out(asked, features, condition, seed)
                failure = ""
            except SagaError as error:
                failure = str(error)
            seconds = world.time - began
            world.hold(SETTLE_SEC)
            if not failure and not asked.succeeded():
                failure = "said done, but the task is not"
            yield Result(seed, asked.instruction, failure, seconds)

    def _carry_out(self, trial: Trial, features: Features, condition: Condition, seed: int) -> None:
        world, rng = trial.world, np.random.default_rng(seed)
        subtasks = parse(trial.instruction) if condition.prompt == "language" else [trial.clicks(rng)]
        task = Task("eval", subtasks, world.time, phases=[Phase.GROUNDING, Phase.ACTING])
        scene = self.grounder.ground(features, task.subtask)
        task.grounded(scene, world.time)
        if task.error is None:
            bearing = rng.uniform(0, math.tau)
            world.drift(condition.drift_m * np.array([math.cos(bearing), math.sin(bearing), 0]))
            rollout, spoil = self.policy.begin(scene, task.acting_id, seed), EmptyGrasp()

            def source(snapshot: Snapshot) -> Chunk:
                chunk = rollout.act(snapshot)
                return spoil(chunk, world.state()) if condition.empty_grasp else chunk

            closed_loop.act(task, world, source)
        if task.error is not None:
            raise task.error
