import numpy as np
import pytest

from saga_core import poses
from saga_core.chunks import Action, Chunk
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import ROLES, Click, Subtask
from saga_executive import look
from saga_executive.machine import FULL, Phase, Task
from saga_sim.gated import GatedRobot
from saga_sim.tasks import TASKS
from saga_spot import kinematics

MUG = Subtask({"grasp": "mug", "place": "basket"})
BLIND = (Phase.GROUNDING, Phase.ACTING)


def scene(found=True, role="grasp"):
    heat = np.zeros((2, 8), np.float32)
    heat[0, ROLES.index(role)] = 1
    matches = {role: Match("mug", found, 0.9, "hand", (1, 2), (1, 0, 0))}
    return GroundedScene(0.0, np.eye(3, dtype=np.float32)[:2], heat, np.empty(0), "encoder", matches)


def chunk(goal_id, done):
    return Chunk.from_actions(goal_id, 0.0, [Action(np.eye(4), np.eye(4), False, done=done)])


def raised(gripper_open):
    return RobotState(0.0, np.eye(4), kinematics.FAR_LOOK_POSE, gripper_open)


def acting(*subtasks):
    task = Task("t", subtasks or [MUG], 0.0, phases=BLIND)
    task.grounded(scene(), 0.0)
    return task


def test_the_simulated_robot_reaches_the_look_pose_through_the_gate_and_rests():
    world = TASKS["table_pick_place"].trial(10_000).world
    robot, task = GatedRobot(world), Task("t", [MUG], world.time)
    while task.phase is Phase.LOOKING:
        if step := task.step(world.state(), world.time):
            assert step.goal_id == task.goal_id
            robot.accept(step)
            robot.tick()
    before = world.state()
    world.hold(0.5)
    assert (task.phase, task.goal_id, task.not_before) == (Phase.GROUNDING, "", before.stamp)
    assert poses.distance(before.fixed_from_hand, before.fixed_from_body @ kinematics.LOOK_POSE) < 0.01
    assert before.gripper_open > 0.9
    assert not look.has_moved(before, world.state())


@pytest.mark.parametrize(("role", "pose"), [("grasp", kinematics.LOOK_POSE), ("walk_to", kinematics.FAR_LOOK_POSE)])
def test_a_look_steps_back_a_little_and_suits_the_roles(role, pose):
    world = TASKS["table_pick_place"].trial(10_000).world
    start, robot = world.state().fixed_from_body, GatedRobot(world)
    behind = start @ poses.from_parts((-1, 0, 0.2))
    task = Task("t", [Subtask({role: "table"})], world.time, phases=[Phase.LOOKING], retrace_to=behind)
    while step := task.step(world.state(), world.time):
        robot.accept(step)
        robot.tick()
    assert task.error is None and look.has_arrived(world.state(), pose)
    assert np.allclose(poses.invert(start) @ world.state().fixed_from_body, poses.from_parts((-0.3, 0, 0)), atol=0.01)


@pytest.mark.parametrize(
    ("opening", "holding", "closed"), [(0.0, False, False), (0.4, False, True), (0.0, True, True), (1.0, False, False)]
)
def test_looking_opens_only_an_empty_gripper(opening, holding, closed):
    task = Task("t", [MUG], 0.0)
    assert task.step(raised(opening), 0.0, holding).action(0).gripper_closed == closed
    assert task.step(raised(0.4), 0.1, holding).action(0).gripper_closed == closed


def test_a_gripper_that_was_only_half_open_is_opened_once_it_has_shut_on_nothing():
    task = Task("t", [MUG], 0.0)
    task.step(raised(0.4), 0.0)
    assert not task.step(raised(0.0), 0.5).action(0).gripper_closed


def test_a_look_waits_for_the_robot_to_stand_and_keeps_the_height_that_it_then_has():
    task = Task("t", [MUG], 0.0)
    for now, height in ((0.0, 0.15), (20.0, 0.4), (21.0, 0.52)):
        task.rising()
        state = RobotState(now, poses.from_parts((0, 0, height)), poses.from_parts((0.55, 0, height + 0.26)), 0.0)
        task.step(state, now)
    assert task.step(state, 22.0).action(0).fixed_from_body[2, 3] == pytest.approx(0.52)
    task.step(state, 46.0)
    assert task.error.code == Code.TIMED_OUT


def test_done_counts_twice_running_and_only_for_this_goal():
    task = acting()
    for goal_id, done in [(task.goal_id, True), (task.goal_id, False), (task.goal_id, True), ("other", True)]:
        task.observe(chunk(goal_id, done), 0.0)
    assert task.phase is Phase.ACTING
    task.observe(chunk(task.goal_id, True), 0.0)
    assert (task.phase, task.error, task.goal_id) == (Phase.FINISHED, None, "")


def test_each_subtask_is_grounded_anew_under_its_own_goal():
    task = acting(MUG, Subtask({"grasp": "pen"}))
    first = task.goal_id
    for _ in range(2):
        task.observe(chunk(first, True), 0.0)
    assert (task.phase, task.scene, task.subtask.roles) == (Phase.GROUNDING, None, {"grasp": "pen"})
    assert task.acting_id != first


def test_acting_ends_after_thirty_seconds():
    task = acting()
    for now in range(32):
        assert task.phase is Phase.ACTING
        task.observe(chunk(task.goal_id, False), now)
        task.step(None, now)
    assert (task.error.code, task.goal_id) == (Code.TIMED_OUT, "")


def test_a_silent_policy_ends_the_task_for_good():
    task = acting()
    goal_id = task.goal_id
    task.step(None, 2.0)
    for _ in range(2):
        task.observe(chunk(goal_id, True), 2.0)
    task.fail(SagaError("later", Code.CANCELLED))
    assert (task.error.code, task.goal_id) == (Code.NODE_SILENT, "")


def test_what_was_not_found_is_never_acted_on():
    task = Task("t", [MUG], 0.0, phases=BLIND)
    task.grounded(scene(found=False), 0.0)
    assert (task.error.code, task.goal_id) == (Code.NOT_FOUND, "")


def test_nothing_may_move_until_confirmed_and_then_the_points_to_avoid_are_known():
    task = Task("t", [MUG], 0.0, phases=(Phase.GROUNDING, Phase.CONFIRMING, Phase.ACTING))
    task.confirm(0.0)
    task.grounded(scene(role="avoid"), 0.0)
    assert (task.phase, task.goal_id) == (Phase.CONFIRMING, "")
    task.confirm(1.0)
    assert task.goal_id == task.acting_id
    assert np.allclose(task.avoid, [1, 0, 0]) and len(task.avoid)


def test_a_click_is_grounded_before_the_camera_moves():
    clicked = Subtask({"grasp": Click("hand", 1, 2)})
    task = Task("t", [clicked], 0.0, phases=FULL)
    assert task.phase is Phase.GROUNDING
    task.grounded(scene(), 0.0)
    assert task.phase is Phase.LOOKING
    with pytest.raises(SagaError, match="first subtask"):
        Task("t", [MUG, clicked], 0.0)
