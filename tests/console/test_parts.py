import queue
from dataclasses import replace

import numpy as np
import pytest

from saga_bringup import configuration, description
from saga_console import markup, pictures
from saga_console.draft import Draft
from saga_console.guiding import Guide
from saga_console.lessons import UNLABELLED, Lesson
from saga_console.markup import Light, Tone
from saga_console.nodes.settings import Parameters
from saga_console.tuner import Tuner
from saga_core import poses
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import SagaError
from saga_core.follower import TICK_SEC, Follower
from saga_core.gate import Gate, Limits
from saga_core.robot import RobotState, Snapshot
from saga_core.subtasks import Click, Subtask
from saga_ros import parameters
from saga_spot.kinematics import LOOK_POSE, STANDING_HEIGHT_M

WALL = Frame("hand", 0.0, Intrinsics(100, 100, 32, 24), np.eye(4), np.full((48, 64), 1000, np.uint16))
NEEDED = {"spot": {"sim": "true"}, "fsd": {"sim": "true"}, "replay": {"bag": "b"}, "icub_replay": {"bag": "b"}}


def follow(guide, state, seconds):
    """A robot that obeys the real follower and gate exactly."""
    body = state.fixed_from_body[:3, 3]
    follower = Follower(Gate(Limits(), body[2] - STANDING_HEIGHT_M, body))
    for _ in range(round(seconds / TICK_SEC)):
        follower.accept(guide.chunk("goal", state), state, state.stamp)
        waypoint = follower.command(state, state.stamp)[0]
        state = RobotState(waypoint.time, waypoint.action.fixed_from_body, waypoint.action.fixed_from_hand, 1.0)
    return state


@pytest.mark.parametrize("seed", range(6))
def test_the_gate_accepts_a_hand_that_is_dragged_anywhere(seed):
    rng = np.random.default_rng(seed)
    body = poses.from_euler(rng.uniform(-5, 5, 3), yaw=rng.uniform(-3, 3))
    start = RobotState(0.0, body, body @ LOOK_POSE, 1.0)
    guide = Guide.at(start, holding=False)
    guide.fixed_from_hand = body @ poses.from_euler(rng.uniform((0.5, -2, -2), 2), *rng.uniform(-1, 1, 3))
    end = follow(guide, start, 7)
    assert poses.distance(end.fixed_from_hand, guide.reachable(body)) < 0.01
    assert np.allclose(end.fixed_from_body, body)


def test_the_body_walks_to_its_handle_and_takes_the_hand_along():
    start = RobotState(0.0, np.eye(4), LOOK_POSE, 0.4)
    guide = Guide.at(start, holding=True)
    guide.send_body(poses.from_euler((-0.8, 0.2, 9), pitch=0.5, yaw=0.5))
    end = follow(guide, start, 6)
    assert poses.distance(end.fixed_from_body, poses.from_parts((-0.8, 0.2, 0))) < 0.05
    assert guide.gripper_closed and not guide.walks and end.fixed_from_body[2, 2] > 0.999


def test_a_ray_picks_the_first_surface():
    points = np.array([(0, 0, 2.0), (0.004, 0, 1.0), (0.002, 0, 1.001), (0, 0, -1.0)])
    assert np.array_equal(pictures.pick(points, np.zeros(3), np.array([0, 0, 1.0])), points[2])
    assert pictures.pick(points, np.zeros(3), np.array([1.0, 0, 0])) is None


def test_a_click_keeps_its_place_when_the_camera_moves():
    draft = Draft((Subtask({"grasp": "mug", "place": "bowl"}),)).clicked(
        "grasp", np.array([0, 0, 1.0]), Snapshot((WALL,))
    )
    moved, away = (Snapshot((replace(WALL, fixed_from_camera=poses.from_parts((x, 0, 0))),)) for x in (0.1, 5))
    assert draft.seen_in(moved).steps[0].roles == {"grasp": Click("hand", 22, 24), "place": "bowl"}
    with pytest.raises(SagaError, match="click it again"):
        draft.seen_in(away)


def test_a_later_step_drops_the_clicks_of_the_first():
    steps = Subtask({"grasp": "mug"}), Subtask({"walk_to": "door"}), Subtask({"walk_to": "desk"})
    draft = Draft(steps).clicked("grasp", np.array([0, 0, 1.0]), Snapshot((WALL,)))
    assert draft.reached(0, draft.steps[0], {}).points.keys() == {"grasp"}
    later = draft.reached(1, steps[1], {})
    assert later.steps == steps[1:] and not later.points


def test_every_piece_of_html_escapes_its_text():
    text = '"><script>'
    pieces = [
        markup.banner(Tone.FAULT, text, text),
        markup.note(text * 500, text),
        markup.lights([Light(Tone.GOOD, text, text, text)]),
        markup.roles([Subtask({"grasp": text}, text)] * 2, {}),
        markup.graph([[text] * 3], text),
        markup.tally(1, 10, text),
    ]
    assert all("&#34;&gt;&lt;script" in piece and "<script" not in piece for piece in pieces)


def test_a_tasks_name_stays_inside_the_folder(tmp_path):
    assert Lesson.named(tmp_path, " ../Räum  auf/. ") == Lesson(tmp_path / "räum-auf", UNLABELLED)
    for name in ("", "../..", "x" * 61):
        with pytest.raises(SagaError, match="name the task"):
            Lesson.named(tmp_path, name)


def test_a_tuning_that_fails_tells_why(tmp_path):
    ends = queue.Queue()
    Tuner(tmp_path, tmp_path / "out.task", "", lambda _: None, lambda *end: ends.put(end))
    success, line = ends.get(timeout=120)
    assert not success and "holds no .episode files" in line


@pytest.mark.parametrize("name", description.modules_of("graphs"))
def test_every_graph_can_have_the_console_on_loopback(name, tmp_path):
    graph, given = description.load(name), NEEDED.get(name, {})
    assert "console" not in [each.executable for each in graph.processes(graph.values(given), tmp_path)]
    configuration.prepare(graph, graph.values({**given, "console": "true"}), tmp_path)
    params = parameters.apply(Parameters(), configuration.read(tmp_path / "console.yaml")["**"])
    assert params.has_reasoner == (name == "fsd")
    assert (params.host, params.icub_only, params.color) == ("127.0.0.1", name.startswith("icub"), name != "replay")
