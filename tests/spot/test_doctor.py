import json
from dataclasses import replace

import numpy as np
import pytest
from bosdyn.api.estop_pb2 import EstopConfig
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_bringup import cli
from saga_core.cameras import Intrinsics
from saga_ros import images
from saga_ros.nodes import messages
from saga_ros.topics import CAMERAS, Layout
from saga_ros.transforms import set_transform
from saga_spot.doctor import robot, topics
from saga_spot.doctor.findings import Level, depth_fill
from saga_spot.doctor.topics import Heard, Publisher, Survey

from .rigs import Executive

DEPTH, COLOR, SENSOR = "depth_registered/hand/image", "camera/hand/image", "hand_color_image_sensor"
CONTROL = {"AcquireLease", "TakeLease", "PowerCommand", "RobotCommand"}


def doctor(capsys, *words):
    status = cli.main(["doctor", "--json", "--no-models", *map(str, words)])
    checks = json.loads(capsys.readouterr().out)["checks"]
    return status, {check["subject"]: (check["level"], check["text"]) for check in checks}


def faults(findings):
    return {f.subject: f"{f.level.value}: {f.text}" for f in findings if f.level is not Level.OK}


def transforms(stamp, *edges):
    return TFMessage(transforms=[set_transform(TransformStamped(), stamp, *edge, np.eye(4)) for edge in edges])


def survey(depth_hz=5, age_sec=0.05, fill=1.0, frozen=False, prefix="", static=(("arm_link_wr1", SENSOR),)):
    """Two seconds of a hand camera."""
    layout, rng = Layout.spot(["hand"]), np.random.default_rng(0)
    heard = {}
    for topic, kind in layout.topics(color=True).items():
        heard[topic] = replace(Heard.of(kind), publishers=[Publisher("driver", kind, True, topic == "/tf_static")])
    heard["/tf_static"].add(transforms(0.0, *static), 100.0)
    moving = [
        [prefix + frame for frame in edge] for edge in (("odom", "body"), ("body", "hand"), ("body", "arm_link_wr1"))
    ]
    for stamp in np.arange(100, 102.01, 0.05):
        heard["/tf"].add(transforms(stamp, *moving), stamp + age_sec)
        joints = JointState(header=messages.header(stamp, ""), name=["arm_f1x"], position=[0.0])
        heard["joint_states"].add(joints, stamp + age_sec)
    for stamp in np.arange(100, 102, 1 / depth_hz):
        header = messages.header(stamp, SENSOR)
        depth = (900 if frozen else rng.integers(900, 999, (10, 10))) * (np.arange(100).reshape(10, 10) < 100 * fill)
        for topic, pixels in ((DEPTH, depth.astype(np.uint16)), (COLOR, np.zeros((10, 10, 3), np.uint8))):
            heard[topic].add(images.set_image(Image(header=header), pixels), stamp + age_sec)
            info = images.set_camera_info(CameraInfo(header=header), Intrinsics(9, 9, 5, 5), 10, 10)
            heard[topic.replace("/image", "/camera_info")].add(info, stamp + age_sec)
    return Survey(layout, heard, frozenset(heard), 102 + age_sec)


def test_a_body_camera_always_sees_the_floor_so_empty_depth_fails():
    assert depth_fill("frontleft", np.zeros((4, 4), np.uint16)).level is Level.FAIL


def test_sound_topics_have_no_fault():
    assert faults(topics.examine(survey())) == {}


@pytest.mark.parametrize(
    ("change", "subject", "text"),
    [
        ({"depth_hz": 3}, DEPTH, "warn: 3.0 Hz from driver (reliable)"),
        ({"depth_hz": 0.6}, DEPTH, "fail: 0.6 Hz"),
        ({"age_sec": 3600}, "clock skew", "3600.00 s old"),
        ({"age_sec": -2}, "clock skew", "2.00 s in the future"),
        ({"fill": 0.03}, "hand depth fill", "warn: 3% of pixels"),
        ({"fill": 0}, "hand depth fill", "warn: 0% of pixels"),
        ({"frozen": True}, "hand depth", "is frozen"),
        ({"static": ()}, "hand transforms", f"{SENSOR} is in neither /tf nor /tf_static"),
        ({"static": [("body", "arm_link_wr1")]}, "frame arm_link_wr1", "on /tf and from body on /tf_static"),
        ({"prefix": "other/"}, "frame body", "there is only other/body"),
    ],
)
def test_a_fault_in_the_messages_is_named(change, subject, text):
    assert text in faults(topics.examine(survey(**change)))[subject]


@pytest.mark.parametrize(
    ("topic", "publishers", "text"),
    [
        (DEPTH, lambda p: [], "give spot_ros2 depth_registered_mode"),
        (COLOR, lambda p: [], "give spot_ros2 uncompress_images"),
        ("joint_states", lambda p: [], "nothing publishes it"),
        (DEPTH, lambda p: [p, replace(p, node="bag")], "driver and bag both publish it"),
        (DEPTH, lambda p: [replace(p, type_name="std_msgs/msg/String")], "String, not sensor_msgs/msg/Image"),
        (DEPTH, lambda p: [p], "driver offers it, but nothing came"),
        ("/tf_static", lambda p: [replace(p, latched=False)], "must be reliable and transient local"),
    ],
)
def test_why_a_topic_is_silent_is_named(topic, publishers, text):
    sound = survey()
    heard = sound.heard | {topic: replace(Heard.of(""), publishers=publishers(sound.heard[topic].publishers[0]))}
    others = frozenset({"depth/hand/image", "camera/hand/compressed"})
    assert text in faults(topics.examine(replace(sound, heard=heard, published=others)))[topic]


def test_what_is_wrong_with_a_robot_is_named_and_it_is_not_touched(sim, operator):
    estop = operator.ensure_client("estop")
    estop.set_config(EstopConfig(), estop.get_config().unique_id)
    operator.ensure_client("lease").acquire()
    sim.referee.set_faults(docked=True, grey=True, old_firmware=True, failing={"hand"}, frozen={"frontleft"})
    before, found = sim.referee.calls(), faults(robot.examine(sim.login, CAMERAS))
    for subject, text in {
        "robot state": "undock",
        "robot e-stop": "no e-stop endpoint",
        "hand_depth": "failed",
        "frontleft_depth": "frozen",
        "frontright_fisheye_image": "warn: grey",
        "robot lease": "held by tablet",
    }.items():
        assert text in found[subject]
    assert "frontright_depth" not in found
    assert not (sim.referee.calls() - before).keys() & CONTROL


def test_a_wrong_password_is_tried_once_and_absent_topics_are_named(sim, capsys):
    sim.referee.set_faults(wrong_password=True)
    status, checks = doctor(capsys, "--simulator", sim.run_folder)
    assert (status, sim.referee.calls()) == (1, {"GetAuthToken": 1})
    assert "rejected the login" in checks["robot"][1] and "has no Spot's cameras" in checks["topics"][1]


def test_a_bad_checkpoint_and_an_absent_encoder_are_named(capsys, monkeypatch, tmp_path):
    def models(*words):
        cli.main(["doctor", "--json", *words])
        return {check["subject"]: check for check in json.loads(capsys.readouterr().out)["checks"]}

    monkeypatch.setattr("saga_bringup.commands.doctor._topics", lambda *_, **__: ())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    shipped, wrong = models(), models("--checkpoint", __file__)
    assert shipped["policy"]["level"] == "ok" and "allow_simulation_only" in shipped["policy"]["text"]
    assert shipped["encoder"]["level"] == "warn" and "saga download" in shipped["encoder"]["text"]
    assert wrong["policy"]["level"] == "fail" and "not a readable policy checkpoint" in wrong["policy"]["text"]


def test_it_finds_a_named_robot_by_itself(sim, launch, session, capsys):
    sim.referee.set_faults(skew_sec=3600.0)
    launch(simulator=sim.run_folder, name="rex")
    Executive(sim, session, "rex/")
    _, checks = doctor(capsys, "--simulator", sim.run_folder, "--seconds", 3)
    assert "/rex" in checks["topics"][1] and checks["robot clock"][1].startswith("+3600.000 s")
    assert "Hz from driver (reliable)" in checks[DEPTH][1]
    for subject in ("robot lease", "frontleft depth fill", *(f"{camera} transforms" for camera in CAMERAS)):
        assert checks[subject][0] == "ok"
    assert "node /rex/driver" in checks
    assert not sim.referee.calls().keys() & CONTROL
