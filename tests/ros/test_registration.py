from dataclasses import replace

import cv2
import numpy as np
import pytest

from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_core.errors import SagaError
from saga_ros.images import camera_matrix
from saga_ros.registration import rectify, register

from ..bags.recordings import camera_info

COLOR, NATIVE = Intrinsics(329, 328, 317, 242), Intrinsics(213, 213, 212, 120)


def seen(world_from_camera, intrinsics, width, height):
    """Ray-cast depth of a 30 cm plate at z = 0.8 m, before a wall at 2 m."""
    v, u = np.indices((height, width))
    origin, rays = world_from_camera[:3, 3], intrinsics.unproject(u, v, np.ones(u.shape)) @ world_from_camera[:3, :3].T
    plate, wall = ((z - origin[2]) / rays[..., 2] for z in (0.8, 2.0))
    on_plate = (np.abs(origin + rays * plate[..., None])[..., :2] < 0.15).all(axis=-1)
    return np.rint(np.where(on_plate, plate, wall) * 1000).astype(np.uint16)


def test_native_depth_lands_where_the_colour_camera_sees_it():
    color_from_depth = poses.from_euler((-0.077, 0.005, 0.01), 0.02, -0.03, 0.04)
    depth = register(seen(color_from_depth, NATIVE, 424, 240), NATIVE, color_from_depth, COLOR, (640, 480))
    truth = seen(np.eye(4), COLOR, 640, 480)
    assert (np.abs(depth.astype(int) - truth)[depth > 0] <= 1).mean() > 0.995
    assert (np.abs(depth[188:297, 262:372].astype(int) - 800) <= 1).all(), "the plate has no holes, and hides the wall"
    assert (depth[150:330, 255] != 2000).any() and not depth[:20].any(), "what the depth camera cannot see is missing"


def test_lens_distortion_is_removed_unless_the_image_is_rectified():
    point, distortion = np.array([[0.6, 0.4, 1.0]]), (-0.3, 0.1, 0.002, 0.001, 0.0)
    u, v = np.rint(cv2.projectPoints(point, np.zeros(3), np.zeros(3), camera_matrix(COLOR), distortion)[0].ravel())
    depth = cv2.circle(np.zeros((480, 640), np.uint16), (int(u), int(v)), 3, 1000, -1)
    info = camera_info(0, "", COLOR, depth.shape, distortion)
    straight, intrinsics = rectify(depth, info)
    np.testing.assert_allclose(np.argwhere(straight).mean(axis=0)[::-1], intrinsics.project(point)[0], atol=1)
    assert set(np.unique(straight)) == {0, 1000}
    assert rectify(depth, info, rectified=True)[0] is depth


def test_calibration_follows_binning_and_a_region_of_interest():
    info = camera_info(0, "", COLOR, (480, 640))
    info.roi = replace(info.roi, x_offset=100, y_offset=40, width=200, height=100)
    assert rectify(np.zeros((50, 100)), info)[1] == Intrinsics(164.5, 164, 108.25, 100.75)


@pytest.mark.parametrize(
    ("info", "problem"),
    [
        (camera_info(0, "", Intrinsics(0, 0, 0, 0), (480, 640)), "no focal length"),
        (camera_info(0, "", COLOR, (720, 1280)), "640x480 and its camera_info is for 1280x720"),
        (replace(camera_info(0, "", COLOR, (480, 640), (1.0,)), distortion_model="fov"), "model 'fov'"),
    ],
)
def test_calibration_that_does_not_fit_is_named(info, problem):
    with pytest.raises(SagaError, match=problem):
        rectify(np.zeros((480, 640), np.uint16), info)
