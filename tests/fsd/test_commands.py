import io
import json
from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image

from saga_bringup.cli import main
from saga_vlm.testing import serving
from saga_workflows import closed_loop
from saga_workflows.fsd_evaluation import place_trial

from .scenes import true_answer


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder, trial = tmp_path_factory.mktemp("scene"), place_trial(10002)
    closed_loop.look(trial.world)
    frame = trial.world.frame("hand")
    Image.fromarray(frame.color).save(folder / "color.png")
    Image.fromarray(frame.depth_mm).save(folder / "depth.png")
    files = [str(folder / "color.png"), str(folder / "depth.png")]
    return trial, frame, [*files, "--intrinsics", ",".join(map(str, astuple(frame.intrinsics)))]


def saga(capsys, *words):
    status = main(["fsd", *words, "--json"])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("reply", "size", "status", "expected"),
    [
        ("\ufeff<Answer>\r\n<point>[[250, 650]]</point></Answer>", "640x480", 0, {"points": [[160, 336]], "boxes": []}),
        ("<Reasoning><point>[[250, 650]]</point>", "640x480", 2, {"code": "NO_PLAN"}),
        ("<point>[[250, 650]]</point>", "640x0", 2, {"code": "BAD_REQUEST"}),
    ],
)
def test_parse(monkeypatch, capsys, reply, size, status, expected):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(reply.encode())))
    actual, result = saga(capsys, "parse", "--profile", "fsd", "--size", size)
    assert actual == status and {key: result[key] for key in expected} == expected


def test_the_geometric_reasoner_plans_from_files_with_the_real_encoder(scene, tmp_path, capsys):
    trial, frame, words = scene
    status, result = saga(capsys, "ask", *words, "--instruction", trial.instruction, "--out", str(tmp_path / "a.png"))
    assert (status, result["reasoner"]) == (0, "geometric")
    u, v = np.round(result["pick"]).astype(int)
    assert trial.world.mask_of(trial.placing.thing, "hand")[v, u]
    grip = next(step for step in result["path"] if step["leg"] == "grip")
    thing = np.linalg.solve(frame.fixed_from_camera, trial.world.pose_of(trial.placing.thing))[:3, 3]
    assert np.linalg.norm(grip["position"] - thing) < 0.12
    assert Image.open(tmp_path / "a.png").size == (1280, 480)


def test_a_served_model_needs_no_depth_and_its_unusable_reply_is_shown(scene, capsys):
    trial, _, (color, *_) = scene
    answer = true_answer(trial)
    replies = [answer.raw, "A table."]
    with serving(lambda request: replies.pop(0)) as url:
        words = "ask", color, "--instruction", "move it", "--server", url, "--profile", "fsd"
        _, result = saga(capsys, *words)
        assert np.array(result["points"]) == pytest.approx(answer.points, abs=1) and "path" not in result
        status, result = saga(capsys, *words)
        assert (status, result["raw"]) == (1, "A table.")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--instruction", "wipe the table"], "one step like"),
        (["--instruction", "put a in b", "--profile", "fsd"], "need --server"),
        (["--instruction", "put a in b", "--server", "http://127.0.0.1:1/v1"], "never guessed"),
        (["--instruction", "put a in b", "--out", "COLOR", "--overwrite"], "is an input"),
    ],
)
def test_bad_questions_are_refused(scene, capsys, options, reason):
    words = scene[2]
    status, result = saga(capsys, "ask", *words, *(words[0] if word == "COLOR" else word for word in options))
    assert status == 2 and reason in result["message"]
