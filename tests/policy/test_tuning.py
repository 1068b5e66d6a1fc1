from dataclasses import replace

import numpy as np
import pytest

from saga_core.episodes import PackedSnapshot
from saga_core.errors import SagaError
from saga_core.subtasks import Embedding, Subtask
from saga_core.tuned import load_tuned, save_tuned
from saga_grounding.grounder import Grounder
from saga_policy.policy import Policy
from saga_policy.tuning import tune
from saga_sim.tasks import TASKS
from saga_spot import kinematics
from saga_workflows import closed_loop
from saga_workflows.demonstrations import demonstrate


def looked_at(seed):
    trial = TASKS["push_basket"].trial(seed, training=True)
    closed_loop.look(trial.world, trial.words())
    trial.world.mark()
    return replace(trial, direction=-1), trial.world.snapshot(), kinematics.arm_capsules(trial.world.state())


def test_roles_things_and_motion_are_learnt_without_labels():
    episodes = []
    for seed in (10_000, 10_001):
        trial, snapshot, robot = looked_at(seed)
        wrong = Subtask({"step_on": "nothing"})
        episodes.append(demonstrate(trial, PackedSnapshot.pack(snapshot, robot), wrong, np.random.default_rng(0)))
    grounder = Grounder()
    tuning = tune(episodes, Policy.load(), grounder)
    assert list(tuning.subtask.roles) == ["direct_contact"]
    assert tuning.start.motion in trial.motions

    trial, snapshot, robot = looked_at(10_002)
    match = grounder.ground(grounder.features(snapshot, robot), tuning.subtask).matches["direct_contact"]
    assert match.found
    assert match.point == pytest.approx(trial.world.pose_of("basket")[:3, 3], abs=0.15)


def test_a_tuned_task_survives_its_file(tmp_path):
    subtask = Subtask({"grasp": Embedding("mug", "a/b", (0.5, -0.25))}, Embedding("left", "a/b", (0.0, 1.0)))
    save_tuned(tmp_path / "task", subtask)
    assert load_tuned(tmp_path / "task") == subtask == Subtask.from_dict(subtask.to_dict())
    (tmp_path / "task").write_text("grasp: mug")
    with pytest.raises(SagaError, match="not a readable tuned task"):
        load_tuned(tmp_path / "task")
