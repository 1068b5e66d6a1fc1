"""The driver as a process, over DDS."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat
from sensor_msgs.msg import CompressedImage, Image
from tf2_msgs.msg import TFMessage

from saga_core.errors import Code
from saga_ros import images, names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_spot import kinematics

PATIENT = {"limits.state_age_sec": 10.0, "limits.chunk_age_sec": 10.0, "depth_age_sec": 20.0}


@pytest.fixture
def launch(sim):
    def launch(password=sim.login.password, **parameters):
        words = [word for name, value in (PATIENT | parameters).items() for word in ("-p", f"{name}:={value}")]
        environment = os.environ | {"BOSDYN_CLIENT_USERNAME": sim.login.username, "BOSDYN_CLIENT_PASSWORD": password}
        command = [sys.executable, "-m", "saga_spot.nodes.driver", "--ros-args", *words]
        process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        return process

    with ExitStack() as stack:
        yield launch


@pytest.fixture
def as_real(sim):
    return {"hostname": sim.login.hostname, "port": sim.login.port, "certificate": sim.login.certificate}


class Executive:
    def __init__(self, sim, session):
        self.sim, self.session, self.goals = sim, session, 0
        self.statuses = session.record(DriverStatus, names.DRIVER_STATUS)
        self.beats = session.node.create_publisher(Heartbeat, names.HEARTBEAT, qos.NEWEST)
        self.chunks = session.node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        session.wait(lambda: self.statuses and self.chunks.get_subscription_count(), 120)

    def run(self, until=lambda: False, spoil=lambda beat, chunk: None):
        """Send a goal until it fails, and return why, or until a condition holds."""
        self.goals += 1
        goal_id = f"goal {self.goals}"

        def send():
            beat = messages.heartbeat(time.time(), "odom", goal_id)
            chunk = messages.from_chunk(self.sim.circling(goal_id, messages.to_state(self.statuses[-1])), "odom", True)
            spoil(beat, chunk)
            self.beats.publish(beat)
            self.chunks.publish(chunk)

        timer = self.session.node.create_timer(0.1, send)
        self.session.wait(lambda: self.statuses[-1].failed_goal_id == goal_id or until(), 30)
        self.session.node.destroy_timer(timer)
        status = self.statuses[-1]
        failure = messages.to_error(status.failure) if status.failed_goal_id == goal_id else None
        if failure and failure.code == Code.NODE_SILENT:  # A loaded machine held the heartbeat up.
            assert self.goals < 20
            return self.run(until, spoil)
        return failure


@pytest.mark.parametrize("prefix", ["", "spot/"])
def test_topics_and_transforms_make_true_snapshots(sim, launch, session, prefix):
    launch(simulator=sim.run_folder, frame_prefix=f"'{prefix}'")
    moving = session.record(TFMessage, "/tf")
    session.wait(lambda: len(moving) > 2, 120)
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
    driver = launch(simulator=sim.run_folder, enable_motion=True)
    executive = Executive(sim, session)
    for reason, spoil in {
        "frame 'map'": lambda beat, chunk: setattr(chunk.header, "frame_id", "map"),
        "no multiple": lambda beat, chunk: chunk.vectors.pop(),
        "not finite": lambda beat, chunk: beat.avoid.extend([np.nan] * 3),
    }.items():
        assert reason in str(executive.run(spoil=spoil))
    assert not sim.trajectories()

    assert executive.run(until=lambda: len(sim.trajectories()) > 5) is None
    assert sim.travel_m(sim.began, 0) > 0.02
    driver.send_signal(signal.SIGINT)
    assert driver.wait(30) == 0
    assert sim.commands()[-1].kinds == ("stop_request", "arm_stop_command")
    assert sim.referee.lease_owner() == ""
    log = driver.stderr.read()
    assert "Traceback" not in log
    assert sim.login.password not in log


def test_a_robot_named_by_address_is_real_and_refuses_simulation_only_motion(sim, launch, session, as_real):
    launch(**as_real, enable_motion=True)
    executive = Executive(sim, session)
    assert "allow_simulation_only" in str(executive.run())
    assert not executive.statuses[-1].simulated
    assert not sim.trajectories()


def test_a_killed_driver_leaves_the_robot_still(sim, launch, session, as_real):
    driver = launch(**as_real, enable_motion=True, allow_simulation_only=True)
    assert Executive(sim, session).run(until=lambda: len(sim.trajectories()) > 5) is None
    driver.kill()
    driver.wait()
    assert sim.travel_m(time.time() + 0.5) < 0.005


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"password": "wrong"}, "rejected the login"),
        ({"hostname": "''"}, "no robot was named"),
        ({"certificate": __file__}, "certificate"),
        ({"certificate": "''"}, "cannot reach"),
        ({"use_sim_time": True}, "use_sim_time"),
    ],
)
def test_a_bad_start_gives_one_line(sim, launch, as_real, change, message):
    driver = launch(**as_real | change, enable_motion=True)
    assert driver.wait(120) == 2
    (line,) = driver.stderr.read().splitlines()
    assert message in line
    assert sim.referee.calls().total() <= 1
