"""The whole graphs, as processes."""

import os
import re
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from saga_bringup import cli
from saga_bringup.demos import icub as demo
from saga_sim.icub import show
from saga_sim.icub.dataset import WEIGHTS
from saga_sim.icub.table import RATE_HZ
from saga_tool_use import dumps


def test_the_demo_reports_a_trial_once_and_nothing_else(network, tmp_path, monkeypatch):
    monkeypatch.setattr(show, "REST_SEC", 2.0)  # A busy machine may drop frames.
    outcome = demo.run(0, tmp_path / "demo.mp4", show.acts(0, trials=1, stillness_sec=0))
    assert outcome.success, outcome.text
    assert (outcome.data["right"], outcome.data["false_events"]) == (1, 0)
    assert (tmp_path / "demo.mp4").stat().st_size > 10_000


def test_the_demo_starts_no_name_server_without_a_namespace(tmp_path, monkeypatch, capsys):
    pytest.importorskip("yarp")
    (tmp_path / "unshare").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "unshare").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))  # Nor could it find one.
    monkeypatch.chdir(tmp_path)
    assert cli.main(["demo", "icub"]) == 2
    assert "forbids the network namespace" in capsys.readouterr().err


def test_the_same_node_runs_on_a_bag(tmp_path):
    store, acts = get_typestore(Stores.ROS2_HUMBLE), show.acts(1)
    frames = list(next(acts).frames)[-1:] * 3 * RATE_HZ  # Long rests, in which a busy machine may drop frames.
    trial = next(acts)
    frames += trial.frames
    frames += frames[-1:] * 2 * RATE_HZ
    kind = "sensor_msgs/msg/CompressedImage"
    with Writer(tmp_path / "bag", version=8) as bag:
        connection = bag.add_connection("/cam/left/compressed", kind, typestore=store)
        for index, frame in enumerate(frames):
            stamp = 10**12 + index * 10**9 // RATE_HZ
            moment = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
            header = store.types["std_msgs/msg/Header"](moment, "eye")
            message = store.types[kind](header, "png", np.ravel(cv2.imencode(".png", frame[..., ::-1])[1]))
            bag.write(connection, stamp, store.serialize_cdr(message, kind))
    command = [sys.executable, "-m", "saga_bringup.cli", "up", "icub_replay", f"bag:={tmp_path / 'bag'}"]
    played = subprocess.run([*command, f"model:={WEIGHTS}"], capture_output=True, text=True, timeout=180)
    assert played.returncode == 0, played.stderr
    assert re.findall(r"classifier\] (\w+), (\w+)", played.stderr) == [trial.truth]


@pytest.mark.parametrize("flags", [(), ("--txTime", "--rxTime")])
def test_what_yarpdatadumper_writes_is_read(network, tmp_path, flags):
    network.start_grabber("/icub/cam/right", 66, 48)
    dumper = network.start(
        "yarpdatadumper", "--name", "/dump", "--type", "image", "--dir", "dump", *flags, cwd=tmp_path
    )
    deadline = time.monotonic() + 60
    while network.start("yarp", "connect", "/icub/cam/right", "/dump").wait() or len(list(tmp_path.rglob("*.ppm"))) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    os.kill(dumper.pid, signal.SIGINT)
    dumper.wait(60)
    dump = dumps.Dump.open(tmp_path / "dump")
    stamp, (image,) = next(dumps.frames([dump]))
    assert (dump.camera, image.shape, stamp) == ("right", (48, 66, 3), pytest.approx(time.time(), abs=200))
