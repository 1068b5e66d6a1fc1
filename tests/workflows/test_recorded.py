import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_core import poses
from saga_core.chunks import DONE, GRIPPER_CLOSED, WALK
from saga_core.robot import RobotState
from saga_workflows.recorded import Track

HAND_X = 9


def track(times, hand=(0, 0), opening=(1, 1), body=(0, 0), heading=(0, 0), without=(0, 0)):
    """Each quantity runs straight between its values at `times`, and is measured at 20 Hz."""
    states = []
    for at in np.arange(0, times[-1] + 0.01, 0.05).tolist():
        x, gripper, stride, yaw = (
            np.interp(at, times if len(values) == len(times) else (0, times[-1]), values)
            for values in (hand, opening, body, heading)
        )
        if not without[0] < at < without[1]:
            both = poses.from_euler((stride, 0, 0), yaw=yaw), poses.from_parts((x, 0, 0))
            states.append(RobotState(at, *both, gripper))
    return Track.through(states)


def chunk(of, stamp, finished=True):
    actions, known = of.actions(np.array([stamp]), 8, finished)
    return actions[0] if known[0] else None


def test_targets_are_the_poses_measured_later():
    actions = chunk(track((0, 5), hand=(0, 0.5)), 1.03)
    np.testing.assert_allclose(actions[:, HAND_X], 0.103 + 0.02 * np.arange(1, 9), atol=1e-6)
    assert not actions[:, 18:].any()


def test_a_pause_is_cut_out_of_the_frames_and_of_the_targets():
    paused = track((0, 1, 4, 6), hand=(0, 0.1, 0.1, 0.3))
    assert paused.idle(np.array([0.9, 1.1, 3.7, 3.9, 4.5])).tolist() == [False, True, True, False, False]
    assert chunk(paused, 0.8)[-1, HAND_X] == pytest.approx(0.225, abs=1e-6)


def test_slow_motion_is_no_pause():
    creeping = track((0, 10), hand=(0, 0.05))
    assert 0 < np.diff(chunk(creeping, creeping.stamps[2] - 0.1)[:, HAND_X]).min() < 0.005


def test_done_comes_only_after_the_last_motion_of_a_finished_demonstration():
    short = track((0, 2, 3), hand=(0, 0.2, 0.2))
    assert chunk(short, 1.5)[:, DONE].tolist() == [0, 0, 0, 1, 1, 1, 1, 1]
    assert chunk(short, 2.5)[:, DONE].all()
    assert chunk(short, 1.5, finished=False) is None
    assert not chunk(short, 0.2, finished=False)[:, DONE].any()


def test_a_gripper_that_holds_is_closed_and_changes_are_asked_for_before_they_show():
    held = track((0, 1, 1.3, 3, 3.3, 5), hand=(0, 0.5), opening=(1, 1, 0.3, 0.3, 1, 1))
    first = [chunk(held, at)[0, GRIPPER_CLOSED] for at in (0.7, 0.85, 2.0, 2.7, 2.85, 4.0)]
    assert first == [0, 1, 1, 1, 0, 0]


def test_a_body_that_travels_or_turns_walks_and_one_that_sways_does_not():
    assert chunk(track((0, 5), body=(0, 1)), 1)[:, WALK].all()
    assert chunk(track((0, 5), heading=(2.5, 4.5)), 1)[:, WALK].all()
    assert not chunk(track((0, 5), hand=(0, 0.5), body=(0, 0.05)), 1)[:, WALK].any()


def test_no_target_is_made_up_across_a_gap():
    broken = track((0, 8), hand=(0, 0.8), without=(3, 5))
    assert [chunk(broken, at) is not None for at in (1.0, 2.0, 2.9, 5.1)] == [True, False, False, True]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0.002, 0.05, -0.1]), min_size=2, max_size=8))
def test_no_chunk_moves_faster_than_the_recording_or_stands_still_before_its_end(strides):
    wandering = track(range(len(strides) + 2), hand=np.cumsum([0, 0.05, *strides]))
    stamps = np.arange(0, len(strides) + 1, 0.2)
    actions, _ = wandering.actions(stamps[~wandering.idle(stamps)], 8, True)
    assert np.abs(np.diff(actions[..., HAND_X])).max() <= 0.0201
    assert (np.ptp(actions[..., HAND_X], axis=1)[~actions[:, -1, DONE].astype(bool)] > 0.002).all()
