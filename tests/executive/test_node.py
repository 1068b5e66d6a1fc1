import json
import signal

import numpy as np
import pytest
from saga_interfaces.action import ExecuteTask
from saga_interfaces.msg import Prompt, Subtask

from saga_core.errors import Code, SagaError
from saga_executive.clients.tasks import Goal, TaskClient
from saga_executive.nodes import job
from saga_ros.nodes import messages

TASK = "put the mug in the basket"
REAL = {"simulated": False, "accepts_simulation_only": True}


def refusal(bench, goal):
    bench.client.send(goal)
    result = bench.result()
    assert not bench.motions() and not bench.chunks
    assert "\n" not in result.message
    return Code(result.code), result.message


def finish(bench, process):
    bench.wait(lambda: process.poll() is not None)
    return process.communicate()


def test_the_action_carries_every_code():
    constants = {
        name: value for name, value in vars(ExecuteTask.Result).items() if name.isupper() and type(value) is int
    }
    assert constants == {code.name: code.value for code in Code}


def test_bad_goals_are_refused_before_anything_moves(bench):
    for goal, reason in [
        (Goal(subtasks=[Subtask(prompts=[Prompt(role="grab", text="mug")])]), "unknown role 'grab'"),
        (Goal(subtasks=[Subtask(prompts=[Prompt(role="step_on", text="stair")])]), "never trained"),
        (Goal(instruction="do not put the mug in the basket"), "did not understand"),
        (Goal(instruction=TASK, timeout_sec=float("nan")), "timeout_sec"),
        (Goal(), "either an instruction or subtasks"),
    ]:
        code, message = refusal(bench, goal)
        assert code is Code.BAD_REQUEST and reason in message


@pytest.mark.parametrize(
    ("fault", "code", "reason"),
    [
        ({"depth_mm": 0}, Code.NO_SENSOR_DATA, "depth images are empty"),
        ({"unmounted": ["frontleft"]}, Code.NO_TRANSFORM, "frontleft_fisheye"),
        ({"silent": ["hand"]}, Code.NO_SENSOR_DATA, "depth_registered/hand/image"),
        ({"status": {"simulated": False}}, Code.MOTION_DISABLED, "allow_simulation_only:=true"),
        (
            {"status": {"unavailable": messages.from_error(SagaError("no link", Code.ROBOT_UNREACHABLE))}},
            Code.ROBOT_UNREACHABLE,
            "no link",
        ),
    ],
)
def test_a_fault_gives_one_line_and_no_motion(bench, monkeypatch, fault, code, reason):
    monkeypatch.setattr(job, "SENSOR_PATIENCE_SEC", 1.5)
    vars(bench).update(fault)
    bench.wait(lambda: len(bench.beats) > 5)
    got, message = refusal(bench, Goal(instruction=TASK))
    assert got is code and reason in message


def test_what_is_not_found_ends_the_task_after_the_look(bench):
    bench.found = False
    bench.client.send(Goal(instruction=TASK))
    result = bench.result()
    assert (result.code, bench.motions()) == (Code.NOT_FOUND, ["looking"])
    assert '"mug" (grasp)' in result.message and bytes(result.heatmaps.data) == b"picture"


def test_a_task_reports_its_phases_guards_what_to_avoid_and_can_be_cancelled(bench):
    bench.client.send(Goal(instruction=f"{TASK}, avoiding the vase"))
    goal_id = bench.until_acting()
    with TaskClient(bench.session) as second:
        second.send(Goal(instruction=TASK))
        assert second.result().code == Code.BUSY
    bench.client.cancel()
    assert bench.result().code == Code.CANCELLED
    assert [f.phase for f in bench.client.feedback if f.phase != "waiting"] == ["looking", "grounding", "acting"]
    avoided = [messages.to_avoid(beat) for beat in bench.beats if beat.goal_id == goal_id]
    assert len(avoided[0]) > 10 and all(np.array_equal(points, avoided[0]) for points in avoided)
    assert all(chunk.simulation_only == (chunk.goal_id == goal_id) for chunk in bench.chunks)


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"silent": ["driver"]}, Code.NODE_SILENT),
        ({"silent": ["hand"]}, Code.NO_SENSOR_DATA),
        ({"depth_mm": 0}, Code.NO_SENSOR_DATA),
    ],
)
def test_a_fault_while_acting_ends_the_task(bench, fault, code):
    bench.client.send(Goal(instruction=TASK))
    bench.until_acting()
    vars(bench).update(fault)
    assert bench.result().code == code


def test_the_drivers_reason_for_stopping_is_the_tasks(bench):
    bench.client.send(Goal(instruction=TASK))
    failure = messages.from_error(SagaError("too near", Code.UNSAFE_MOTION))
    bench.status |= {"failed_goal_id": bench.until_acting(), "failure": failure}
    result = bench.result()
    assert (result.code, result.message) == (Code.UNSAFE_MOTION, "too near")


@pytest.mark.parametrize(
    ("answers", "motions"), [("", []), ("y\nn\n", ["looking"]), ("y\nYes\n", ["looking", "acting"])]
)
def test_on_a_real_robot_do_shows_the_heatmaps_and_asks_first(bench, tmp_path, answers, motions):
    bench.status = REAL
    process = bench.saga("do", TASK, "--timeout=0.5", "--json", cwd=tmp_path)
    process.stdin.write(answers)
    process.stdin.close()
    bench.wait(lambda: process.poll() is not None)
    assert bench.motions() == motions
    assert json.load(process.stdout)["code"] == ("TIMED_OUT" if "acting" in motions else "CANCELLED")
    assert ("outputs/heatmaps.jpg" in process.stderr.read()) == bool(motions) == (tmp_path / "outputs").exists()


def test_a_dry_run_never_moves_and_overwrites_nothing(bench, tmp_path):
    earlier = tmp_path / "outputs/heatmaps.jpg"
    earlier.parent.mkdir()
    earlier.write_text("mine")
    out, _ = finish(bench, bench.saga("do", "--role", "grasp=mug", "--dry-run", "--json", cwd=tmp_path))
    answer = json.loads(out)
    assert answer["success"] and answer["matches"]["grasp"]["pixel"] == [1, 2]
    assert (earlier.read_text(), (tmp_path / answer["heatmaps"]).read_text()) == ("mine", "picture")
    assert not bench.motions()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_interrupting_do_cancels_the_task(bench, number):
    process = bench.saga("do", TASK)
    bench.until_acting()
    process.send_signal(number)
    _, err = finish(bench, process)
    assert (process.returncode, err.splitlines()[-1]) == (130, "saga: interrupted")
    bench.session.wait(lambda: bench.goal_id() == "", 10)


def test_saga_stop_ends_the_task(bench):
    bench.client.send(Goal(instruction=TASK))
    bench.until_acting()
    assert finish(bench, bench.saga("stop"))[0] == "Stopped the task.\n"
    assert bench.result().code == Code.CANCELLED
