"""Closed-loop success in the simulator. The policy drives from rendered pixels and robot state; truth only judges."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from saga_core.chunks import Chunk
from saga_core.errors import SagaError
from saga_core.follower import TICK_SEC
from saga_core.robot import Snapshot
from saga_core.subtasks import Subtask
from saga_executive.machine import Phase, Task
from saga_executive.parser import parse
from saga_grounding.grounder import Grounder
from saga_policy.checkpoints import Checkpoint
from saga_policy.policy import Policy
from saga_sim.disturbances import EmptyGrasp, shove, worn_cameras
from saga_sim.tasks import TASKS
from saga_sim.tasks.placing import PickAndPlace
from saga_sim.trials import Trial
from saga_spot import kinematics
from saga_workflows import closed_loop
from saga_workflows.scores import Result, Score
from saga_workflows.workers import Workers
from saga_workflows.workers import grounder as shared_grounder

REAL_LATENCY_SEC = 0.3


@dataclass(frozen=True)
class Condition:
    """How a trial is asked for, and what goes wrong in it.

    Attributes:
        prompt: "language", "point", or a subtask to use in every scene.
        drift_m: How far odometry slips after grounding, level and in a random direction.
        moved_m: How far the thing to grasp is slid after grounding.
        empty_grasp: Whether the first grasp is made to shut on air.
        swap: Whether the `grasp` role goes to a distractor instead.
        real_robot: Whether body cameras are grey with sparse depth, and chunks 300 ms late.
    """

    prompt: str | Subtask = "language"
    drift_m: float = 0.0
    moved_m: float = 0.0
    empty_grasp: bool = False
    swap: bool = False
    real_robot: bool = False


def evaluate(
    checkpoint: Checkpoint, encoder: str, conditions: Mapping[str, Condition], seeds: Sequence[int], workers: Workers
) -> dict[str, Score]:
    """By task, each under its own condition."""

    def run(job: tuple[str, int]) -> Result:
        return Evaluator(shared_grounder(encoder), Policy.of(checkpoint), conditions[job[0]]).run(*job)

    results = dict(workers.map(run, [(task, seed) for task in conditions for seed in seeds], "episodes"))
    return {task: Score([results[task, seed] for seed in seeds]) for task in conditions}


@dataclass(frozen=True)
class Evaluator:
    grounder: Grounder
    policy: Policy
    condition: Condition

    def run(self, task: str, seed: int) -> Result:
        """A scenario succeeds only if each of its stages does."""
        trial, rng = TASKS[task].trial(seed), np.random.default_rng(seed)
        if self.condition.swap and isinstance(trial, PickAndPlace):
            trial = trial.with_target(trial.distractors[0])
        world, stage, failure = trial.world, trial, ""
        try:
            for stage in closed_loop.stages(trial):
                self._carry_out(stage, rng)
                world.hold(closed_loop.SETTLE_SEC)
                if not stage.succeeded():
                    raise SagaError("said done, but the task is not")
        except SagaError as error:
            failure = str(error)
        return Result(seed, stage.instruction, failure, world.time)

    def _carry_out(self, trial: Trial, rng: Generator) -> None:
        world, condition, spoil = trial.world, self.condition, EmptyGrasp()
        task = Task("eval", self._subtasks(trial, rng), world.time)

        def sense(snapshot: Snapshot) -> Snapshot:
            return worn_cameras(snapshot, rng) if condition.real_robot else snapshot

        def source(snapshot: Snapshot) -> Chunk:
            chunk = rollout.act(snapshot)
            return spoil(chunk, world.state()) if condition.empty_grasp and "grasp" in trial.entities else chunk

        while task.phase is not Phase.FINISHED:
            if task.phase is Phase.LOOKING:
                closed_loop.serve_looking(task, world)
            elif task.phase is Phase.GROUNDING:
                self.policy.require_trained_for(task.subtask)
                features = self.grounder.features(sense(world.snapshot()), kinematics.arm_capsules(world.state()))
                scene = self.grounder.ground(features, task.subtask)
                if not task.retry:
                    self._disturb(trial, rng)
                task.grounded(scene, world.time, partial(self.grounder.remember, features, task.subtask))
            else:
                rollout = self.policy.begin(scene, task.acting_id, int(rng.integers(2**32)))
                closed_loop.act(task, world, source, REAL_LATENCY_SEC if condition.real_robot else TICK_SEC, sense)
        if task.error is not None:
            raise task.error

    def _disturb(self, trial: Trial, rng: Generator) -> None:
        bearing = rng.uniform(0, math.tau)
        trial.world.drift(self.condition.drift_m * np.array([math.cos(bearing), math.sin(bearing), 0]))
        if self.condition.moved_m and "grasp" in trial.entities:
            shove(trial.world, trial.prop("grasp"), self.condition.moved_m, rng)

    def _subtasks(self, trial: Trial, rng: Generator) -> list[Subtask]:
        prompt = self.condition.prompt
        if isinstance(prompt, Subtask):
            return [prompt]
        return parse(trial.instruction) if prompt == "language" else [trial.clicks(rng)]
