"""Learns one of the simulator's tasks from a few of its expert's demonstrations."""

import numpy as np

from saga_core.episodes import Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_policy.checkpoints import Checkpoint
from saga_policy.policy import Policy
from saga_policy.tuning import Tuning, tune
from saga_sim.tasks import TASKS
from saga_spot import kinematics
from saga_workflows import closed_loop
from saga_workflows.demonstrations import demonstrate
from saga_workflows.workers import grounder

DEMONSTRATIONS = 10


def tuned(checkpoint: Checkpoint, encoder: str, task: str) -> Tuning:
    """The demonstrations are in training scenes, and tuning ignores the words that they carry."""
    return tune(
        [_demonstration(task, seed) for seed in range(DEMONSTRATIONS)], Policy.of(checkpoint), grounder(encoder)
    )


def _demonstration(task: str, seed: int) -> Episode:
    trial = next(closed_loop.stages(TASKS[task].trial(seed, training=True)))
    if trial.following:
        raise SagaError(f"{task} is several subtasks, and demonstrations teach one; name a single task")
    first = PackedSnapshot.pack(trial.world.snapshot(), kinematics.arm_capsules(trial.world.state()))
    return demonstrate(trial, first, trial.words(), np.random.default_rng(seed))
