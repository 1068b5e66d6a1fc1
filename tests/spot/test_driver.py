"""The driver as a process, over DDS."""

import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat
from sensor_msgs.msg import CompressedImage, Image
from tf2_msgs.msg import TFMessage

from saga_bringup import cli
from saga_core.commands import Outcome
from saga_core.errors import Code
from saga_ros import images, names
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_spot import kinematics

from .rigs import STOP, Executive


@pytest.mark.parametrize("name", ["", "spot"])
def test_topics_and_transforms_make_true_snapshots(sim, launch, name):
    launch(simulator=sim.run_folder, name=name)
    with Session("test", name) as session:
        check_topics(sim, session, f"{name}/" if name else "")


def check_topics(sim, session, prefix):
    moving = session.record(TFMessage, "/tf")
    session.wait(lambda: len(moving) > 2, 120)
    before = sim.referee.traffic()
    session.wait(lambda: (sim.referee.traffic() - before)["hand_depth"] >= 3 * 224 * 171 * 2, 60)
    assert (sim.referee.traffic() - before).keys() == {"hand_depth", "frontleft_depth", "frontright_depth"}
    static = session.record(TFMessage, "/tf_static", qos.STATIC_TRANSFORMS)
    raw, jpeg = session.record(Image, "camera/hand/image"), session.record(CompressedImage, "camera/hand/compressed")
    statuses, health = (
        session.record(DriverStatus, names.DRIVER_STATUS),
        session.record(DiagnosticArray, "/diagnostics"),
    )
    snapshots = []
    Feed(session.node, FeedParameters(frame_prefix=prefix), True, snapshots.append)
    session.wait(lambda: snapshots and raw and jpeg and static and statuses and health, 60)

    truth, snapshot = sim.state(), snapshots[-1]
    assert snapshot.state.fixed_from_hand == pytest.approx(truth.fixed_from_hand, abs=2e-3)
    mounts = {"body": truth.fixed_from_body, "wrist": truth.fixed_from_hand @ np.linalg.inv(kinematics.WRIST_FROM_HAND)}
    assert len(snapshot.frames) == 3
    for frame in snapshot.frames:
        camera = kinematics.CAMERAS[frame.camera]
        assert frame.fixed_from_camera == pytest.approx(mounts[camera.parent] @ camera.parent_from_camera, abs=2e-3)
    assert (raw[-1].encoding, raw[-1].header.frame_id) == ("bgr8", f"{prefix}hand_color_image_sensor")
    assert np.abs(images.to_rgb(raw[-1]).astype(int) - images.to_rgb(jpeg[-1])).mean() < 2

    def edges(message):
        return {edge.child_frame_id: edge.header.frame_id for edge in message.transforms}

    def named(**parents):
        return {prefix + child: prefix + parent for child, parent in parents.items()}

    assert edges(moving[-1]) == named(body="odom", hand="body", arm_link_wr1="body")
    assert edges(static[-1]) == named(
        hand_color_image_sensor="arm_link_wr1", frontleft_fisheye="body", frontright_fisheye="body"
    )
    assert (statuses[-1].simulated, statuses[-1].unavailable.code) == (True, Code.MOTION_DISABLED)
    assert "state (Hz)" in {value.key for value in health[-1].status[0].values}
    assert not sim.referee.calls().keys() & {"AcquireLease", "PowerCommand", "RobotCommand"}


def test_bad_messages_end_their_goal_good_ones_move_and_ctrl_c_stops(sim, launch, session):
    sim.referee.reset(carrying=True)
    driver = launch(simulator=sim.run_folder, enable_motion=True)
    executive = Executive(sim, session, gripper_closed=True)
    for reason, spoil in {
        "frame 'map'": lambda beat, chunk: setattr(chunk.header, "frame_id", "map"),
        "no multiple": lambda beat, chunk: chunk.vectors.pop(),
        "not finite": lambda beat, chunk: beat.avoid.extend([np.nan] * 3),
    }.items():
        assert reason in str(executive.run(spoil=spoil))
    assert not sim.trajectories()

    assert executive.run(until=lambda: len(sim.trajectories()) > 5) is None
    assert sim.travel_m(sim.trajectories()[0].time, 0) > 0.02
    driver.send_signal(signal.SIGINT)
    assert driver.wait(30) == 0
    assert sim.commands()[-1].kinds == STOP
    assert sim.referee.lease_owner() == "" and sim.referee.is_carrying()
    log = driver.stderr.read()
    assert "Traceback" not in log
    assert sim.login.password not in log


def test_a_robot_named_by_address_is_real_and_refuses_simulation_only_motion(sim, launch, session, as_real):
    launch(**as_real, enable_motion=True)
    executive = Executive(sim, session)
    assert "allow_simulation_only" in str(executive.run())
    assert not executive.statuses[-1].simulated
    assert not sim.trajectories()


def test_a_killed_driver_leaves_the_robot_still_and_holding(sim, launch, session, as_real):
    sim.referee.reset(carrying=True)
    driver = launch(**as_real, enable_motion=True, allow_simulation_only=True)
    assert Executive(sim, session, gripper_closed=True).run(until=lambda: len(sim.trajectories()) > 5) is None
    driver.kill()
    driver.wait()
    assert sim.travel_m(time.time() + 0.5) < 0.005
    assert sim.referee.is_carrying()


def test_a_demo_beside_an_armed_driver_moves_nothing(sim, launch, session, monkeypatch, tmp_path):
    def demo(seed, video):
        with Session("demo") as own:
            beats = own.node.create_publisher(Heartbeat, names.HEARTBEAT, qos.NEWEST)
            chunks = own.node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
            for _ in range(12):
                beats.publish(messages.heartbeat(time.time(), "odom", "demo"))
                chunks.publish(messages.from_chunk(sim.circling("demo", sim.state()), "odom"))
                armed.statuses.clear()
                session.wait(lambda: armed.statuses, 30)
        return Outcome("")

    launch(simulator=sim.run_folder, enable_motion=True)
    armed = Executive(sim, session)
    monkeypatch.setattr("saga_bringup.demos.spot.run", demo)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["demo"]) == 0
    assert not sim.trajectories()
    assert armed.run(until=sim.trajectories) is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"password": "wrong"}, "rejected the login"),
        ({"certificate": __file__}, "certificate"),
        ({"use_sim_time": True}, "use_sim_time"),
        ({"username": "admin"}, "set BOSDYN_CLIENT_USERNAME"),
    ],
)
def test_a_bad_start_gives_one_line(sim, launch, as_real, change, message):
    driver = launch(**as_real | change, enable_motion=True)
    assert driver.wait(120) == 2
    (line,) = driver.stderr.read().splitlines()
    assert message in line
    assert sim.referee.calls().total() <= 1
