import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from . import scenarios

UP = [sys.executable, "-m", "saga_bringup.cli", "up"]


def assignments(arguments):
    return [f"{name}:={value}" for name, value in arguments.items()]


@pytest.fixture(scope="class")
def truth():
    with tempfile.TemporaryDirectory() as name:
        arguments = assignments(scenarios.ARGUMENTS)
        process = subprocess.Popen([*UP, "spot", *arguments], env={**os.environ, "TMPDIR": name})
        try:
            yield scenarios.connect(Path(name), lambda: process.poll() is None or pytest.fail("the graph ended"))
        finally:
            process.send_signal(signal.SIGINT)
            assert process.wait(scenarios.PATIENCE_SEC) == 0
        assert not list(Path(name).glob("saga-*"))


class TestSpot(scenarios.SpotScenarios):
    def test_a_replay_predicts_chunks_on_the_bags_time_and_the_armed_robot_hears_none(self, truth, tmp_path):
        began, arguments = time.time(), assignments(scenarios.replay_arguments(tmp_path))
        with subprocess.Popen([*UP, "replay", *arguments], stderr=subprocess.PIPE, text=True) as process:
            try:
                domain_id = int(re.search(r"ROS_DOMAIN_ID=(\d+)", process.stderr.readline())[1])
                scenarios.check_replay(domain_id, lambda: process.poll() is not None)
            finally:
                process.terminate()
                print(process.stderr.read())
        assert process.returncode == 0
        assert truth.lease_owner() and not truth.commands(began + 1.0)  # The test before ends with a stop.


def failure_of(*arguments, **environment):
    """The lines of a graph that does not start, apart from the simulator's greeting."""
    done = subprocess.run([*UP, *arguments], env={**os.environ, **environment}, capture_output=True, text=True)
    assert done.returncode == 2
    return [line for line in done.stderr.splitlines() if not line.startswith(("simulated Spot", "[INFO]"))]


def test_a_wrong_checkpoint_gives_one_line():
    (line,) = failure_of("spot", "sim:=true", f"checkpoint:={__file__}")
    assert line.startswith(f"saga: policy: {__file__} is not a readable policy checkpoint")


def test_an_unreachable_robot_gives_one_line(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (tmp_path / "port.yaml").write_text(f"driver: {{ros__parameters: {{port: {deaf.getsockname()[1]}}}}}")
        login = {"BOSDYN_CLIENT_USERNAME": "user", "BOSDYN_CLIENT_PASSWORD": "secret"}
        (line,) = failure_of("spot", "hostname:=127.0.0.1", f"config:={tmp_path}/port.yaml", **login)
    assert line.startswith("saga: driver: ") and "127.0.0.1" in line and "secret" not in line
