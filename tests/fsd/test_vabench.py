import io
import json

import numpy as np
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from saga_bringup.cli import main
from saga_fsd.answers import Answer
from saga_fsd.metrics import point_accuracy, trace_error
from saga_vlm.testing import Response, completion, serving

BOX, TRACE = [100, 50, 200, 150], [[0, 0], [100, 50], [200, 100]]
PROBLEM = "You are a robot. The task instruction is: move the 2.5 l pot. Use 2D points to mark it."
HALF_RIGHT = "<Answer><point>[[200, 300], [201, 300]]</point></Answer>"


def png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG")
    return file.getvalue()


IMAGE = png(np.zeros((500, 1000, 3), np.uint8))
MASK = png(np.pad(np.full((101, 101), 255, np.uint8), ((50, 349), (100, 799))))


@pytest.fixture
def run(tmp_path, capsys):
    def run(rows, *options):
        parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "data.parquet")
        status = main(["fsd", "eval", str(tmp_path / "data.parquet"), "--profile", "fsd", *options, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_the_two_maes_differ_and_traces_are_stretched_by_index():
    error = trace_error(np.array([[3.0, 4], [203, 104]]), np.array(TRACE, float))
    assert (error.rmse, error.mae_distance, error.mae_per_axis) == (5, 5, 3.5)


def test_a_box_alone_counts_as_nine_points():
    assert point_accuracy(Answer(boxes=np.array([[0.0, 50, 160, 150]])), np.array(BOX)) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "row",
    [
        {"instruction": "move the 2.5 l pot", "images": [IMAGE], "answer": BOX},
        {"problem": PROBLEM, "images": [IMAGE], "answer": f"<type>fsd_free_point</type>{json.dumps({'bbox': BOX})}"},
        {"problem": PROBLEM, "image": {"bytes": IMAGE, "path": None}, "mask": {"bytes": MASK}},
    ],
)
def test_point_accuracy_in_each_layout_counts_an_unusable_reply_as_zero(run, row):
    prompts = []
    with serving(lambda request: prompts.append(request.prompt) or [HALF_RIGHT, "Sorry."][len(prompts) - 1]) as url:
        _, result = run([row, row], "--server", url, "--jobs", "1")
    assert (result["point_accuracy"], result["failures"]) == (25, 1)
    assert "told: move the 2.5 l pot. Point" in prompts[0]


@pytest.mark.parametrize(
    "answer", [TRACE, json.dumps(TRACE), f"<type>fsd_visual_trace</type>{json.dumps({'trajectory': TRACE})}"]
)
def test_traces_are_scored_in_both_frames_and_judged(run, tmp_path, answer):
    texts = ["<Answer><point>[[3, 254], [203, 354]]</point></Answer>", "<Reasoning>Hm"]
    (tmp_path / "replies").write_text("\n".join(json.dumps({"question_id": i, "text": t}) for i, t in enumerate(texts)))
    rows = [{"id": index, "instruction": "move it", "image": {"bytes": IMAGE}, "answer": answer} for index in (0, 1)]
    with serving(lambda request: "**Score:** 8" if request.image[104, 203, 2] > 200 else "no diamond") as url:
        _, result = run(rows, "--replies", str(tmp_path / "replies"), "--judge", url)
    assert result["padded_square_answered_only"] == pytest.approx({"rmse": 5, "mae_distance": 5, "mae_per_axis": 3.5})
    assert result["per_axis_answered_only"]["mae_per_axis"] == pytest.approx((3 + 8) / 2 * 0.999)
    assert result["padded_square"]["rmse"] > 500
    assert (result["failures"], result["judge_score"], result["unjudged"]) == (1, 4.5, 0)


def test_a_run_resumes_and_keeps_cut_off_replies_as_failures(run, tmp_path):
    rows, out = [{"instruction": "move it", "images": [IMAGE], "answer": BOX}] * 2, tmp_path / "out.jsonl"
    responses = [completion(HALF_RIGHT, "length"), Response({}, 500), HALF_RIGHT]
    with serving(lambda request: responses.pop(0)) as url:
        options = "--server", url, "--out", str(out), "--jobs", "1"
        assert run(rows, *options)[0] == 2
        assert run(rows, *options)[1]["point_accuracy"] == 25
        assert "another model" in run(rows, *options, "--model", "other")[1]["message"]
    assert [json.loads(line)["text"] for line in out.read_text().splitlines()] == [HALF_RIGHT] * 2


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"instruction": "move it", "answer": BOX}, "needs rows with the columns"),
        ({"instruction": "move it", "image": b"no picture", "answer": BOX}, "row 0"),
        ({"instruction": "move it", "image": IMAGE, "answer": "[1, 2, 3]"}, "neither a box nor a trace"),
    ],
)
def test_other_layouts_are_refused(run, tmp_path, row, reason):
    status, result = run([row], "--replies", str(tmp_path / "unread"))
    assert status == 2 and reason in result["message"]


def test_a_log_is_scored_again(tmp_path, capsys):
    row = {"pred_traj": np.add(TRACE, (3, 4)).tolist(), "ans_traj": TRACE, "rmse": 5, "mae": 3.75}
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(row)}\r\n\r\n", "utf-8-sig")
    assert main(["fsd", "eval", str(tmp_path / "log.jsonl"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["per_axis"]["mae_distance"], result["largest_difference_from_log"]) == (5, 0.25)
