"""Fills a folder with training episodes, scene by scene."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.episodes import SUFFIX, Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_grounding.grounder import Features, Grounder
from saga_policy import heat_cache
from saga_policy.checkpoints import Checkpoint
from saga_policy.policy import Policy
from saga_policy.samples import MAX_DRIFT_M
from saga_sim.disturbances import Disturbance, EmptyGrasp, Tremor
from saga_sim.shapes import extent
from saga_sim.tasks import TASKS
from saga_sim.trials import Trial
from saga_spot import kinematics
from saga_workflows import closed_loop
from saga_workflows.demonstrations import Driver, demonstrate
from saga_workflows.workers import Workers
from saga_workflows.workers import grounder as shared_grounder

Grounded = tuple[Episode, GroundedScene]


def collect(
    scenes: Sequence[tuple[str, int]],
    folder: Path,
    workers: Workers,
    driver: Checkpoint | None = None,
    language: float = 0.0,
    encoder: str | None = None,
) -> int:
    """Demonstrate all that some tasks' seeds offer, but for those done before. Returns how many episodes they hold."""

    def record(scene: tuple[str, int]) -> tuple[list[Grounded], str]:
        collector = Collector(shared_grounder(encoder), Policy.of(driver) if driver else None, language)
        return list(collector.episodes(*scene)), collector.grounder.identity

    homes = {(task, seed): folder / task / f"{seed:06d}" for task, seed in scenes}
    for scene, (grounded, identity) in workers.map(record, [key for key in homes if not homes[key].exists()], "scenes"):
        unfinished = homes[scene].with_name(f".{homes[scene].name}")
        unfinished.mkdir(parents=True, exist_ok=True)
        for index, (episode, heat) in enumerate(grounded):
            path = unfinished / f"{index:02d}{SUFFIX}"
            episode.save(path)
            heat_cache.store(path, episode, heat, identity)
        unfinished.rename(homes[scene])
    return sum(len(list(home.glob(f"*{SUFFIX}"))) for home in homes.values())


@dataclass(frozen=True)
class Collector:
    """Grounds each scene once, for all of its episodes.

    Attributes:
        policy: Drives instead of the expert, so that the episodes teach it to mend its own mistakes.
        language: The share of scenes whose roles are given in words. The rest are clicked, which needs no encoder.
    """

    grounder: Grounder
    policy: Policy | None = None
    language: float = 0.0

    def episodes(self, task: str, seed: int) -> Iterator[Grounded]:
        first, rng = TASKS[task].trial(seed, training=True), np.random.default_rng(seed)
        world, in_words = first.world, rng.random() < self.language
        if first.following:
            with suppress(SagaError):  # The gate may stop the look that follows a learner's stage.
                for stage in closed_loop.stages(first):
                    yield from self._episode(stage, self._view(stage), in_words, rng)
                    world.hold(closed_loop.SETTLE_SEC)
                    if not stage.succeeded():
                        break
            return
        variants, view = first.variants(), None
        for trial in itertools.islice(itertools.cycle(variants), max(2, len(variants))):
            world.reset(int(rng.integers(2**32)))
            closed_loop.look(world, trial.words())
            world.mark()
            view = view or self._view(trial)
            yield from self._episode(trial, view, in_words, rng)

    def _view(self, trial: Trial) -> tuple[PackedSnapshot, Features]:
        snapshot, robot = trial.world.snapshot(), kinematics.arm_capsules(trial.world.state())
        return PackedSnapshot.pack(snapshot, robot), self.grounder.features(snapshot, robot)

    def _episode(
        self, trial: Trial, view: tuple[PackedSnapshot, Features], in_words: bool, rng: Generator
    ) -> Iterator[Grounded]:
        """None where the heat is on another thing than the expert would act on."""
        if "grasp" in trial.entities and rng.random() < 0.4:
            trial = trial.with_bystander(rng)
        try:
            clicked = replace(trial, entities={**trial.entities, **trial.wholes}) if rng.random() < 0.35 else trial
            roles = (trial.words() if in_words else clicked.clicks(rng)).roles
        except SagaError:
            return
        subtask = Subtask(roles, str(rng.choice(trial.motions)) if rng.random() < 0.5 else trial.motions[0])
        scene = self.grounder.ground(view[1], subtask)
        if all(_is_on_its_prop(scene, trial, role) for role in roles):
            disturbances: list[Disturbance] = [Tremor(rng)] if self.policy is None and rng.random() < 0.7 else []
            if "grasp" in roles and rng.random() < 0.25:
                disturbances.append(EmptyGrasp(rng.uniform(0.06, 0.15)))
            driver, worn = self._driver(scene, rng), rng.random() < 0.15
            yield demonstrate(trial, view[0], subtask, rng, driver, disturbances, worn), scene

    def _driver(self, scene: GroundedScene, rng: Generator) -> Driver | None:
        if self.policy is None:
            return None
        bearing, slip = rng.uniform(0, math.tau), max(rng.uniform(-1, 1), 0) * MAX_DRIFT_M
        slipped = replace(scene, points=scene.points + slip * np.array([math.cos(bearing), math.sin(bearing), 0]))
        return self.policy.begin(slipped, "", int(rng.integers(2**32))).respond


def _is_on_its_prop(scene: GroundedScene, trial: Trial, role: str) -> bool:
    """A container's heat may take in what it stands on, as it does in use."""
    hot, margin = scene.points_of(role), np.array([0.1, 0.1, 0.2]) if role == "place" else 0.04
    inside = np.zeros(len(hot), bool)
    for name in {trial.prop(role), trial.wholes.get(role, trial.prop(role))}:
        low, high = extent([replace(part, solid=True) for part in trial.world.layout.prop(name).parts])
        points = poses.transform(poses.invert(trial.world.pose_of(name)), hot)
        inside |= ((points > low - margin) & (points < high + margin)).all(axis=1)
    return bool(inside.sum() > 0.6 * len(hot))
