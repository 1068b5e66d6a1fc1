import json
import re

import numpy as np
import pytest
from PIL import Image

from saga_bringup.cli import main
from saga_core import poses
from saga_fsd.instructions import RELATIONS
from saga_fsd.parsing import parse
from saga_fsd.profiles import PROFILES
from saga_fsd.sight import Sight
from saga_vlm.testing import serving
from saga_workflows import closed_loop
from saga_workflows.fsd_evaluation import place_trial
from saga_workflows.fsd_export import LEVELS

from .scenes import true_answer

SEED = 10002


def evaluate(reply, capsys):
    with serving(lambda request: reply) as url:
        options = ["--server", url, "--profile", "fsd", "--episodes", "1", "--seed", str(SEED), "--json"]
        assert main(["eval", "--task", "fsd_place", *options]) == 0
    return json.loads(capsys.readouterr().out)["tasks"]["fsd_place"]


@pytest.fixture(scope="module")
def looking():
    trial = place_trial(SEED)
    closed_loop.look(trial.world)
    return trial


def test_an_answer_over_http_places_the_thing(looking, capsys):
    assert not looking.succeeded()
    assert evaluate(true_answer(looking).raw, capsys)["failures"] == []


def test_an_unusable_answer_takes_no_time_and_fails(capsys):
    (failure,) = evaluate("The table is brown.", capsys)["failures"]
    assert failure["seconds"] == 0 and "The table is brown." in failure["failure"]


def test_the_body_is_never_planned_into_the_table(looking):
    world = looking.world
    stances = Sight.of(world.snapshot(), "hand").stances
    noses = poses.transform(stances.state.fixed_from_body, np.array([0.43, 0, 0])) + stances.steps
    length, width, _ = world.layout.prop("table").size
    x, y, _ = poses.transform(poses.invert(world.pose_of("table")), noses).T
    assert len(noses) > 20 and (x[np.abs(y) < width / 2] < -length / 2).all()


def test_trials_cover_every_relation_and_start_undone():
    seen = set()
    for seed in range(10000, 10060):
        trial = place_trial(seed)
        assert not trial.succeeded() and not trial.disturbed()
        if (seen := seen | {trial.placing.relation}) == set(RELATIONS):
            return
    pytest.fail(f"only {seen}")


def test_a_pushed_bystander_counts_as_knocked_over(looking):
    name = looking.distractors[0]
    pushed = {**looking.starts, name: poses.from_parts((0.03, 0, 0)) @ looking.starts[name]}
    assert type(looking)(**{**vars(looking), "starts": pushed}).disturbed() == [name]


def test_an_export_holds_every_level_in_llavas_format(tmp_path, capsys):
    words = ["fsd", "export", "--out", str(tmp_path), "--episodes", "1", "--seed", str(SEED)]
    assert main(words) == 0
    samples = json.loads((tmp_path / "train.json").read_text())
    assert {sample["level"] for sample in samples} == set(LEVELS)
    by_level = {sample["level"]: [turn["value"] for turn in sample["conversations"]] for sample in samples}
    assert [turn["from"] for turn in samples[0]["conversations"]] == ["human", "gpt"]
    assert all(asked.startswith("<image>\n") for asked, _ in by_level.values())

    size = Image.open(tmp_path / samples[0]["image"]).size
    trace, place = (parse(by_level[level][1], PROFILES["fsd"], size) for level in ("trace", "affordance"))
    for point, box in ((trace.points[0], trace.entities[0].box), (trace.points[-1], place.boxes[0])):
        assert point == pytest.approx(point.clip(box[:2], box[2:]), abs=2)
    assert len(trace.points) == len(place.points) == 8
    inverse, instruction = by_level["inverse"]
    assert re.search("<point>.*</point>", inverse)[0] in by_level["trace"][1] and instruction in by_level["trace"][0]

    assert main(words) == 0 and json.loads((tmp_path / "train.json").read_text()) == samples
    assert main([*words[:3], str(tmp_path / "images")]) == 2
