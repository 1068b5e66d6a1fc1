import numpy as np
import pytest
from bosdyn.api.image_pb2 import ImageResponse

from saga_core.cameras import Intrinsics
from saga_core.errors import SagaError
from saga_spot import cameras, kinematics
from saga_spot.cameras import Cameras, Kind, Source, View

NAMES = tuple(kinematics.CAMERAS)
FRONT_DEPTH = Source("frontleft", Kind.NATIVE_DEPTH)


def fetch(link, native_depth=True):
    rig = Cameras(link, NAMES, native_depth)
    return rig, rig.fetch(rig.sources, 30)


def test_every_camera_comes_with_its_calibration_and_one_stamp(connect):
    rig, shots = fetch(connect())
    assert (len(shots), rig.problems) == (6, {})
    assert len({shot.stamp for shot in shots}) == 1
    for shot in shots:
        camera = kinematics.CAMERAS[shot.source.camera]
        assert shot.view.mount_from_camera == pytest.approx(camera.parent_from_camera, abs=1e-6)
        assert vars(shot.view.intrinsics) == pytest.approx(vars(camera.intrinsics))
        assert shot.pixels().shape == ((480, 640) if shot.source.is_depth else (480, 640, 3))


def test_native_depth_is_a_quarter_of_the_traffic_and_lands_where_the_robots_own_does(sim, connect):
    sim.referee.reset(carrying=True)
    depth, megabits = {}, {}
    for native in (True, False):
        rig, shots = fetch(connect(), native)
        depth[native] = [shot.pixels().astype(int) for shot in shots if shot.source.is_depth]
        megabits[native] = round(5 * 8e-6 * sum(sim.referee.traffic()[source.name] for source in rig.depth_sources))
    assert megabits == {True: 19, False: 74}
    for ours, robots in zip(depth[True], depth[False], strict=True):
        both = (ours > 0) & (robots > 0) & (robots < 2000)
        assert both.sum() > 5000
        assert np.percentile(np.abs(ours - robots)[both], 90) < 30


def test_depth_for_a_huge_colour_image_stays_small():
    view = View(Intrinsics(3600, 3600, 2103.5, 1559.5), np.eye(4), (4208, 3120)).narrowed(cameras.MAX_REGISTERED_WIDTH)
    assert view.size == (640, 475)
    assert view.intrinsics.project(np.array([2104 / 3600, 0, 1])) == pytest.approx([639.5, 237])


def test_depth_waits_for_the_colour_cameras_calibration(sim, connect):
    sim.referee.set_faults(grey=True, old_firmware=True)
    rig = Cameras(connect(), NAMES)
    assert rig.fetch([FRONT_DEPTH], 30) == []
    assert "until frontleft_fisheye_image has sent" in rig.problems[FRONT_DEPTH]
    assert sim.until(lambda: rig.fetch([FRONT_DEPTH], 30))[-1].pixels().shape == (480, 640)


@pytest.mark.parametrize("old_firmware", [False, True])
def test_grey_body_cameras_deliver_beside_the_hands_colour(sim, connect, old_firmware):
    sim.referee.set_faults(grey=True, old_firmware=old_firmware)
    rig, _ = fetch(connect())
    shots = sim.until(lambda: len(new := rig.fetch(rig.sources, 30)) == 6 and new)[:3]
    assert {shot.source.camera: shot.pixels().ndim for shot in shots} == {"hand": 3, "frontleft": 2, "frontright": 2}
    assert not rig.problems


@pytest.mark.parametrize("scale", [0.0, 999.0, 4000.0])
def test_depth_is_in_millimetres_whatever_the_scale(sim, connect, scale):
    rig = Cameras(connect(), NAMES)
    plain = rig.fetch([FRONT_DEPTH], 30)[-1].data
    sim.referee.set_faults(depth_scale=scale)
    scaled = sim.until(lambda: rig.fetch([FRONT_DEPTH], 30))[0].data
    both = (plain > 0) & (scaled > 0) & (plain < 1500)
    assert np.mean(scaled[both] / plain[both]) == pytest.approx(1, abs=3e-4)


def test_saturated_depth_is_no_depth_and_a_short_image_is_refused():
    response = ImageResponse(shot={"image": {"rows": 1, "cols": 4}}, source={"depth_scale": 999})
    raw = np.array([0, 999, 3996, 65535], "<u2").tobytes()
    assert cameras._depth_mm(raw, response).tolist() == [[0, 1000, 4000, 0]]
    with pytest.raises(SagaError, match="6 bytes for 4x1"):
        cameras._depth_mm(raw[:6], response)


def test_a_robot_without_a_gripper_keeps_its_other_cameras(sim, connect):
    sim.referee.set_faults(armless=True)
    rig, shots = fetch(connect())
    assert {shot.source.camera for shot in shots} == {"frontleft", "frontright"}
    assert "no source hand_color_image" in rig.problems[Source("hand", Kind.COLOR)]


def test_a_failing_source_is_named_costs_no_other_and_recovers(sim, connect):
    sim.referee.set_faults(failing={"frontleft"})
    rig, shots = fetch(connect())
    assert {shot.source.camera for shot in shots} == {"hand", "frontright"}
    assert "frontleft_depth failed" in rig.problems[FRONT_DEPTH]
    sim.referee.set_faults(failing=())
    sim.until(lambda: len(rig.fetch(rig.sources, 30)) == 6)
    assert not rig.problems


def test_a_frozen_camera_that_still_answers_delivers_nothing(sim, connect):
    rig, _ = fetch(connect())
    sim.referee.set_faults(frozen={"frontleft"})
    shots = sim.until(lambda: rig.fetch(rig.sources, 30))
    assert {shot.source.camera for shot in shots} == {"hand", "frontright"}
    assert "frozen" in rig.problems[FRONT_DEPTH]


def test_old_depth_under_a_new_stamp_is_frozen_too(sim, connect):
    rig, _ = fetch(connect())
    sim.referee.set_faults(frozen={"frontleft"}, skew_sec=13.0)
    assert rig.fetch([FRONT_DEPTH], 30) == []


def test_an_unknown_camera_is_answered_with_the_valid_ones(connect):
    with pytest.raises(SagaError, match="no camera 'front'; choose from hand, frontleft"):
        Cameras(connect(), ["front"])
