from dataclasses import replace

import numpy as np
import pytest

from saga_core import poses
from saga_sim.disturbances import EmptyGrasp
from saga_sim.gated import GatedRobot
from saga_sim.objects import KINDS
from saga_sim.tasks import TASKS
from saga_spot import kinematics
from saga_workflows.closed_loop import look

TASK = TASKS["table_pick_place"]


@pytest.fixture(scope="module")
def looking():
    trial = TASK.trial(3)
    look(trial.world)
    return trial


def test_it_starts_stowed_and_shut_with_its_floor_off_zero():
    world = TASK.trial(0).world
    state = world.state()
    assert np.allclose(
        poses.invert(state.fixed_from_body) @ state.fixed_from_hand, kinematics.forward(kinematics.STOWED), atol=0.01
    )
    assert state.gripper_open < 0.01
    assert abs(world.floor_z) > 0.05
    assert state.fixed_from_body[2, 3] - world.floor_z == pytest.approx(kinematics.STANDING_HEIGHT_M, abs=0.005)


@pytest.mark.parametrize("camera", kinematics.CAMERAS)
def test_depth_and_calibration_put_the_table_s_edges_where_they_are(looking, camera):
    world = looking.world
    frame = world.frame(camera)
    v, u = np.nonzero(world.mask_of("table", camera) & frame.valid())
    points = poses.transform(poses.invert(world.pose_of("table")), frame.points_at(u, v))
    depth, _, height = world.layout.prop("table").size
    edge = np.percentile(points[:, 0], 99.9) if camera == "hand" else -np.percentile(points[:, 0], 0.5)
    assert edge == pytest.approx(depth / 2, abs=0.006)
    assert np.percentile(points[:, 2], 99.5) == pytest.approx(height, abs=0.006)
    assert 0.5 < frame.valid().mean() < 0.97


def test_the_principal_point_shifts_the_picture(looking, monkeypatch):
    centred, camera = looking.world.mask_of("basket", "hand"), kinematics.CAMERAS["hand"]
    shifted = replace(camera, intrinsics=replace(camera.intrinsics, cx=350, cy=220))
    monkeypatch.setitem(kinematics.CAMERAS, "hand", shifted)
    assert (looking.world.mask_of("basket", "hand")[:-20, 30:] != centred[20:, :-30]).sum() < 20


@pytest.mark.parametrize("camera", ["frontleft", "frontright"])
def test_front_cameras_lie_on_their_sides(looking, camera):
    right_in_fixed = looking.world.frame(camera).fixed_from_camera[:3, 0]
    assert abs(right_in_fixed[2]) > 0.85


def test_a_click_is_a_pixel_of_its_prop(looking):
    for role, click in looking.clicks(np.random.default_rng(0)).roles.items():
        assert looking.world.mask_of(looking.entities[role], click.camera)[click.v, click.u]


def test_evaluation_targets_are_kinds_that_training_never_holds():
    held_out = {kind.name for kind in KINDS if kind.held_out}
    colors = {kind.name: kind.color for kind in KINDS}
    assert len(KINDS) >= 20
    assert 3 * len(held_out) >= len(KINDS)
    for seed in range(6):
        training, evaluation = TASK.trial(seed, training=True), TASK.trial(seed)
        assert not held_out & {prop.name for prop in training.world.layout.props}
        assert evaluation.entities["grasp"] in held_out
        assert len(evaluation.distractors) >= 3
        assert colors[evaluation.distractors[0]] == colors[evaluation.entities["grasp"]]


def test_a_seed_always_gives_the_same_scene():
    first, second = (TASK.trial(5).world.frame("frontleft") for _ in range(2))
    assert np.array_equal(first.color, second.color)
    assert np.array_equal(first.depth_mm, second.depth_mm)


def test_the_judge_accepts_only_the_named_object_released_in_the_basket():
    trial = TASK.trial(1)
    look(trial.world)
    robot, spoil, verdicts, openings = GatedRobot(trial.world), EmptyGrasp(), [], []
    for _ in range(100):
        chunk = spoil(trial.plan(), trial.world.state())
        if chunk.done:
            break
        robot.accept(chunk)
        robot.tick()
        robot.tick()
        openings.append(trial.world.state().gripper_open)
        if "finger" in trial.world.touching(trial.entities["grasp"]):
            verdicts.append(trial.succeeded())
    trial.world.hold(1)
    assert min(openings) < 0.02, "the forced grasp shuts on air"
    assert verdicts and not any(verdicts)
    assert trial.succeeded()
    assert not trial.with_target(trial.distractors[0]).succeeded()


def test_drift_moves_what_is_reported_and_nothing_else():
    world = TASK.trial(2).world
    before = world.state().fixed_from_body, world.pose_of("basket")
    world.drift((0.04, 0, 0))
    after = world.state().fixed_from_body, world.pose_of("basket")
    assert poses.distance(before[0], after[0]) == pytest.approx(0.04)
    assert np.allclose(poses.invert(before[0]) @ before[1], poses.invert(after[0]) @ after[1])
