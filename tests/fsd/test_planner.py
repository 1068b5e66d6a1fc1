from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from saga_core import poses
from saga_core.chunks import HAND, STEP_SEC
from saga_core.errors import SagaError
from saga_core.gate import Limits
from saga_core.robot import RobotState, Snapshot
from saga_fsd import claw
from saga_fsd.answers import Answer
from saga_fsd.geometric import reason
from saga_fsd.instructions import Placing
from saga_fsd.moves import Move
from saga_fsd.parsing import parse
from saga_fsd.planner import plan_move
from saga_fsd.playback import Playback
from saga_fsd.profiles import PROFILES
from saga_fsd.sight import NoPlan, Sight, levelled

from .scenes import cloud_of, distance_to, frame_of, sight_of

BAR = ((0, 0.2), (0.1, 0.04, 0.04))
WALL = ((0, 0), (0.3, 0.03, 0.12))
BAR_TOP, GOAL = np.array([0, 0.2, 0.04]), np.array([0, -0.2, 0.04])


def dragged(sight, start=BAR_TOP, end=GOAL, via=None):
    """A trace that never lifts the thing."""
    line = np.linspace(start, end, 8) if via is None else np.array([start, *via, end])
    return Move.from_trace(Answer(sight.pixels(line)))


def legs_of(plan, *names):
    return plan.hands[np.isin(plan.legs, names)]


@pytest.fixture(scope="module")
def open_table():
    return sight_of([BAR])


@pytest.fixture(scope="module")
def plan(open_table):
    return plan_move(open_table, dragged(open_table))


@pytest.mark.parametrize(("pitch_deg", "holes"), [(90, 0.0), (60, 0.0), (50, 0.3)])
def test_a_flat_trace_is_lifted_over_what_is_in_its_way(pitch_deg, holes):
    sight = sight_of([BAR, WALL], pitch_deg=pitch_deg, holes=holes)
    plan = plan_move(sight, dragged(sight))
    carried = legs_of(plan, "carry")
    bottom = np.mgrid[-0.05:0.051:0.01, 0.18:0.221:0.01, 0:1].reshape(3, -1).T
    held = poses.transform(poses.invert(legs_of(plan, "grip")[0]), bottom)
    for before, after in pairwise(carried):
        for share in (0, 0.25, 0.5, 0.75):
            points = poses.transform(poses.interpolate(before, after, share), np.r_[held, claw.shape(0.2)])
            assert distance_to(points, WALL) > 0.015 and points[:, 2].min() > 0.015
    assert plan.release.spot == pytest.approx((0, -0.2, 0), abs=0.015)


def test_a_detour_in_the_trace_is_followed(open_table):
    plan = plan_move(open_table, dragged(open_table, via=[(-0.15, 0.1, 0.05), (-0.15, -0.1, 0.05)]))
    assert legs_of(plan, "carry")[:, 0, 3].min() < -0.12


def test_the_grasp_closes_across_the_thing(plan):
    assert abs(np.sin(plan.grasp.yaw - np.pi / 2)) < 0.2
    assert plan.grasp.width == pytest.approx(0.04, abs=0.012)
    jaw = poses.transform(legs_of(plan, "grip")[0], claw.shape(1.0))
    assert distance_to(jaw, BAR) > 0.008 and 0.004 < jaw[:, 2].min() < 0.02


@pytest.mark.parametrize("side", [-1, 1])
def test_the_finger_opens_away_from_a_neighbour(side):
    neighbour = ((0, 0.2 + side * 0.11), (0.12, 0.05, 0.16))
    sight = sight_of([BAR, neighbour], pitch_deg=80)
    plan = plan_move(sight, dragged(sight))
    for hand in legs_of(plan, "descend", "grip"):
        assert distance_to(poses.transform(hand, claw.shape(0.3, 0.6, 1.0)), neighbour) > 0.004


def test_the_path_keeps_within_the_gates_speeds(plan):
    steps = list(pairwise(plan.hands))
    assert max(poses.distance(*step) for step in steps) / STEP_SEC < Limits().hand_speed_mps
    assert max(poses.angle(*step) for step in steps) / STEP_SEC < Limits().hand_turn_rps


def test_points_and_boxes_lead_to_the_same_place(open_table):
    pick, place = open_table.pixels(np.array([BAR_TOP, (0.05, -0.1, 0)]))
    for answer in (
        Answer(place + np.array([[0, 0], [30, 5], [-25, 0]])),
        Answer(boxes=np.r_[place - 20, place + 20][None]),
    ):
        move = Move.from_ends(Answer(pick[None]), answer, marks_thing=False)
        assert plan_move(open_table, move).release.spot == pytest.approx((0.05, -0.1, 0), abs=0.012)
    assert str(move.clicks("hand").roles["place"]) == f"@hand:{int(place[0])},{int(place[1])}"


def test_a_point_in_a_hole_or_just_off_an_edge_still_means_the_thing(open_table):
    frame = open_table.frame
    u, v = open_table.pixels(BAR_TOP).astype(int)
    depth = frame.depth_mm.copy()
    depth[v - 4 : v + 5, u - 4 : u + 5] = 0
    sight = Sight.of(Snapshot((replace(frame, depth_mm=depth),)))
    for point in (BAR_TOP, np.array([0, 0.228, 0.04])):
        assert sight.thing_at(sight.pixels(point)).base == pytest.approx((0, 0.2, 0), abs=0.008)


@pytest.mark.parametrize(
    ("boxes", "start", "reason"),
    [
        ([BAR], (0.1, -0.05, 0), "nothing to pick up"),
        ([((0, 0.2), (0.14, 0.14, 0.04))], BAR_TOP, "no two opposite faces"),
        ([BAR, ((0.04, 0.2), (0.06, 0.3, 0.1), 0.08)], (-0.04, 0.2, 0.04), "lies on the thing"),
    ],
)
def test_what_cannot_be_picked_up_is_refused(boxes, start, reason):
    sight = sight_of(boxes, pitch_deg=45)
    with pytest.raises(NoPlan, match=reason):
        plan_move(sight, dragged(sight, np.array(start)))


def test_nothing_is_put_where_no_surface_is_seen(open_table):
    depth = open_table.frame.depth_mm.copy()
    depth[:, 180:] = 0
    sight = Sight.of(Snapshot((replace(open_table.frame, depth_mm=depth),)))
    with pytest.raises(NoPlan, match="no level surface"):
        plan_move(sight, dragged(sight))


@pytest.mark.parametrize("pitch_deg", [35, 90])
def test_up_is_found_for_a_camera_without_a_pose(pitch_deg):
    frame = frame_of([BAR, WALL], pitch_deg)
    found = levelled(replace(frame, fixed_from_camera=np.eye(4))).fixed_from_camera
    assert found[2] == pytest.approx(frame.fixed_from_camera[2], abs=0.005)
    assert found[:3, :3] == pytest.approx(frame.fixed_from_camera[:3, :3], abs=0.01)


SLAB, CUBE = ((0.05, -0.02), (0.14, 0.14, 0.03)), ((0.05, -0.33), (0.05, 0.05, 0.05))


@pytest.mark.parametrize(
    ("relation", "low", "high"),
    [
        ("left of", (-0.02, 0.08, 0), (0.12, 0.22, 0)),
        ("right of", (-0.02, -0.26, 0), (0.12, -0.12, 0)),
        ("in front of", (-0.2, -0.09, 0), (-0.05, 0.05, 0)),
        ("behind", (0.15, -0.09, 0), (0.3, 0.05, 0)),
        ("between", (0.01, -0.26, 0), (0.09, -0.12, 0)),
        ("on", (0.02, -0.05, 0.03), (0.08, 0.01, 0.03)),
    ],
)
def test_the_geometric_reasoner_finds_room_and_answers_in_fsds_form(relation, low, high):
    sight = sight_of([BAR, SLAB, CUBE])
    placing = Placing("bar", relation, ("slab", "cube")[: 1 + (relation == "between")])
    clouds = [cloud_of(sight, box) for box in (BAR, SLAB, CUBE)][: 1 + len(placing.references)]
    answer = parse(reason(sight, placing, clouds, "trace").raw, PROFILES["fsd"], sight.size)
    assert len(answer.points) == 8 and answer.to_dict()["relations"][0] == ["bar", "left of", "slab"]
    spot = plan_move(sight, Move.from_trace(answer)).release.spot
    assert spot == pytest.approx(spot.clip(low, high), abs=0.004)


def test_in_needs_walls_and_two_names_need_two_things():
    sight = sight_of([BAR, SLAB])
    bar, slab = cloud_of(sight, BAR), cloud_of(sight, SLAB)
    with pytest.raises(NoPlan, match="no free space"):
        reason(sight, Placing("bar", "in", ("slab",)), [bar, slab], "trace")
    with pytest.raises(SagaError, match="same thing"):
        reason(sight, Placing("bar", "on", ("rod",)), [bar, bar], "trace")


def state_at(plan, index, stamp, gripper_open=1.0):
    return RobotState(stamp, plan.actions[index].fixed_from_body, plan.hands[index], gripper_open)


def test_playback_keeps_time_with_a_robot_that_follows(plan):
    playback, last = Playback(plan.actions, "goal"), len(plan.actions) - 1
    for index in range(last):
        chunk = playback.act(state_at(plan, index, index * STEP_SEC + 1e-9 * index))
        assert chunk.vectors[0, HAND] == pytest.approx(poses.to_vector(plan.hands[index + 1]), abs=1e-6)
        assert not chunk.done
    assert playback.act(state_at(plan, last, 99)).done


def test_playback_waits_for_a_hand_that_is_stuck(plan):
    playback = Playback(plan.actions, "goal")
    chunks = [playback.act(state_at(plan, 0, stamp)) for stamp in np.arange(0, 30, 0.5)]
    assert not any(chunk.done or chunk.action(-1).gripper_closed for chunk in chunks)


def test_playback_refuses_a_moved_robot_a_full_gripper_and_a_missed_grasp(plan):
    with pytest.raises(SagaError, match="would drop"):
        Playback(plan.actions, "goal").act(state_at(plan, 0, 0, gripper_open=0.4))
    with pytest.raises(SagaError, match="has moved"):
        Playback(plan.actions, "goal").act(state_at(plan, -1, 0))
    playback = Playback(plan.actions, "goal")
    with pytest.raises(SagaError, match="empty"):
        for index in range(plan.legs.index("carry") + 1):
            playback.act(state_at(plan, index, index * STEP_SEC, gripper_open=float(index == 0)))
