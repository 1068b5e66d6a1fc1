import numpy as np
import pytest

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.observations import observe
from saga_core.robot import RobotState, Snapshot

HAND = poses.from_parts((5, -3, 1))


def snapshot(depth_mm, state=True):
    frame = Frame("hand", 7.0, Intrinsics(552, 552, 320, 240), HAND, depth_mm.astype(np.uint16))
    return Snapshot((frame,), RobotState(7.0, poses.from_parts((4.5, -3, 0.7)), HAND, 0.25) if state else None)


@pytest.mark.parametrize("valid_share", [1, 0.03, 0.0005])
def test_the_cloud_is_full_and_holds_only_real_points_of_the_workspace(valid_share):
    rng = np.random.default_rng(0)
    depth = rng.choice([600, 3000, 65535], (480, 640)) * (rng.random((480, 640)) < valid_share)
    observation = observe(snapshot(depth), rng)
    assert observation.cloud.shape == (1024, 3)
    assert np.allclose(observation.cloud[:, 2], 1.6)
    assert observation.stamp == 7.0
    assert observation.state[[9, 10, 11, 18]].tolist() == [5, -3, 1, 0.25]


def test_empty_depth_is_refused_by_name():
    with pytest.raises(SagaError, match=r"depth images \(hand\)") as refusal:
        observe(snapshot(np.zeros((480, 640))), np.random.default_rng(0))
    assert refusal.value.code is Code.NO_SENSOR_DATA


def test_proprioception_is_never_invented():
    with pytest.raises(SagaError, match="poses of the body and the hand"):
        observe(snapshot(np.full((480, 640), 600), state=False), np.random.default_rng(0))
