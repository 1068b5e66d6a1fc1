from dataclasses import replace

import numpy as np
import pytest

from saga_core.errors import Code
from saga_ros.assembly import Assembler
from saga_ros.topics import CAMERAS, Layout

from ..bags import recordings as r

THREE, FRONT = r.spot(12, cameras=CAMERAS), "/depth_registered/frontleft/image"


def feed(assembler, sent, take=True):
    taken, wanted = [], assembler.layout.topics(assembler.color)
    for one in r.in_order(sent):
        topic = one.topic if one.topic in wanted else one.topic[1:]
        if topic in wanted:
            assembler.add(topic, one.message)
            taken += filter(None, [take and assembler.take()])
    return taken


def numbers(taken):
    """For each snapshot, the number of each camera's frame."""
    return [tuple(round((frame.stamp - r.EPOCH - 0.11) / 0.2) for frame in snapshot.frames) for snapshot in taken]


@pytest.mark.parametrize("color", [False, True])
def test_each_set_of_frames_comes_once(color):
    taken = feed(Assembler(Layout.spot(), color), THREE)
    assert numbers(taken) == [(n, n, n) for n in range(12)]
    assert all((frame.color is not None) == color for frame in taken[0].frames)
    assert taken[5].state.stamp == taken[5].stamp


def test_a_slow_reader_gets_the_newest():
    assembler = Assembler(Layout.spot(), color=False)
    feed(assembler, THREE, take=False)
    assert numbers([assembler.take()]) == [(11, 11, 11)]
    assert assembler.take() is None


def test_a_missing_camera_is_waited_for_only_once_and_named():
    assembler = Assembler(Layout.spot(), color=False)
    assert numbers(feed(assembler, r.without(THREE, FRONT))) == [(n, n) for n in range(2, 12)]
    assert str(assembler.problems()["frontleft"]) == f"no depth on {FRONT[1:]}"


@pytest.mark.parametrize("frozen", [False, True], ids=["silent", "repeating its last frame"])
def test_a_camera_that_stops_is_left_out_until_it_is_back(frozen):
    last = [one.message for one in THREE if one.topic == FRONT][1]
    gap = [one for one in THREE if one.topic == FRONT and 0.5 < one.at < 1.7]
    sent = [one for one in THREE if all(one is not lost for lost in gap)]
    taken = numbers(feed(Assembler(Layout.spot(), False), sent + [replace(one, message=last) for one in gap] * frozen))
    assert taken[:6] == [(0, 0, 0), (1, 1, 1), (3, 3), (4, 4), (5, 5), (6, 6)]
    assert taken[-3:] == [(9, 9, 9), (10, 10, 10), (11, 11, 11)]


def test_a_late_camera_is_matched_by_stamp():
    sent = [replace(one, at=one.at + 0.3) if one.topic == FRONT else one for one in THREE]
    assert numbers(feed(Assembler(Layout.spot(), color=False), sent)) == [(n, n, n) for n in range(12)]


def test_cameras_out_of_phase_keep_their_rate_and_their_own_poses():
    sent = r.changed(THREE, FRONT, lambda at: r.image(at + 0.07, "frontleft_fisheye", r.tote(8).depth_mm, "16UC1"))
    taken = feed(Assembler(Layout.spot(), color=False), sent)
    assert len(taken) == 12
    for frame in taken[4].frames:
        np.testing.assert_allclose(frame.fixed_from_camera, r.odom_from_camera(frame.stamp - r.EPOCH), atol=1e-5)


def test_depth_that_comes_first_waits_for_its_own_colour():
    sent = r.changed(
        r.spot(9, hz=15), r.COLOR, lambda at: r.image(at, r.SENSOR, np.uint8([[at * 100] * 8] * 6), "mono8")
    )
    sent = [replace(one, at=one.at + 0.01) if one.topic == r.COLOR else one for one in sent]
    taken = feed(Assembler(Layout.spot(["hand"]), color=True), sent)
    assert len(taken) == 9
    assert all(abs(one.frames[0].color[0, 0, 0] - (one.stamp - r.EPOCH) * 100) <= 1.01 for one in taken)


def test_a_period_passes_over_frames_and_counts_them():
    assembler = Assembler(Layout.spot(["hand"]), color=False, period_sec=0.15)
    assert numbers(feed(assembler, r.spot(12, hz=15))) == [(0,), (1,), (2,), (3,)]
    assert assembler.skipped == 8


def test_a_jump_back_is_counted_and_mixes_no_frames():
    assembler = Assembler(Layout.spot(), color=True)
    assert numbers(feed(assembler, THREE) + feed(assembler, THREE)) == [(n, n, n) for n in range(12)] * 2
    assert assembler.jumps == 1


def test_an_unreadable_camera_is_counted_and_the_others_go_on():
    assembler = Assembler(Layout.spot(), color=False)
    sent = r.changed(THREE, FRONT, lambda at: r.image(at, "frontleft_fisheye", r.tote(8).depth_mm, "z16"))
    assert numbers(feed(assembler, sent)) == [(n, n) for n in range(12)]
    assert assembler.unreadable == {FRONT[1:]: 12}


@pytest.mark.parametrize(
    ("topic", "problem", "code"),
    [
        (r.DEPTH, "no depth on depth_registered/hand/image", Code.NO_SENSOR_DATA),
        (r.COLOR, "no colour on camera/hand/image", Code.NO_SENSOR_DATA),
        (r.DEPTH_INFO, "no calibration on depth_registered/hand/camera_info", Code.NO_SENSOR_DATA),
        ("/joint_states", "no position of the gripper joint arm_f1x on joint_states", Code.NO_SENSOR_DATA),
        ("/tf_static", "no transform from odom to hand_color_image_sensor", Code.NO_TRANSFORM),
    ],
)
def test_it_says_what_it_is_waiting_for(topic, problem, code):
    assembler = Assembler(Layout.spot(["hand"]), color=True)
    assert not feed(assembler, r.without(r.spot(), topic))
    assert str(assembler.waiting_for()).startswith(problem) and assembler.waiting_for().code == code
