import numpy as np
import pytest

from saga_core import poses
from saga_executive.parser import parse
from saga_sim.disturbances import shove, worn_cameras
from saga_sim.gated import GatedRobot
from saga_sim.moves import Obstacle
from saga_sim.tasks import TASKS, TRAINING_MIX
from saga_workflows.closed_loop import SETTLE_SEC, stages


def demonstrate(trial):
    robot = GatedRobot(trial.world)
    for _ in range(100):
        if (chunk := trial.plan()).done:
            break
        robot.accept(chunk)
        robot.tick()
        robot.tick()
    trial.world.hold(SETTLE_SEC)


@pytest.mark.parametrize("name", [*TRAINING_MIX, "sort_vegetables", "clean_avoid"])
def test_the_words_give_the_roles_and_only_doing_the_task_satisfies_the_judge(name):
    for trial in stages(TASKS[name].trial(10_000)):
        assert parse(trial.instruction) == [trial.words()]
        assert not trial.succeeded()
        demonstrate(trial)
        assert trial.succeeded(), trial.instruction


@pytest.mark.parametrize("name", ["push_basket", "sweep_snack"])
def test_going_the_wrong_way_fails(name):
    asked, opposite = next(stages(TASKS[name].trial(10_001))).variants()
    demonstrate(opposite)
    assert opposite.succeeded()
    assert not asked.succeeded()


def test_touching_what_was_to_be_avoided_fails():
    trial = next(stages(TASKS["clean_avoid"].trial(10_000)))
    careless = type(trial)(trial.world, {"grasp": "sponge", "indirect_contact": "table"})
    demonstrate(careless)
    assert "sponge" in trial.world.touched("plate")
    assert not trial.succeeded()


def test_training_never_holds_the_roles_of_clean_avoid():
    unseen = TASKS["clean_avoid"].trial(0).entities.keys()
    assert all(TASKS["wipe_table"].trial(seed, training=True).entities.keys() != unseen for seed in range(12))


@pytest.mark.parametrize("habit", [1, -1])
def test_an_obstacle_straight_ahead_is_passed_on_the_side_of_habit(habit):
    obstacle, here, goal, path = Obstacle(np.array([1.0, 0, 0]), 0.5, habit), np.zeros(3), np.array([2.0, 0, 0]), []
    for _ in range(70):
        way = obstacle.around(here, goal) - here
        here = here + way * min(1, 0.04 / max(np.linalg.norm(way), 1e-9))
        path.append(here)
    assert np.allclose(here, goal)
    assert np.linalg.norm(np.array(path) - obstacle.centre, axis=1).min() > 0.48
    assert (habit * np.array(path)[:, 1]).max() > 0.48


def test_a_shove_slides_the_target_alone():
    trial = TASKS["table_pick_place"].trial(10_000)
    world = trial.world
    shove(world, trial.prop("grasp"), 0.15, np.random.default_rng(0))
    moved = {name: poses.distance(world.start_of(name), world.pose_of(name)) for name in trial.distractors}
    assert poses.distance(world.start_of(trial.prop("grasp")), trial.pose("grasp")) == pytest.approx(0.15, abs=0.02)
    assert max(moved.values()) < 0.01


def test_worn_body_cameras_are_grey_and_sparse():
    hand, *body = worn_cameras(TASKS["table_pick_place"].trial(0).world.snapshot(), np.random.default_rng(0)).frames
    assert np.ptp(hand.color, axis=2).any()
    for frame in body:
        assert frame.valid().mean() == pytest.approx(0.15, abs=0.04)
        assert not np.ptp(frame.color, axis=2).any()
