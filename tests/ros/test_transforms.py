import math

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, Transform
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_ros import transforms

from ..bags.recordings import EPOCH, tf

quick = settings(max_examples=40, deadline=None, derandomize=True)
numbers = st.floats(-3, 3)
any_pose = st.builds(poses.from_euler, st.tuples(numbers, numbers, numbers), numbers, numbers, numbers)


def walking(*times):
    """A body that walks at 1 m/s and turns at 1 rad/s."""
    history = transforms.TransformHistory()
    for at in times:
        history.add(tf(at, ("odom", "body", poses.from_euler((at, 0, 0), yaw=at))))
    return history


@quick
@given(any_pose, st.floats(0, 2e9))
def test_poses_and_stamps_come_back_from_messages(pose, seconds):
    for message in (Pose(), Transform()):
        transforms.set_pose(message, pose)
        np.testing.assert_allclose(transforms.to_pose(message), pose, atol=1e-9)
    transforms.set_stamp(stamp := Time(), seconds)
    assert transforms.to_seconds(stamp) == pytest.approx(seconds, abs=1e-6)


@quick
@given(any_pose, any_pose, any_pose)
def test_any_two_frames_of_a_tree(a, b, c):
    history = transforms.TransformHistory()
    history.add(tf(0, ("/body", "/odom", a), ("body", "head", b)))
    history.add(tf(-99, ("head", "eye", c)), static=True)
    np.testing.assert_allclose(history.lookup("odom", "eye", EPOCH), poses.invert(a) @ b @ c, atol=1e-8)
    np.testing.assert_allclose(history.lookup("eye", "body", EPOCH), poses.invert(b @ c), atol=1e-8)


def test_interpolation_takes_the_short_way_round():
    pose = walking(3.0, 3.4).lookup("odom", "body", EPOCH + 3.3)
    np.testing.assert_allclose(pose, poses.from_euler((3.3, 0, 0), yaw=3.3), atol=1e-5)


@pytest.mark.parametrize(
    ("times", "at", "problem"),
    [
        ((1, 1.1), 1.6, "odom to body ends 0.50 s before"),
        ((1, 1.1), 0.5, "starts 0.50 s after"),
        ((1, 5), 3, "pauses for more than 1 s"),
        (range(30), 3, "starts 15.00 s after"),
        ((5, 5.5, 1, 1.5), 5.2, "ends 3.70 s before"),
        ((), 0, "nothing has come on /tf"),
    ],
)
def test_a_pose_is_never_guessed(times, at, problem):
    with pytest.raises(SagaError, match=problem) as caught:
        walking(*times).lookup("odom", "body", EPOCH + at)
    assert caught.value.code == Code.NO_TRANSFORM


def test_time_that_jumps_back_is_followed():
    assert walking(5, 5.5, 1, 1.5).lookup("odom", "body", EPOCH + 1.2)[0, 3] == pytest.approx(1.2, abs=1e-5)


def test_the_missing_link_is_named_and_broken_transforms_are_ignored():
    history = walking(0)
    history.add(tf(0, ("wrist", "eye", np.eye(4)), ("a", "b", np.eye(4)), ("b", "a", np.eye(4))), static=True)
    broken = tf(0, ("body", "wrist", np.eye(4)))
    broken.transforms[0].transform.translation.x = math.nan
    history.add(broken)
    for frame, problem in (("eye", "joins wrist to the tree of odom"), ("ear", "ear is in neither"), ("a", "joins b")):
        with pytest.raises(SagaError, match=problem):
            history.lookup("odom", frame, EPOCH)
