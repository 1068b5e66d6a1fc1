"""`saga record` as a process, over DDS, beside our driver and a simulated Spot whose lease another client holds."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from std_msgs.msg import String

from saga_bags.bag import Bag
from saga_bags.episodes import find_episodes, is_simulated, start_marker
from saga_bags.writing import BagWriter
from saga_bringup.cli import main
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask
from saga_sim.server import referee
from saga_spot.connection import Connection
from saga_spot.login import Login

from .checks import read

DEPTH = "/rex/depth_registered/hand/image"
LOGGED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def started(stack, module, *arguments, **options):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **options))
    stack.callback(process.terminate)
    return process


@pytest.fixture(scope="module")
def robot():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        started(stack, "saga_sim.server", "--run-dir", folder / "run", "--referee", folder / "referee")
        parameters = f"simulator:={folder / 'run'}", "frame_prefix:=rex/", "cameras:=[hand]"
        words = [word for parameter in parameters for word in ("-p", parameter)]
        tablet = stack.enter_context(closing(Connection(Login.from_simulator(folder / "run", 120))))
        tablet.client("lease").acquire()
        for _ in range(3):  # On a loaded machine the simulator may answer the driver's login too late.
            driver = started(stack, "saga_spot.nodes.driver", "--ros-args", "-r", "__ns:=/rex", *words, **LOGGED)
            if any(line.endswith("ready\n") for line in driver.stdout):
                break
        assert driver.poll() is None
        yield referee.connect(folder / "referee")


@pytest.fixture
def record(robot, tmp_path):
    def start(*arguments):
        words = "record", "--out", tmp_path / "bag", "--namespace=rex", "--wait=60", "--json", *arguments
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = started(stack, "saga_bringup.cli", *words, text=True, bufsize=1, **pipes)
        until_it_says(process, "recording hand")
        return process

    with ExitStack() as stack:
        yield start


def until_it_says(process, words):
    assert any(words in line for line in process.stderr)


def counted(folder):
    information = yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    return {one["topic_metadata"]["name"]: one["message_count"] for one in information["topics_with_message_count"]}


def last_message_time(folder):
    with Bag(folder) as bag:
        return next(bag.read(bag.find(bag.types)[-1:])).time


def test_a_standard_bag_with_marked_episodes_while_another_client_holds_the_lease(robot, record, session, tmp_path):
    folder, owner = tmp_path / "bag", robot.lease_owner()
    process = record("--role", "grasp=mug")
    for line, answer in ("", "1 started"), ("place=bin", "2 started"), ("d", "2 discarded"):
        print(line, file=process.stdin)
        until_it_says(process, answer)
    pedal = session.node.create_publisher(String, "/rex/saga/episode", 10)
    session.wait(pedal.get_subscription_count, 60)
    pedal.publish(String(data=start_marker(Subtask({"grasp": "can"}))))
    session.wait(lambda: counted(folder)["/rex/saga/episode"] == 4, 60)
    process.send_signal(signal.SIGINT)
    report = json.loads(process.stdout.read())
    assert (process.wait(), report["warning"]) == (0, "")

    assert owner and robot.lease_owner() == owner and not robot.commands()
    with AnyReader([folder]) as reader:
        messages = [reader.deserialize(data, connection.msgtype) for connection, _, data in reader.messages()]
        (static,) = reader.topics["/tf_static"].connections
    assert len(messages) == sum(counted(folder).values()) == sum(report["messages"].values())
    assert static.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL
    bag, found, taken = read(folder)
    assert taken[0].state and not bag.damage and found.layout.cameras[0].color == "/rex/camera/hand/compressed"
    with Bag(folder) as bag:
        assert [episode.subtask.roles["grasp"] for episode in find_episodes(bag, topic=found.markers)] == ["mug", "can"]
        assert is_simulated(bag)


def test_kill_9_leaves_all_that_was_flushed(record, session, tmp_path):
    process, now = record(), time.time()
    session.wait(lambda: last_message_time(tmp_path / "bag") > now, 60)
    process.kill()
    process.wait()
    bag, _, taken = read(tmp_path / "bag")
    assert taken and bag.is_cut_off
    assert len(bag.find([DEPTH])) >= counted(tmp_path / "bag")[DEPTH] > 0


def test_a_write_that_fails_ends_the_recording_with_the_cause_and_keeps_it(record, tmp_path):
    process = record()
    size = (tmp_path / "bag" / "bag_0.mcap").stat().st_size + 200_000
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
    assert "file too large" in json.loads(process.stdout.read())["message"] and process.wait() == 2
    bag, _, taken = read(tmp_path / "bag")
    assert taken and len(bag.find([DEPTH])) >= counted(tmp_path / "bag")[DEPTH] > 0


def test_on_a_disk_that_is_nearly_full_the_bag_is_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    writer = BagWriter(tmp_path / "bag", {"/note": "std_msgs/msg/String"}, "")
    with pytest.raises(SagaError, match="MB of the disk is free"), writer:
        writer.write("/note", 1, b"\0\1\0\0\3\0\0\0hi\0")
        writer.flush()
    with Bag(tmp_path / "bag") as bag:
        assert bag.first("/note").data == "hi" and not bag.damage


def test_nothing_is_written_over_a_recording_or_without_a_robot(tmp_path, capsys):
    (tmp_path / "monday.mcap").touch()
    assert main(["record", "--out", str(tmp_path)]) == 2
    assert "never replaced" in capsys.readouterr().err
    assert main(["record", "--out", str(tmp_path / "new"), "--namespace", "nobody", "--wait", "1"]) == 2
    assert not (tmp_path / "new").exists()
