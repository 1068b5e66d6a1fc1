from dataclasses import replace

import numpy as np
import pytest

from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Click, Subtask
from saga_sim.disturbances import shove
from saga_spot import kinematics


@pytest.mark.parametrize("spacing", [0.15, 0.079], ids=["apart", "touching"])
def test_a_click_selects_one_of_three_look_alikes(grounder, balls, spacing):
    frame, pixels = balls([(-spacing, 0), (0, 0), (spacing, 0)])
    features = grounder.features(Snapshot((frame,)))
    for x, pixel in zip((-spacing, 0, spacing), pixels, strict=True):
        hot = grounder.ground(features, Subtask({"grasp": Click("hand", *pixel)})).points_of("grasp")
        assert np.linalg.norm(hot - (x, 0, 0.04), axis=1).max() < 0.05
        assert np.ptp(hot[:, :2], axis=0).min() > 0.065


def test_a_small_thing_keeps_its_points_and_takes_a_click_in_a_depth_hole(grounder, balls):
    frame, [(u, v)] = balls([(0.1, 0.1)], radius=0.02)
    frame.depth_mm[v - 4 : v + 4, u + 8 : u + 24] = 0
    scene = grounder.ground(grounder.features(Snapshot((frame,))), Subtask({"grasp": Click("hand", u + 12, v)}))
    assert 40 <= len(scene.points_of("grasp")) < 200


def test_a_click_in_any_camera_heats_the_whole_thing(grounder, stage):
    staged, rng = stage("table_pick_place"), np.random.default_rng(0)
    masks = {
        camera: mask for camera in kinematics.CAMERAS if (mask := staged.trial.world.mask_of("basket", camera)).any()
    }
    assert len(masks) > 1
    for camera, mask in masks.items():
        v, u = rng.choice(np.argwhere(mask)).tolist()
        assert staged.iou(grounder.locate(staged.features, Click(camera, u, v))[0], "basket") > 0.9


def test_two_clicks_divide_one_thing(grounder, stage):
    staged = stage("sweep_snack", 10_006)
    clicks = staged.trial.clicks(np.random.default_rng(0)).roles
    handle, head = (
        grounder.locate(staged.features, clicks[r], list(clicks.values()))[0] for r in ("grasp", "function")
    )
    assert staged.iou(handle, "brush/handle") > 0.5
    assert not ((handle > 0.5) & (head > 0.5)).any()


def test_the_robot_takes_no_heat(grounder, balls):
    frame, pixels = balls([(-0.15, 0), (0.15, 0)])
    features = grounder.features(Snapshot((frame,)), np.array([[0.15, -0.05, 0.06, 0.15, 0.05, 0.06, 0.05]]))
    assert not grounder.locate(features, Click("hand", *pixels[1]))[1].found
    scene = grounder.ground(features, Subtask({"grasp": "red ball"}))
    assert scene.points_of("grasp")[:, 0].max() < -0.1


def test_a_clicked_thing_is_found_again_once_moved_and_missed_once_gone(grounder, stage):
    staged = stage("table_pick_place")
    world, name = staged.trial.world, staged.trial.entities["grasp"]
    remembered = grounder.remember(staged.features, staged.trial.clicks(np.random.default_rng(0))).roles["grasp"]
    shove(world, name, 0.15, np.random.default_rng(0))
    snapshot, robot = world.snapshot(), kinematics.arm_capsules(world.state())
    match = grounder.locate(grounder.features(snapshot, robot), remembered)[1]
    assert match.found
    assert match.point == pytest.approx(world.pose_of(name)[:3, 3], abs=0.08)
    hidden = np.vstack([robot, [*match.point, *match.point, 0.12]])
    assert not grounder.locate(grounder.features(snapshot, hidden), remembered)[1].found


@pytest.mark.parametrize(
    ("click", "cause"), [(Click("head", 1, 1), "names no camera"), (Click("hand", 640, 0), "outside")]
)
def test_impossible_clicks_are_refused(grounder, tote_features, click, cause):
    with pytest.raises(SagaError, match=cause):
        grounder.locate(tote_features, click)


def test_one_blind_camera_is_left_out_but_all_are_refused(grounder, balls):
    frame, [pixel] = balls([(0, 0)])
    blind = replace(frame, camera="frontleft", depth_mm=np.zeros_like(frame.depth_mm))
    assert grounder.locate(grounder.features(Snapshot((blind, frame))), Click("hand", *pixel))[1].found
    with pytest.raises(SagaError, match="empty") as caught:
        grounder.features(Snapshot((blind,)))
    assert caught.value.code == Code.NO_SENSOR_DATA


@pytest.mark.parametrize("seed", range(6))
def test_any_depth_gives_heat_or_a_clear_error(grounder, balls, seed):
    frame, rng = balls([(0, 0)])[0], np.random.default_rng(seed)
    depth = [frame.depth_mm, np.full_like(frame.depth_mm, 900), rng.integers(0, 5000, (480, 640), np.uint16)][seed % 3]
    depth = depth * (rng.random(depth.shape) < (0.15 if seed < 3 else 1e-4))
    try:
        features = grounder.features(Snapshot((replace(frame, depth_mm=depth), frame)[: 1 + (seed == 4)]))
    except SagaError as error:
        assert seed > 1 and error.code == Code.NO_SENSOR_DATA
    else:
        scene = grounder.ground(features, Subtask({"grasp": Click("hand", 320, 240)}))
        assert np.isfinite(scene.points).all() and ((scene.heat >= 0) & (scene.heat <= 1)).all()


def test_any_click_on_a_far_table_means_all_of_it_to_walk_to(grounder, stage):
    staged, rng = stage("walk_to_table", 10_016), np.random.default_rng(0)
    for _ in range(20):
        click = staged.trial.clicks(rng).roles["walk_to"]
        assert staged.iou(grounder.locate(staged.features, click, role="walk_to")[0], "table") > 0.5
