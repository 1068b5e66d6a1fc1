from dataclasses import replace

import numpy as np
import pytest
import torch

from saga_core.chunks import HAND
from saga_core.episodes import Episode
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask
from saga_policy import training
from saga_policy.anchors import thinned
from saga_policy.checkpoints import Checkpoint
from saga_policy.network import Config
from saga_policy.policy import Policy
from saga_policy.samples import Samples

TINY = Config(motion_size=2, point_width=8, stream_width=8, width=48, blocks=1)


def sweep(scene, observation, motion, sideways_m):
    """An episode of one step, in which the hand moves sideways."""
    actions = np.tile(np.r_[observation.state[:18], 0, 0, 0], (1, 8, 1))
    actions[..., HAND.start + 1] += sideways_m
    steps = np.zeros(1), observation.state[None], observation.cloud[None], actions
    scene = replace(thinned(scene, np.random.default_rng(0)), motion=np.float32(motion))
    return Episode(None, Subtask({"grasp": "ball"}), "robot", 0.2, *steps), scene


def test_the_motion_phrase_alone_can_decide_the_way(scene, observation, tmp_path):
    demonstrations = [sweep(scene, observation, (1, 0), 0.1), sweep(scene, observation, (0, 1), -0.1)]
    samples = Samples.gather(demonstrations, TINY)
    network = training.untrained(TINY, samples, seed=0)
    training.train(network, samples, training.Recipe(400, 8, 0.02), tmp_path / "state")
    policy = Policy(Checkpoint(network, scene.encoder, samples.skills, samples.simulated), torch.device("cpu"))
    sideways = [policy.begin(each, "").respond(observation).vectors[0, HAND][1] for _, each in demonstrations]
    assert sideways == pytest.approx([0.1, -0.1], abs=0.03)
    assert not policy.simulation_only


def test_an_interrupted_run_resumes_to_the_same_weights(scene, observation, tmp_path, monkeypatch):
    samples, recipe = Samples.gather([sweep(scene, observation, (), 0.1)], TINY), training.Recipe(steps=7, batch_size=4)
    monkeypatch.setattr(training, "SAVE_EVERY", 4)
    whole, resumed = (training.untrained(TINY, samples, seed) for seed in (0, 1))
    training.train(whole, samples, recipe, tmp_path / "state")  # Leaves the state of step 4, as a kill would.
    training.train(resumed, samples, recipe, tmp_path / "state")
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))
    with pytest.raises(SagaError, match="other data or settings"):
        training.train(resumed, samples, replace(recipe, steps=9), tmp_path / "state")
