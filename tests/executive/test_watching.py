from dataclasses import replace

import numpy as np
import pytest

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import Code
from saga_core.robot import RobotState, Snapshot
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import Click, Subtask
from saga_executive.machine import Phase, Task
from saga_executive.watching import GraspWatch

ABOVE = poses.from_euler((0, 0, 0.8), roll=np.pi)
STATE = RobotState(0.0, np.eye(4), ABOVE, 1.0)


def table(shift_m=0.0, holes=0.0, hidden=False, state=STATE):
    """A cube of 5 cm, seen from above."""
    depth_mm = np.random.default_rng(0).normal(800, 2, (240, 320))
    left = 150 + round(shift_m * 300 / 0.75)
    depth_mm[110:130, left : left + 20] -= 50
    depth_mm[np.random.default_rng(1).random(depth_mm.shape) < holes] = 0
    if hidden:
        depth_mm[:, :200] = 300
    return Snapshot((Frame("hand", 0.0, Intrinsics(300, 300, 160, 120), ABOVE, depth_mm.astype(np.uint16)),), state)


CUBE = table().frames[0].points_at(*np.mgrid[150:170, 110:130].reshape(2, -1))


def problem(snapshots):
    watch = GraspWatch(CUBE, "cube")
    return next(filter(None, map(watch.problem, snapshots)), None)


def gripping(*openings):
    return [table(state=replace(STATE, gripper_open=opening)) for opening in openings]


@pytest.mark.parametrize("holes", [0.0, 0.6])
def test_a_moved_target_is_noticed_and_slipping_odometry_is_not(holes):
    assert problem([table(0.15, holes)] * 2).code is Code.NOT_FOUND
    assert all(problem([table(shift_m, holes)] * 5) is None for shift_m in (0, 0.02, -0.04))


def test_it_takes_a_clear_view_twice_running():
    assert problem([table(0.15, hidden=True)] * 5) is None
    assert problem([table(0.15), table()] * 3) is None


def test_what_the_gripper_has_taken_is_not_missed():
    assert problem([*gripping(1, 0.4, 0.4, 0.4, 0.4), *[table(0.15)] * 5]) is None


def test_two_empty_grasps_are_left_to_the_policy():
    assert problem(gripping(0, 1, 0.5, 0, 1, 0.5, 0, 0, 1)) is None
    assert "closed on nothing 3 times" in str(problem(gripping(1, 0, 1, 0, 1, 0)))


def test_a_hand_that_stalls_before_its_grasp_is_noticed():
    def hovering(speed_mps):
        hands = {stamp: poses.from_parts((speed_mps * stamp, 0, 0)) @ ABOVE for stamp in np.arange(0, 6, 0.2)}
        return [table(state=replace(STATE, stamp=stamp, fixed_from_hand=hand)) for stamp, hand in hands.items()]

    assert "stalled" in str(problem(hovering(0.002)))
    assert problem(hovering(0.02)) is None


@pytest.mark.parametrize(("openings", "missed"), [((1, 0, 1), True), ((1, 0, 1, 0.4, 0.4, 0.4, 0.4, 1), False)])
def test_a_delivery_of_nothing_is_no_success(openings, missed):
    watch = GraspWatch(CUBE, "cube")
    assert not any(map(watch.problem, gripping(*openings)))
    assert (watch.left_behind() is not None) == missed


@pytest.mark.parametrize("again", [None, Subtask({"grasp": "its look"})])
def test_a_click_is_tried_again_only_by_its_look(again):
    heat = np.tile(np.eye(8)[0], (len(CUBE), 1))
    scene = GroundedScene(
        0.0, CUBE, heat, np.empty(0), "", {"grasp": Match("cube", True, 1, "hand", (0, 0), (0, 0, 0))}
    )
    task = Task("t", [Subtask({"grasp": Click("hand", 160, 120)})], 0.0, phases=[Phase.GROUNDING, Phase.ACTING])
    task.grounded(scene, 0.0, again and (lambda: again))
    first = task.goal_id
    for _ in range(2):
        task.watch(table(0.15), 0.0)
    if again:
        assert (task.phase, task.subtask, task.goal_id) == (Phase.GROUNDING, again, "") and task.acting_id != first
    else:
        assert task.error.code is Code.NOT_FOUND and "click it again" in str(task.error)
