import json
import subprocess
import sys

import av
import numpy as np
import pytest

from saga_bringup import cli, video


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([name, "--help"])
    assert "--json" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    code = "import sys, atexit, saga_bringup.cli as c; atexit.register(lambda: print(*sys.modules)); c.main([])"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"demo", "saga_bringup.cli"} <= set(words) and not {"numpy", "rclpy", "torch"} & set(words)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("dance", "invalid choice"),
        ("demo --seed -1", "whole number"),
        ("stop --now", "unrecognized arguments: --now"),
        ("stop --namespace 7-up", "no ROS namespace"),
        ("do", "give one of"),
        ("do --role grab=mug", "unknown role 'grab'"),
        ("do --role grasp=mug --timeout 0", "above 0"),
        ("do never put the mug in the basket", "did not understand"),
        ("up spot", "sim:=true"),
        ("up spot sim=true", "name:=value"),
        ("up spot simm:=true", "no argument simm"),
        ("up spot sim:=maybe", "true or false"),
        ("up spot sim:=true hostname:=127.0.0.1", "either"),
        ("up spot sim:=true spot_name:=my-spot", "letters, digits"),
        ("up spot sim:=true config:=missing.yaml", "cannot read"),
        ("up spot sim:=true driver:=other", "saga or spot_ros2"),
        ("up spot sim:=true machine:=laptop", "robot or workstation"),
        ("up replay", "bag:=PATH"),
    ],
)
def test_bad_input_gives_one_line_and_status_two(words, reason, capsys):
    assert cli.main(["--json", *words.split()]) == 2
    out, err = capsys.readouterr()
    assert reason in err and err.count("\n") == 1
    assert json.loads(out)["success"] is False


def test_videos_are_h264_that_browsers_play(tmp_path):
    with video.recording(tmp_path / "a.mp4", 5) as append:
        for _ in range(7):
            append(video.captioned(np.full((61, 81, 3), (200, 0, 0), np.uint8), "caption"))
    with av.open(tmp_path / "a.mp4") as file:
        frames = list(file.decode(video=0))
        assert (file.streams.video[0].codec_context.name, frames[0].format.name, len(frames)) == ("h264", "yuv420p", 7)
    assert np.allclose(frames[-1].to_ndarray(format="rgb24")[-5, 5], (200, 0, 0), atol=8)
