import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import bosdyn.client
import pytest

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_sim.server import referee
from saga_sim.server.faults import Faults
from saga_spot.connection import Connection
from saga_spot.login import Login

from .rigs import PATIENT, RULES, Rig

PATIENCE_SEC = 30.0


@dataclass
class Simulator:
    run_folder: Path
    login: Login
    referee: referee.Referee
    began: float = 0.0

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SEC
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)
        return result

    def state(self):
        return self.until(lambda: self.referee.motion(time.time() - 0.1))[-1]

    def commands(self, since=0.0):
        return self.referee.commands(max(since, self.began))

    def trajectories(self, since=0.0):
        return [c for c in self.commands(since) if "arm_cartesian_command" in c.kinds and not c.refusal]

    def travel_m(self, since, seconds=0.3):
        """How far the hand or the body strayed in a period, which is waited for."""
        self.until(lambda: self.referee.motion(since + seconds))
        first, *rest = self.referee.motion(since)
        parts = ("fixed_from_body", "fixed_from_hand")
        return max((poses.distance(getattr(first, p), getattr(s, p)) for s in rest for p in parts), default=0.0)

    def circling(self, goal_id, state, gripper_closed=False):
        """A chunk that keeps the hand moving for as long as such chunks come."""
        hand, actions, body = state.fixed_from_hand, [], state.fixed_from_body
        for step in range(1, 9):
            phase = 2 * (state.stamp + step * STEP_SEC)
            target = body @ poses.from_euler((0.65, 0.08 * math.cos(phase), 0.5 + 0.08 * math.sin(phase)), pitch=1.0)
            hand = poses.step_towards(hand, target, 0.04, 0.2)
            actions.append(Action(body, hand, gripper_closed))
        return Chunk.from_actions(goal_id, state.stamp, actions)


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as name:
        run_folder, socket = Path(name) / "run [1]", Path(name) / "referee"
        command = [
            sys.executable,
            "-m",
            "saga_sim.server",
            "--seed=10000",
            "--run-dir",
            run_folder,
            "--referee",
            socket,
        ]
        process = subprocess.Popen(command)
        try:
            yield Simulator(run_folder, Login.from_simulator(run_folder, 120), referee.connect(socket))
        finally:
            process.terminate()
            assert process.wait(PATIENCE_SEC) == 0
        assert not list(run_folder.iterdir())


@pytest.fixture
def sim(server):
    """A healthy robot that has just booted."""
    server.referee.set_faults(**asdict(Faults()))
    server.referee.restart()
    server.referee.reset()
    server.began = time.time()
    return server


@pytest.fixture
def connect(sim):
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(closing(Connection(sim.login, *args)))


@pytest.fixture
def start(sim, connect):
    rigs = []

    def start(fixed_frame="odom", **rules):
        rigs.append(Rig(sim, connect(fixed_frame), replace(RULES, **rules), stack))
        return rigs[-1]

    with ExitStack() as stack:
        yield start
    assert not any(rig.crashes for rig in rigs)
    assert not sim.referee.calls().keys() & {"RegisterEstopEndpoint", "EstopCheckIn"}


@pytest.fixture
def launch(sim):
    def launch(password=sim.login.password, name="", **parameters):
        parameters["frame_prefix"] = f"{name}/" if name else "''"
        words = [word for key, value in (PATIENT | parameters).items() for word in ("-p", f"{key}:={value}")]
        environment = os.environ | {"BOSDYN_CLIENT_USERNAME": sim.login.username, "BOSDYN_CLIENT_PASSWORD": password}
        command = [sys.executable, "-m", "saga_spot.nodes.driver", "--ros-args", "-r", f"__ns:=/{name}", *words]
        process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        return process

    with ExitStack() as stack:
        yield launch


@pytest.fixture
def as_real(sim):
    return {"hostname": sim.login.hostname, "port": sim.login.port, "certificate": sim.login.certificate}


@pytest.fixture
def spot_ros2():
    """Starts a stand-in for that driver."""

    def spot_ros2(run_folder, name="", cameras=("hand",)):
        command = [sys.executable, Path(__file__).with_name("spot_ros2.py"), run_folder, name, *cameras]
        process = stack.enter_context(subprocess.Popen(command))
        stack.callback(process.terminate)

    with ExitStack() as stack:
        yield spot_ros2


@pytest.fixture
def tablet(sim):
    """Another client, made with nothing but the SDK. It has not logged in."""
    sdk = bosdyn.client.create_standard_sdk("tablet")
    sdk.cert = sim.login.certificate.read_bytes()
    robot = sdk.create_robot(sim.login.hostname)
    robot.update_secure_channel_port(sim.login.port)
    yield robot
    robot._shutdown()
    robot.shutdown()


@pytest.fixture
def operator(sim, tablet):
    """That client, logged in."""
    tablet.authenticate(sim.login.username, sim.login.password)
    return tablet
