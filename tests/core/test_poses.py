import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics, to_millimetres


def random_pose(rng):
    return poses.from_xyzw(rng.normal(size=3), rng.normal(size=4))


@pytest.mark.parametrize("seed", range(20))
def test_every_representation_gives_the_pose_back(seed):
    pose = random_pose(np.random.default_rng(seed))
    position = pose[:3, 3]
    assert np.allclose(poses.from_vector(poses.to_vector(pose)), pose)
    assert np.allclose(poses.from_wxyz(position, poses.to_wxyz(pose)), pose)
    assert np.allclose(Rotation.from_quat(poses.to_xyzw(pose)).as_matrix(), pose[:3, :3])
    assert np.allclose(poses.invert(pose) @ pose, np.eye(4))


def test_any_two_axes_give_a_rotation():
    rotations = poses.from_vector(np.random.default_rng(0).normal(size=(50, 9)))[:, :3, :3]
    assert np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3))
    assert np.allclose(np.linalg.det(rotations), 1)


@pytest.mark.parametrize("seed", range(20))
def test_a_step_keeps_to_both_limits_and_heads_for_the_goal(seed):
    rng = np.random.default_rng(seed)
    start, goal = random_pose(rng), random_pose(rng)
    step = poses.step_towards(start, goal, 0.3, 0.2)
    assert max(poses.distance(start, step) / 0.3, poses.angle(start, step) / 0.2) == pytest.approx(1)
    assert poses.angle(start, step) + poses.angle(step, goal) == pytest.approx(poses.angle(start, goal))
    assert poses.distance(start, step) + poses.distance(step, goal) == pytest.approx(poses.distance(start, goal))


def test_a_pixel_unprojects_to_a_point_that_projects_onto_it():
    rng = np.random.default_rng(0)
    frame = Frame(
        "a", 0, Intrinsics(500, 480, 300, 250), random_pose(rng), rng.integers(300, 3000, (480, 640), np.uint16)
    )
    u, v = rng.integers(640, size=100), rng.integers(480, size=100)
    seen = poses.transform(poses.invert(frame.fixed_from_camera), frame.points_at(u, v))
    assert np.allclose(frame.intrinsics.project(seen), np.c_[u, v], atol=0.01)
    assert np.allclose(seen[:, 2], frame.depth_mm[v, u] / 1000, atol=1e-5)


def test_depth_that_does_not_fit_becomes_a_hole():
    assert to_millimetres(np.array([1.2345, np.nan, np.inf, -1, 70])).tolist() == [1235, 0, 0, 0, 0]
