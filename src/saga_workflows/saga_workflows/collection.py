"""Records episodes in the simulator. The expert labels every step, whoever drives."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.chunks import STEP_SEC, Chunk
from saga_core.episodes import SIMULATION, SUFFIX, Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.observations import Observation, observe
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_grounding.grounder import Grounder
from saga_policy import heat_cache
from saga_policy.policy import Policy
from saga_policy.samples import MAX_DRIFT_M
from saga_sim import expert
from saga_sim.disturbances import EmptyGrasp, Tremor
from saga_sim.gated import GatedRobot
from saga_sim.tasks import Task, Trial
from saga_spot import kinematics
from saga_workflows.closed_loop import look

MAX_STEPS = 70
DEPTH_SCALE = 0.25
"""A cloud is drawn from random pixels, so small images give the same clouds sooner."""


@dataclass(frozen=True)
class Collector:
    """With a `policy`, that drives instead of the expert, and the episodes teach it to mend its own mistakes."""

    task: Task
    grounder: Grounder
    folder: Path
    policy: Policy | None = None
    repeats: int = 1

    def scene(self, seed: int) -> int:
        """Demonstrate each object of one training scene `repeats` times. Returns the number of episodes.

        The encoder runs once for all of them. A scene that was finished earlier is left as it is.
        """
        folder, unfinished = self.folder / f"{seed:06d}", self.folder / f".{seed:06d}"
        if not folder.exists():
            unfinished.mkdir(parents=True, exist_ok=True)
            for index, (episode, scene) in enumerate(self._episodes(seed)):
                path = unfinished / f"{index:02d}{SUFFIX}"
                episode.save(path)
                heat_cache.store(path, episode, scene, self.grounder.identity)
            unfinished.rename(folder)
        return len(list(folder.glob(f"*{SUFFIX}")))

    def _episodes(self, seed: int) -> Iterator[tuple[Episode, GroundedScene]]:
        first, rng = self.task.trial(seed, training=True), np.random.default_rng(seed)
        world = first.world
        look(world)
        snapshot = world.snapshot()
        packed = PackedSnapshot.pack(snapshot, kinematics.arm_capsules(world.state()))
        features = self.grounder.features(snapshot, packed.robot)
        for target in (first.entities["grasp"], *first.distractors) * self.repeats:
            trial = first.with_target(target)
            world.reset(int(rng.integers(2**32)))
            look(world)
            subtask = Subtask(trial.entities) if rng.random() < 0.5 else trial.clicks(rng)
            scene = self.grounder.ground(features, subtask)
            if not _is_right(scene, trial):  # The expert would act on another thing than the heat shows.
                continue
            observations, labels = _demonstrate(trial, self._driver(scene, rng), rng)
            steps = ([getattr(each, name) for each in observations] for name in ("stamp", "state", "cloud"))
            actions = np.array([label.vectors for label in labels], np.float32)
            yield Episode(packed, subtask, SIMULATION, STEP_SEC, *map(np.array, steps), actions), scene

    def _driver(self, scene: GroundedScene, rng: Generator) -> Callable[[Observation], Chunk] | None:
        if self.policy is None:
            return None
        bearing, slip = rng.uniform(0, math.tau), max(rng.uniform(-0.3, 1), 0) * MAX_DRIFT_M
        slipped = replace(scene, points=scene.points + slip * np.array([math.cos(bearing), math.sin(bearing), 0]))
        return self.policy.begin(slipped, "", int(rng.integers(2**32))).respond


def _is_right(scene: GroundedScene, trial: Trial) -> bool:
    world = trial.world
    return all(
        math.dist(scene.matches[role].point[:2], world.pose_of(name)[:2, 3])
        < world.layout.prop(name).size[0] / 2 + 0.02
        for role, name in trial.entities.items()
    )


def _demonstrate(
    trial: Trial, driver: Callable[[Observation], Chunk] | None, rng: Generator
) -> tuple[list[Observation], list[Chunk]]:
    """Until the expert has said `done` three times, or the target is lost, or the gate stops the robot."""
    world, robot, target = trial.world, GatedRobot(trial.world), trial.entities["grasp"]
    disturbances: list[EmptyGrasp | Tremor] = [Tremor(rng)] if driver is None and rng.random() < 0.7 else []
    if rng.random() < 0.3:
        disturbances.append(EmptyGrasp(rng.uniform(0.06, 0.15)))
    observations, labels, start = [], [], world.pose_of(target)
    with suppress(SagaError):
        while len(labels) < MAX_STEPS and sum(label.done for label in labels) < 3:
            strayed = poses.distance(start, world.pose_of(target)) > 0.06
            if strayed and world.touching(target) & {"table", "world"}:  # Heat no longer shows where it is.
                break
            observations.append(observe(world.snapshot(color=False, scale=DEPTH_SCALE), rng))
            labels.append(expert.plan(trial))
            chunk = labels[-1] if driver is None else driver(observations[-1])
            for disturb in disturbances:
                chunk = disturb(chunk, world.state())
            robot.tick()  # A chunk arrives one tick after its observation.
            robot.accept(chunk)
            robot.tick()
    return observations, labels
