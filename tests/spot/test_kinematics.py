import numpy as np
import pytest

from saga_core import poses
from saga_spot import kinematics


def test_the_stowed_wrist_is_where_a_real_robot_reports_it():
    assert kinematics.link_poses(kinematics.STOWED)[-1][:3, 3] == pytest.approx((0.3581, 0, 0.2657), abs=2e-4)


@pytest.mark.parametrize("seed", range(50))
def test_inverse_finds_the_joints_that_made_a_pose(seed):
    low, high = np.array([(-2, -1.9, 0.5, -2.7, -1.8, -2.8), (2, 0, 2.8, 2.7, 1.8, 2.8)])
    joints = np.random.default_rng(seed).uniform(low, high)
    hand = kinematics.forward(joints)
    assert np.allclose(kinematics.forward(kinematics.inverse(hand, joints)), hand, atol=0.02)


def test_the_look_pose_is_reachable_and_a_far_pose_is_not():
    assert np.allclose(kinematics.forward(kinematics.inverse(kinematics.LOOK_POSE)), kinematics.LOOK_POSE)
    assert kinematics.forward(kinematics.inverse(poses.from_parts((3, 0, 0.188))))[0, 3] == pytest.approx(
        1.236, abs=0.01
    )
