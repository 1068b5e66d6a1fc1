"""Records one episode in the simulator. The expert labels every step, whoever drives."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.chunks import HAND, STEP_SEC, Chunk
from saga_core.episodes import SIMULATION, Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.observations import Observation, observe
from saga_core.subtasks import Subtask
from saga_sim.disturbances import Disturbance, worn_cameras
from saga_sim.gated import GatedRobot
from saga_sim.trials import Trial

MAX_STEPS = 80
STALLED_STEPS, STALLED_M, HELPING_STEPS = 8, 0.025, 3
"""The expert helps a learner on that has stalled, since steps that are all alike would flood the data."""
DEPTH_SCALE = 0.25
"""A cloud is drawn from random pixels, so small images give the same clouds sooner."""

Driver = Callable[[Observation], Chunk]


def demonstrate(
    trial: Trial,
    first: PackedSnapshot,
    subtask: Subtask,
    rng: Generator,
    driver: Driver | None = None,
    disturbances: Sequence[Disturbance] = (),
    worn: bool = False,
) -> Episode:
    """Until whoever drives has said `done` four times, or the target is lost, or the gate stops the robot."""
    world, robot = trial.world, GatedRobot(trial.world)
    observations: list[Observation] = []
    labels: list[Chunk] = []
    done = helping = 0
    with suppress(SagaError):
        while len(labels) < MAX_STEPS and done < 4 and not _is_lost(trial):
            snapshot = world.snapshot(color=False, scale=DEPTH_SCALE)
            observations.append(observe(worn_cameras(snapshot, rng) if worn else snapshot, rng))
            labels.append(trial.plan())
            helping = HELPING_STEPS if _has_stalled(observations) else max(helping - 1, 0)
            chunk = labels[-1] if driver is None or helping else driver(observations[-1])
            done += chunk.done
            for disturb in disturbances:
                chunk = disturb(chunk, world.state())
            robot.tick()  # A chunk arrives one tick after its observation.
            robot.accept(chunk)
            robot.tick()
    stamps = np.array([each.stamp for each in observations])
    states = np.array([each.state for each in observations])
    clouds = np.array([each.cloud for each in observations])
    actions = np.array([label.vectors for label in labels], np.float32)
    return Episode(first, subtask, SIMULATION, STEP_SEC, stamps, states, clouds, actions)


def _has_stalled(observations: Sequence[Observation]) -> bool:
    places = [each.state[HAND][:3] for each in observations[-STALLED_STEPS:]]
    return len(places) == STALLED_STEPS and float(np.linalg.norm(np.ptp(places, axis=0))) < STALLED_M


def _is_lost(trial: Trial) -> bool:
    """Whether the thing to grasp lies loose where its heat no longer shows it."""
    if "grasp" not in trial.entities:
        return False
    world, name = trial.world, trial.prop("grasp")
    touching = world.touching(name)
    loose = bool(touching) and not touching & {"arm_wr1", "finger", "basket"}
    in_basket = "place" in trial.entities and poses.distance(trial.pose("grasp"), trial.pose("place")) < 0.15
    return loose and not in_basket and poses.distance(world.start_of(name), world.pose_of(name)) > 0.06
