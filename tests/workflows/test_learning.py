"""Collect, train and evaluate through the command line, with the real encoder."""

import json
import subprocess
import sys

import numpy as np
import pytest
from torch.nn.utils import parameters_to_vector

from saga_bringup.cli import main
from saga_core.episodes import Episode, find
from saga_policy import SHIPPED, heat_cache
from saga_policy.checkpoints import Checkpoint
from saga_workflows.scores import Result, Score


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("episodes")
    assert main(["collect", "--out", str(folder), "--task", "table_pick_place", "--scenes", "1"]) == 0
    return folder


def test_an_episode_holds_its_first_frames_and_a_demonstration_that_ends(data):
    episode = Episode.load(find([data])[0])
    assert [frame.color.shape for frame in episode.first_snapshot().frames] == [(480, 640, 3)] * 3
    assert episode.clouds.shape == (len(episode.stamps), 1024, 3)
    assert np.allclose(np.diff(episode.stamps), 0.2)
    assert episode.actions[[0, -1], 0, -1].tolist() == [0, 1]


def test_training_grounds_again_what_was_deleted_and_gets_the_same_heat(data, tmp_path):
    cache = find([data])[0].with_suffix(".heat")
    before, _ = heat_cache.FORMAT.read(cache)
    cache.unlink()
    command = ["train", str(data), "--out", str(tmp_path / "new"), "--steps", "2"]
    assert main(command) == 0
    assert np.array_equal(heat_cache.FORMAT.read(cache)[0]["heat"], before["heat"])
    checkpoint = Checkpoint.load(tmp_path / "new")
    assert {skill.core for skill in checkpoint.skills} == {"grasp+place"}
    assert checkpoint.simulation_only
    assert main(command) == 2, "a checkpoint is not overwritten unasked"


def test_two_processes_under_torchrun_learn_what_one_does(data, tmp_path, isolated):
    def command(name):
        return ["train", str(data), "--out", str(tmp_path / name), "--steps", "5", "--batch-size", "33", "--from"]

    torchrun = [*isolated, sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    torchrun += ["--local-addr=127.0.0.1", "--no-python"]
    team = subprocess.run([*torchrun, "saga", *command("two"), "--json"], capture_output=True, text=True, check=True)
    assert main(command("one")) == 0
    assert json.loads(team.stdout)["checkpoint"] == str(tmp_path / "two")
    start, one, two = (
        parameters_to_vector(Checkpoint.load(path).network.parameters()).detach()
        for path in (SHIPPED, tmp_path / "one", tmp_path / "two")
    )
    assert (two - one).norm() < 0.1 * (one - start).norm()


def test_eval_accounts_for_every_episode(capsys):
    assert main(["eval", "--task", "table_pick_place", "--prompt", "point", "--episodes", "1", "--json"]) == 0
    score = json.loads(capsys.readouterr().out)["tasks"]["table_pick_place"]
    assert score["episodes"] == score["successes"] + len(score["failures"]) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval --task juggle", "the tasks are walk_to_table, "),
        ("eval --episodes 0", "above 0"),
        ("eval --drift 4", "in metres"),
        ("eval --checkpoint pyproject.toml", "policy checkpoint"),
        ("collect --task fsd_place --out never", "no expert"),
        ("train nowhere --out never", "saga collect"),
    ],
)
def test_bad_input_gets_one_line(command, cause, capsys):
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_interval_is_wilson_s():
    results = [Result(seed, "", "dropped" if seed < 2 else "", 5.0) for seed in range(50)]
    assert (Score(results).successes, Score(results).interval) == (48, (86.5, 98.9))
