import json
import signal

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from saga_interfaces.action import ExecuteTask
from saga_interfaces.msg import Prompt, Subtask, ToolUse
from sensor_msgs.msg import Image

from saga_core import poses, subtasks
from saga_core.errors import Code, SagaError
from saga_core.tuned import save_tuned
from saga_executive.clients.tasks import Goal, TaskClient
from saga_executive.nodes import job
from saga_ros import images
from saga_ros.nodes import messages
from saga_spot.kinematics import LOOK_POSE
from saga_vlm.testing import serving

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
        (Goal(subtasks=[Subtask(prompts=[Prompt(role="function", text="blade")])]), "never trained"),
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
    bench.wait(lambda: len(bench.beats) > 12)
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


def test_a_task_succeeds_when_the_policy_is_done_with_each_subtask(bench):
    bench.done = True
    bench.client.send(Goal(instruction=f"{TASK}, then put the pen in the box"))
    assert bench.result().code == Code.NONE
    assert [f.subtask_index for f in bench.client.feedback if f.phase == "acting"] == [0, 1]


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


@pytest.mark.parametrize("named", [True, False])
def test_saga_stop_ends_the_task(bench, named):
    bench.client.send(Goal(instruction=TASK))
    bench.until_acting()
    assert finish(bench, bench.saga("stop", named=named))[0] == "Stopped the task.\n"
    assert bench.result().code == Code.CANCELLED


def test_a_tuned_task_reaches_grounding(bench, tmp_path):
    save_tuned(
        tmp_path / "sort.task", subtasks.Subtask({"grasp": subtasks.Embedding("tuned thing", "siglip", (0.6, 0.8))})
    )
    out, _ = finish(bench, bench.saga("do", "--tuned=sort.task", "--dry-run", cwd=tmp_path))
    assert out.startswith('grasp "tuned thing": found')


def test_a_click_in_rviz_becomes_a_pixel(bench, tmp_path):
    click = PointStamped(header=messages.header(0.0, "odom"))
    click.point.x, click.point.y, click.point.z = poses.transform(LOOK_POSE, np.array([0.6, 0, 0])).tolist()
    clicks = bench.session.node.create_publisher(PointStamped, "/clicked_point", 1)
    bench.session.node.create_timer(0.2, lambda: clicks.publish(click))
    out, _ = finish(bench, bench.saga("do", "--click=grasp", "--role=place=bin", "--dry-run", "--json", cwd=tmp_path))
    assert json.loads(out)["subtasks"] == ['place="bin" grasp="@hand:32,24"']


def test_a_watched_tool_use_is_only_offered(bench):
    uses = bench.session.node.create_publisher(ToolUse, "/lab/saga/tool_use", 1)
    use = ToolUse(tool="ruler", action="right_to_left", viewpoint="operator")
    bench.session.node.create_timer(0.2, lambda: uses.publish(use))
    process = bench.saga("do", "--like-icub=cube", "--icub-namespace=lab")
    print("no", file=process.stdin, flush=True)
    out, err = finish(bench, process)
    assert 'indirect_contact="cube" motion="to the right"' in err
    assert (out, bench.motions()) == ("Declined.\n", [])


def test_a_named_server_splits_the_instruction(bench, tmp_path):
    pictures = bench.session.node.create_publisher(Image, "camera/hand/image", 1)
    bench.session.node.create_timer(0.2, lambda: pictures.publish(images.set_image(Image(), np.zeros((4, 6, 3), "u1"))))
    with serving(lambda _: '{"subtasks": [{"grasp": "can", "place": "bin"}]}') as url:
        out, _ = finish(bench, bench.saga("do", "tidy up", "--server", url, "--dry-run", "--json", cwd=tmp_path))
    assert json.loads(out)["subtasks"] == ['grasp="can" place="bin"']


def test_a_target_that_is_gone_is_looked_for_twice_more(bench):
    bench.client.send(Goal(instruction=TASK))
    bench.until_acting()
    bench.depth_mm = 1000
    result = bench.result()
    assert (result.code, result.message) == (
        Code.NOT_FOUND,
        '"mug" is no longer where it was seen; gave up after 3 attempts',
    )
    assert [bool(f.retry) for f in bench.client.feedback if f.phase == "looking"] == [False, True, True]


def test_a_preview_moves_nothing_until_confirmed_and_then_stops_unattended(bench):
    client = bench.client
    client.send(Goal(instruction=TASK, preview=True, attended_sec=0.3))
    bench.wait(lambda: client.feedback and client.feedback[-1].phase == "confirming")
    beats = len(bench.beats)
    bench.wait(lambda: len(bench.beats) > beats + 5)
    assert client.feedback[-1].matches and not bench.motions() and not client.finished
    client.confirm()
    result = bench.result()
    assert bench.motions() and result.code == Code.CANCELLED and "silent for 0.3 s" in result.message
