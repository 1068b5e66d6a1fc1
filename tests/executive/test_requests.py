import json

import numpy as np
import pytest

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Click, Subtask
from saga_executive import documents
from saga_executive.clicks import click_at
from saga_executive.offers import offer
from saga_executive.splitting import split
from saga_vlm.client import Server
from saga_vlm.testing import serving

FILE = """subtasks:
  - walk to the table
  - grasp: caf\u00e9\u00a0mug
    place: "@hand:3,4"
  - {direct_contact: basket, motion: To the left.}
"""
SUBTASKS = [
    Subtask({"walk_to": "table"}),
    Subtask({"grasp": "caf\u00e9 mug", "place": Click("hand", 3, 4)}),
    Subtask({"direct_contact": "basket"}, "to the left"),
]
PLAN = {"subtasks": [{"grasp": "can", "place": "bin", "avoid": "vase", "function": None, "motion": ""}]}


def read(tmp_path, data):
    (tmp_path / "task.yaml").write_bytes(data)
    return documents.read(tmp_path / "task.yaml")


def ask(reply, instruction="bin the can, and mind the vase"):
    prompts = []
    with serving(lambda request: prompts.append(request.prompt) or reply) as url:
        subtasks = split(instruction, np.zeros((48, 64, 3), np.uint8), Server(url))
    assert json.dumps(instruction) in prompts[0]
    return subtasks


@pytest.mark.parametrize("data", [FILE.encode(), FILE.replace("\n", "\r\n").encode("utf-8-sig"), FILE.encode("utf-16")])
def test_a_task_file_reads_the_same_however_it_was_saved(tmp_path, data):
    assert read(tmp_path, data) == SUBTASKS


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "the keys are subtasks"),
        ("steps: [walk to the table]", "steps: the keys are subtasks"),
        ("subtasks: []", "at least 1"),
        ("subtasks: [{grab: mug}]", "subtasks 1 grab: the keys are grasp"),
        ("subtasks: [{grasp: mug, avoid: }]", "avoid: Input should be a valid string"),
        ("subtasks: [{grasp: mug, avoid: [a, b]}]", "avoid: Input should be a valid string"),
        ("subtasks: [{grasp: mug, avoid: a, avoid: b}]", "duplicate key"),
        ("subtasks:\n  - grasp: @hand:1,2", "line 2"),
        ("subtasks: [never walk to the table]", "did not understand"),
        ("#" * 200_000, "at most"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_task_file_is_refused_in_one_line(tmp_path, text, reason):
    with pytest.raises(SagaError, match=reason) as refusal:
        read(tmp_path, text.encode())
    assert "task.yaml" in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("form", ["{}", "<think>{{no}}</think>Here:\n```json\n{}\n```"])
def test_a_models_plan_becomes_subtasks(form):
    assert ask(form.format(json.dumps(PLAN))) == [Subtask({"grasp": "can", "place": "bin", "avoid": "vase"})]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I would pick it up.", "not one JSON object"),
        ('{"refusal": "no bin"}', "no bin"),
        ('{"subtasks": [{"throw": "can"}]}', "the keys are"),
        ('{"subtasks": [{"grasp": "can", "place": "bin"}]}', "says 'mind', and it avoids nothing"),
        ('{"subtasks": [{"grasp": "can", "avoid": "vase", "avoid": "cat"}]}', "twice"),
        ('{"subtasks": [{"grasp": "@hand:1,2", "avoid": "vase"}]}', "click"),
    ],
)
def test_a_plan_that_does_not_fit_is_never_acted_on(reply, reason):
    with pytest.raises(SagaError, match=reason) as refusal:
        ask(reply)
    assert refusal.value.code is Code.NO_PLAN


def test_a_watched_tool_use_is_offered_in_the_robots_terms():
    roles = {"grasp": "slingshot handle", "function": "slingshot head", "indirect_contact": "cube"}
    assert offer("sshot", "left_to_right", "operator", "cube") == Subtask(roles, "to the left")
    assert offer("hook", "tap_from_left", "robot", "cube").motion == "to the right"
    with pytest.raises(SagaError, match="no motion"):
        offer("ruler", "juggle", "operator", "cube")


def test_a_point_is_clicked_in_the_nearest_camera_that_really_sees_it():
    def camera(name, z, depth_mm):
        return Frame(name, 0.0, Intrinsics(100, 100, 32, 24), poses.from_parts((0, 0, z)), np.full((48, 64), depth_mm))

    far, near, blocked = camera("far", -1, 2000), camera("near", 0, 1000), camera("blocked", 0.5, 200)
    point = np.array([0.1, -0.05, 1.0])
    assert click_at(Snapshot((far, near, blocked)), point) == Click("near", 42, 19)
    with pytest.raises(SagaError, match="no camera sees"):
        click_at(Snapshot((blocked,)), point)
