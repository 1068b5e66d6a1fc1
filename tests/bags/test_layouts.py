from dataclasses import replace

import cv2
import numpy as np
import pytest

from saga_bags.mapping import TopicMapping
from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_core.errors import SagaError

from . import recordings as r
from .checks import assert_plain, read
from .recordings import COLOR, COLOR_INFO, DEPTH, DEPTH_INFO, SENSOR, Sent

PLAIN, SCENE = r.spot(), r.tote(8)
OPTICAL = "camera_color_optical_frame"


@pytest.fixture
def played(tmp_path):
    def play(sent, config=None, **span):
        if config is not None:
            (tmp_path / "topics.yaml").write_text(config)
        mapping = TopicMapping.load(tmp_path / "topics.yaml") if config is not None else None
        return read(r.write_mcap(tmp_path / "a.mcap", r.in_order(sent)), mapping, **span)[1:]

    return play


def compressed(form, pixels, header=b""):
    data = np.frombuffer(header + cv2.imencode(".png", pixels)[1].tobytes(), np.uint8)
    return lambda at: r.stamped("sensor_msgs/CompressedImage", at, SENSOR, format=form, data=data)


def delayed(sent, seconds, *topics):
    return [replace(one, at=one.at + seconds) if one.topic in topics else one for one in sent]


def native_depth(sent, frame="hand_depth_sensor", parent=SENSOR):
    """The same view from a depth camera that is mounted upside down, with twice the pixels."""
    pixels = SCENE.depth_mm[::-1, ::-1].repeat(2, 0).repeat(2, 1)
    own = SCENE.intrinsics
    intrinsics = Intrinsics(own.fx, own.fy, 79 - own.cx, 59 - own.cy).scaled(2, 2)
    sent = r.changed(sent, DEPTH, lambda at: r.image(at, frame, pixels, "16UC1"))
    sent = r.changed(sent, DEPTH_INFO, lambda at: r.camera_info(at, frame, intrinsics, pixels.shape))
    return [*sent, Sent("/tf_static", 0, r.tf(0, (parent, frame, poses.from_euler((0, 0, 0), yaw=np.pi))))]


def realsense(base="/camera/camera", aligned=True):
    sent = r.without(PLAIN, "/tf", "/tf_static", "/joint_states")
    sent = [
        replace(one, message=replace(one.message, header=replace(one.message.header, frame_id=OPTICAL))) for one in sent
    ]
    if not aligned:
        sent = native_depth(sent, "camera_depth_optical_frame", OPTICAL)
        sent.append(Sent("/tf_static", 0, r.tf(0, ("camera_link", OPTICAL, r.WRIST_FROM_CAMERA))))
    depth, image = ("aligned_depth_to_color", "image_raw") if aligned else ("depth", "image_rect_raw")
    names = "color/image_raw", "color/camera_info", f"{depth}/{image}", f"{depth}/camera_info"
    return r.renamed(
        sent, {a: f"{base}/{b}" for a, b in zip((COLOR, COLOR_INFO, DEPTH, DEPTH_INFO), names, strict=True)}
    )


NATIVE = {DEPTH: "/depth/hand/image", DEPTH_INFO: "/depth/hand/camera_info"}
PNG = r.changed(PLAIN, COLOR, compressed("rgb8; png compressed bgr8", SCENE.rgb[..., ::-1]))
FORMS = {
    "named robot": r.spot(name="spot"),
    "namespaced tf": r.renamed(r.spot(name="spot"), {"/tf": "/spot/tf", "/tf_static": "/spot/tf_static"}),
    "spot_ros2's compressed": r.renamed(PNG, {COLOR: "/camera/hand/compressed"}),
    "image_transport's compressed": r.renamed(PNG, {COLOR: f"{COLOR}/compressed"}),
    "compressedDepth": r.renamed(
        r.changed(PLAIN, DEPTH, compressed("16UC1; compressedDepth png", SCENE.depth_mm, bytes(12))),
        {DEPTH: f"{DEPTH}/compressedDepth"},
    ),
    "larger depth with the colour's calibration": r.changed(
        PLAIN, DEPTH, lambda at: r.image(at, SENSOR, SCENE.depth_mm.repeat(3, 0).repeat(3, 1), "16UC1")
    ),
    "native depth": r.renamed(native_depth(PLAIN), NATIVE),
    "native beside registered depth": PLAIN
    + [replace(one, topic=NATIVE[DEPTH]) for one in PLAIN if one.topic == COLOR],
    "no depth calibration": r.without(PLAIN, DEPTH_INFO),
    "no colour calibration": r.without(PLAIN, COLOR_INFO),
    "calibration only at the end": [one for one in PLAIN if "info" not in one.topic or one.at > 1.1],
    "late static transform": delayed(PLAIN, 30, "/tf_static"),
    "late depth": delayed(PLAIN, 0.9, DEPTH),
    "late colour": delayed(PLAIN, 0.9, COLOR),
    "late transforms": delayed(PLAIN, 0.7, "/tf"),
    "recorder's clock an hour off": [replace(one, at=one.at + 3600) for one in PLAIN],
    "transforms in one burst": [replace(one, at=1.5) if one.topic == "/tf" else one for one in PLAIN],
    "a fixed mount on /tf once a second": r.without(PLAIN, "/tf_static")
    + [Sent("/tf", at, r.tf(at, ("arm_link_wr1", SENSOR, r.WRIST_FROM_CAMERA))) for at in (0, 1.05, 2.1)],
    "every message twice": PLAIN + PLAIN,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_plain_result(played, form):
    found, taken = played(FORMS[form])
    assert_plain(taken)
    assert not found.notes


@pytest.mark.parametrize("topic", [COLOR, DEPTH])
def test_a_dropped_image_costs_its_frame_only(played, topic):
    kept = [one for one in PLAIN if one.topic != topic or not 0.5 < one.at < 0.6]
    assert_plain(played(kept)[1], [0, 1, 3, 4, 5])


def test_a_span_has_the_transforms_and_calibration_from_before_it(played):
    once = [one for one in PLAIN if "info" not in one.topic or one.at < 0.2]
    assert_plain(played(once, start=0.53, end=0.95)[1], [2, 3, 4])


def test_spots_hand_and_front_cameras_are_used_and_one_without_depth_is_named(played):
    sent = r.spot(cameras=("back", "frontleft", "frontright", "hand"))
    found, taken = played(r.without(sent, "/depth_registered/frontright/image"))
    assert [[frame.camera for frame in snapshot.frames] for snapshot in taken] == [["hand", "frontleft"]] * 6
    assert "frontright has no depth" in found.notes[0]


@pytest.mark.parametrize(("aligned", "fixed"), [(True, OPTICAL), (False, "camera_link")])
@pytest.mark.parametrize("base", ["/camera/camera", "/camera"])
def test_realsense_alone_gives_frames_and_no_state(played, base, aligned, fixed):
    found, taken = played(realsense(base, aligned))
    assert found.layout.frames.fixed == fixed and "heatmaps only" in found.notes[0]
    assert [snapshot.state for snapshot in taken] == [None] * 6
    assert np.array_equal(taken[0].frames[0].depth_mm, SCENE.depth_mm)
    np.testing.assert_allclose(
        taken[0].frames[0].fixed_from_camera, np.eye(4) if aligned else r.WRIST_FROM_CAMERA, atol=1e-9
    )


def test_without_the_gripper_no_state_is_invented(played):
    found, taken = played(r.without(PLAIN, "/joint_states"))
    assert "no joint arm_f1x" in found.notes[0] and found.layout.frames.fixed == "odom"
    assert [snapshot.state for snapshot in taken] == [None] * 6


def test_two_robots_are_an_ambiguity_that_the_mapping_settles(played):
    both = r.spot(name="left") + r.spot(3, name="right")
    with pytest.raises(SagaError, match=r"under /left and /right.*namespace: /left"):
        played(both)
    assert_plain(played(both, "namespace: right")[1], range(3))
    assert_plain(played(both, "namespace: /left/")[1])


def test_any_layout_can_be_mapped(played):
    names = {COLOR: "/arm/eye/rgb", DEPTH: "/arm/eye/z", COLOR_INFO: "/k", DEPTH_INFO: "/arm/eye/camera_info"}
    sent = r.changed(PLAIN, "/joint_states", lambda at: r.joints(at, "finger", 0.04))
    sent = r.renamed(sent, names | {"/joint_states": "/arm/joints", "/tf": "/poses"})
    with pytest.raises(SagaError, match=r"--config.*/arm/eye/rgb, /arm/eye/z"):
        played(sent)
    config = """
        namespace: arm
        cameras:
          wrist: {color: eye/rgb, depth: eye/z, color_info: /k}
        tf: /poses
        frames: {fixed: odom, hand: arm_link_wr1}
        gripper: {joint: finger, closed: 0, open: 4e-2}
    """
    _, taken = played(sent, config)
    assert_plain(taken)
    np.testing.assert_allclose(taken[0].state.fixed_from_hand, r.ODOM_FROM_BODY @ r.body_from_wrist(0.11), atol=1e-5)


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        (r.without(PLAIN, DEPTH), "camera hand has no depth images"),
        (r.without(PLAIN, COLOR), "camera hand has no colour images"),
        (r.without(PLAIN, COLOR_INFO, DEPTH_INFO), f"no calibration.*{COLOR_INFO}"),
        (r.without(PLAIN, "/tf_static"), f"no transform from odom to {SENSOR}.*/tf_static"),
        (r.renamed(native_depth(PLAIN)[:-1], NATIVE), "hand_depth_sensor is in neither"),
        (r.changed(PLAIN, COLOR, lambda at: r.image(at + 50, SENSOR, SCENE.rgb, "rgb8")), "no colour.*49.00 s away"),
        (r.changed(PLAIN, DEPTH, lambda at: r.image(at, SENSOR, SCENE.rgb, "rgb8")), f"{DEPTH}: .*rgb8 is not depth"),
        (realsense("/a") + realsense("/b"), "cameras under /a and /b"),
    ],
)
def test_what_is_missing_is_named(played, sent, message):
    with pytest.raises(SagaError, match=message):
        played(sent)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("camras: {}", "unknown key 'camras'.*cameras"),
        ("tf: /a\ntf: /b", "line 2.*duplicate key"),
        ("cameras:\n\thand: 1", "line 2"),
        ("# nothing", "is empty"),
        ("- hand", "key: value"),
        ("cameras: {hand: {color: /a}}", "hand needs its depth"),
        (f"cameras: {{hand: {{color: {COLOR}, depth: /typo}}}}", f"no messages on /typo.*{DEPTH}"),
        ("joint_states: /tf", "/tf holds tf2_msgs"),
        ("frames: {fixed: mapp}", "fixed frame mapp"),
        ("namespace: /nobody", "under /nobody"),
        ("gripper: {joint: thumb, closed: 0, open: 1}", "no joint thumb"),
        ("gripper: {joint: arm_f1x, closed: 0, open: '0,04'}", "two different numbers"),
        ("#" * 70_000, "larger than"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_mapping_is_refused_with_its_cause(played, config, message):
    with pytest.raises(SagaError, match=message):
        played(PLAIN, config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_mapping_saved_on_windows(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("# é\r\nnamespace: '/spot'\r\njoint_states:\xa0joints \r\n".encode(encoding))
    assert TopicMapping.load(tmp_path / "a.yaml") == TopicMapping("/spot", topics={"joint_states": "/spot/joints"})
