import math

import numpy as np
import pytest

from saga_core import poses
from saga_core.chunks import Action, Chunk
from saga_core.errors import SagaError
from saga_core.robot import RobotState
from saga_workflows.replay.motion import Comparison, Thinned, mean_errors


def recorded(at):
    """The hand moves at 0.1 m/s and turns at 10 deg/s; it shuts on something at 0.5 s. The recording ends at 0.7 s."""
    if at > 0.7:
        raise SagaError("not recorded")
    hand = poses.from_euler((0.1 * at, 0, 0), yaw=math.radians(10 * at))
    return RobotState(at, np.eye(4), hand, 1.0 if at < 0.5 else 0.4)


def test_each_action_is_scored_at_its_own_time_beside_holding_still():
    too_high = poses.from_parts((0, 0, 0.03))
    actions = [Action(np.eye(4), too_high @ recorded(at).fixed_from_hand, at > 0.5) for at in (0.2, 0.4, 0.6, 0.6)]
    comparison = Comparison()
    comparison.add(Chunk.from_actions("", 0.0, actions), recorded(0.0))
    assert mean_errors([comparison]) is None
    comparison.settle(0.3, recorded)
    assert comparison.count == 1
    comparison.settle(math.inf, recorded)

    errors = mean_errors([comparison])
    assert list(errors["policy"].values()) == pytest.approx([0.03, 0, 0, 0, 0], abs=1e-5)
    assert list(errors["hold_still"].values()) == pytest.approx([0.04, 4, 1 / 3, 0, 0], abs=1e-5)
    ahead, by_step = comparison.by_horizon()
    np.testing.assert_allclose([ahead, by_step[:, 1, 0]], [[0.2, 0.4, 0.6], [0.02, 0.04, 0.06]])


def test_thinning_spans_the_whole_sequence():
    thinned = Thinned(10)
    for number in range(1000):
        thinned.add(number)
    assert thinned.items == list(range(0, 1000, 128))
