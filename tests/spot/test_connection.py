import logging
import socket
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_spot import clock, connection, kinematics
from saga_spot.connection import Connection
from saga_spot.login import Login
from saga_spot.state import read_state


@pytest.fixture
def credentials(monkeypatch):
    monkeypatch.setenv("BOSDYN_CLIENT_USERNAME", "someone")
    monkeypatch.setenv("BOSDYN_CLIENT_PASSWORD", "a secret")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("",), "no robot was named"),
        ((" ",), "no robot was named"),
        (("127.0.0.1:443",), "bare name"),
        (("https://127.0.0.1",), "bare name"),
        (("127.0.0.1", 70000), "not a port"),
    ],
)
def test_a_bad_address_is_named_before_anything_is_dialled(credentials, arguments, message):
    with pytest.raises(SagaError, match=message):
        Login.from_environment(*arguments)


def test_credentials_come_from_the_environment_and_are_never_shown(credentials, monkeypatch):
    login = Login.from_environment("127.0.0.1")
    assert (login.password, login.simulated) == ("a secret", False)
    assert "secret" not in repr(login)
    monkeypatch.delenv("BOSDYN_CLIENT_PASSWORD")
    with pytest.raises(SagaError, match="set BOSDYN_CLIENT_PASSWORD"):
        Login.from_environment("127.0.0.1")


def test_debug_logs_hold_no_password(sim, connect, caplog):
    with caplog.at_level(logging.DEBUG):
        read_state(connect())
    assert caplog.text
    assert sim.login.password not in caplog.text


def test_a_wrong_password_is_tried_once(sim):
    with pytest.raises(SagaError, match=r"rejected the login.*BOSDYN_CLIENT_PASSWORD"):
        Connection(replace(sim.login, password="wrong"))
    assert sim.referee.calls() == {"GetAuthToken": 1}


def test_a_password_that_stopped_working_is_tried_once(sim, connect):
    link = connect()
    sim.referee.set_faults(wrong_password=True)
    sim.referee.restart()
    for _ in range(10):
        with pytest.raises(SagaError, match="rejected the login"):
            read_state(link)
    assert sim.referee.calls()["GetAuthToken"] == 1


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_an_unreachable_robot_gives_one_line(sim, monkeypatch, listening):
    monkeypatch.setattr(connection, "TIMEOUT_SEC", 0.3)
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        if listening:
            nobody.listen()
        with pytest.raises(SagaError, match=r"^cannot reach the robot at 127\.0\.0\.1; check .*$") as error:
            Connection(replace(sim.login, port=nobody.getsockname()[1]))
    assert error.value.code == Code.ROBOT_UNREACHABLE


def test_what_a_cut_link_did_not_deliver_is_not_sent_when_it_comes_back(sim, connect):
    connect()
    patience_ms = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError), socket.fromfd(int(descriptor.name), socket.AF_INET6, socket.SOCK_STREAM) as link:
            if link.getpeername()[1:2] == (sim.login.port,):
                patience_ms.add(link.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT))
    assert patience_ms == {500}


def test_a_server_with_another_certificate_never_sees_the_password(sim):
    with pytest.raises(SagaError, match="certificate"):
        Connection(replace(sim.login, certificate=None))
    assert not sim.referee.calls()


def test_nothing_is_stamped_without_time_sync(sim, connect):
    sim.referee.set_faults(time_sync_fails=True)
    with pytest.raises(SagaError, match="clock"):
        connect()


@pytest.mark.parametrize("skew_sec", [3600.0, -3600.0])
def test_stamps_are_local_despite_an_hour_of_skew(sim, connect, skew_sec):
    sim.referee.set_faults(skew_sec=skew_sec)
    assert read_state(connect()).stamp == pytest.approx(time.time(), abs=5)


def test_time_sync_follows_a_drift_and_goes_on_after_failures(sim, connect, monkeypatch):
    monkeypatch.setattr(clock, "RESYNC_SEC", 0.05)
    link = connect()
    sim.referee.set_faults(time_sync_fails=True)
    calls = sim.referee.calls()["TimeSyncUpdate"]
    sim.until(lambda: sim.referee.calls()["TimeSyncUpdate"] > calls + clock.FAILURES)
    with pytest.raises(SagaError, match="does not synchronise"):
        link.clock.check()
    sim.referee.set_faults(time_sync_fails=False, skew_sec=77.0)
    sim.until(lambda: link.clock.skew_sec == pytest.approx(77.0))
    assert read_state(link).stamp == pytest.approx(time.time(), abs=5)
    link.clock.check()


@pytest.mark.parametrize("old_firmware", [False, True])
def test_the_state_is_the_simulators(sim, connect, old_firmware):
    sim.referee.set_faults(old_firmware=old_firmware)
    state, truth = read_state(connect()), sim.state()
    assert state.robot.fixed_from_body == pytest.approx(truth.fixed_from_body, abs=2e-3)
    assert state.robot.fixed_from_hand == pytest.approx(truth.fixed_from_hand, abs=2e-3)
    assert state.floor_z == pytest.approx(truth.fixed_from_body[2, 3] - 0.52, abs=0.01)
    wrist = kinematics.link_poses([state.joints[joint.name][0] for joint in kinematics.ARM])[-1]
    assert poses.distance(wrist, state.body_from_wrist) < 1e-3
    assert {"arm_f1x", "front_left_hip_x", "rear_right_knee"} <= state.joints.keys()


def test_only_a_world_frame_can_be_the_fixed_one(sim):
    with pytest.raises(SagaError, match="odom and vision"):
        Connection(sim.login, "body")
