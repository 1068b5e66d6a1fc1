from dataclasses import replace

import numpy as np
import pytest
import torch

from saga_core import poses
from saga_core.chunks import HAND
from saga_core.errors import Code, SagaError
from saga_core.observations import Observation
from saga_core.subtasks import Subtask
from saga_policy import SHIPPED
from saga_policy.anchors import Anchor, thinned
from saga_policy.centring import PolicyFrame
from saga_policy.checkpoints import FORMAT
from saga_policy.policy import Policy


@pytest.fixture(scope="module")
def policy():
    return Policy.load(device="cpu")


def moved(vectors, shift):
    return poses.to_vector(shift @ poses.from_vector(vectors[..., :18].reshape(-1, 9))).reshape(vectors[..., :18].shape)


@pytest.mark.parametrize("seed", range(10))
def test_decoding_undoes_encoding(seed):
    rng = np.random.default_rng(seed)
    state = np.r_[moved(rng.normal(size=18), np.eye(4)), 0.5]
    actions = np.c_[moved(rng.normal(size=(8, 18)), np.eye(4)), rng.integers(2, size=(8, 3))]
    frame = PolicyFrame.at(state)
    assert np.allclose(frame.decode(frame.encode(actions)), actions, atol=1e-5)
    assert np.allclose(frame.points(state[None, 9:12]), 0, atol=1e-6)


def test_a_small_target_keeps_its_points_and_keypoints_find_the_middles(scene):
    scene = thinned(scene, np.random.default_rng(0))
    assert len(scene.points) == 1024
    assert len(scene.points_of("grasp")) > 200
    heat = torch.tensor(scene.heat[:, :2], requires_grad=True)
    anchor = Anchor.locate(torch.from_numpy(scene.points), heat, ["grasp", "place"])
    assert np.allclose(anchor.keypoints[:2].detach(), [(0.8, 0.2, 0.53), (0.8, -0.2, 0.54)], atol=0.015)
    assert anchor.outlines[1, 4].tolist() == pytest.approx((0.8, -0.1, 0.54), abs=0.03)
    anchor.keypoints[0, 0].backward()
    assert heat.grad.isfinite().all()
    assert heat.grad[:, 0].any()


def test_the_hand_heads_for_whatever_has_the_grasp_role(policy, scene, observation):
    chunk = policy.begin(scene, "goal").respond(observation)
    assert (chunk.goal_id, chunk.stamp, chunk.vectors.shape, chunk.done) == ("goal", 12.5, (8, 21), False)
    assert chunk.vectors[-1, HAND][1] > 0.1
    mirrored = replace(scene, points=scene.points * np.float32([1, -1, 1]))
    seen = replace(observation, cloud=observation.cloud * np.float32([1, -1, 1]))
    assert policy.begin(mirrored, "goal").respond(seen).vectors[-1, HAND][1] < -0.1


def test_where_odometry_began_makes_no_difference(policy, scene, observation):
    shift = poses.from_euler((40, -7, -0.6), yaw=2.5)
    there = Observation(12.5, np.r_[moved(observation.state, shift), 1], poses.transform(shift, observation.cloud))
    here = policy.begin(scene, "").respond(observation).vectors
    far = policy.begin(replace(scene, points=poses.transform(shift, scene.points)), "").respond(there).vectors
    assert np.allclose(far[:, :18], moved(here, shift), atol=2e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_cuda_graph_gives_the_chunks_of_the_cpu(policy, scene, observation):
    cpu, cuda = policy.begin(scene, ""), Policy.load(device="cuda").begin(scene, "")
    for _ in range(3):
        assert np.allclose(cuda.respond(observation).vectors, cpu.respond(observation).vectors, atol=2e-3)


def test_roles_that_it_never_learnt_are_refused(policy):
    assert policy.simulation_only
    policy.require_trained_for(Subtask({"grasp": "a", "place": "b", "avoid": "c"}))
    policy.require_trained_for(Subtask({"direct_contact": "a"}, " To the  LEFT"))
    with pytest.raises(SagaError, match="never trained on place; it knows"):
        policy.require_trained_for(Subtask({"place": "b"}))
    with pytest.raises(SagaError, match=r'with the motion "pull"; it knows .*"to the left"'):
        policy.require_trained_for(Subtask({"direct_contact": "a"}, "pull"))


def test_another_encoder_matters_only_for_a_motion_phrase(policy, scene, observation):
    other = replace(scene, encoder="other/clip")
    assert np.isfinite(policy.begin(other, "").respond(observation).vectors).all()
    with pytest.raises(SagaError, match="not from other/clip"):
        policy.begin(replace(other, motion=np.ones(512, np.float32)), "")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda weights: weights.pop("action_scale"), "does not fit"),
        (lambda weights: weights.update(action_scale=np.ones(3, np.float32)), "does not fit"),
        (lambda weights: weights["action_scale"].fill(np.nan), "not finite"),
    ],
)
def test_a_wrong_checkpoint_is_refused(tmp_path, damage, cause):
    weights, header = FORMAT.read(SHIPPED)
    damage(weights)
    FORMAT.write(tmp_path / "wrong", weights, header)
    with pytest.raises(SagaError, match=cause) as refusal:
        Policy.load(tmp_path / "wrong")
    assert refusal.value.code is Code.BAD_CHECKPOINT
