"""Records one episode in the simulator. The expert labels every step, whoever drives."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.chunks import STEP_SEC, Chunk
from saga_core.episodes import SIMULATION, Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.observations import Observation, observe
from saga_core.subtasks import Subtask
from saga_sim.disturbances import Disturbance
from saga_sim.gated import GatedRobot
from saga_sim.trials import Trial

MAX_STEPS = 80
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
) -> Episode:
    """Until whoever drives has said `done` four times, or the target is lost, or the gate stops the robot."""
    world, robot = trial.world, GatedRobot(trial.world)
    observations: list[Observation] = []
    labels: list[Chunk] = []
    done = 0
    with suppress(SagaError):
        while len(labels) < MAX_STEPS and done < 4 and not _is_lost(trial):
            observations.append(observe(world.snapshot(color=False, scale=DEPTH_SCALE), rng))
            labels.append(trial.plan())
            chunk = labels[-1] if driver is None else driver(observations[-1])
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


def _is_lost(trial: Trial) -> bool:
    """Whether the thing to grasp lies loose where its heat no longer shows it."""
    if "grasp" not in trial.entities:
        return False
    world, name = trial.world, trial.prop("grasp")
    touching = world.touching(name)
    loose = bool(touching) and not touching & {"arm_wr1", "finger", "basket"}
    in_basket = "place" in trial.entities and poses.distance(trial.pose("grasp"), trial.pose("place")) < 0.15
    return loose and not in_basket and poses.distance(world.start_of(name), world.pose_of(name)) > 0.06
