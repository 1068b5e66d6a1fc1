import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import zarr
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from saga_bags.episodes import discard_marker, end_marker, start_marker
from saga_bringup.cli import main
from saga_core import episodes, poses
from saga_core.chunks import DONE, GRIPPER_CLOSED, HAND
from saga_core.subtasks import Subtask

from ..bags import recordings as r

MUG, CAN = Subtask({"grasp": "mug", "place": "basket"}), Subtask({"grasp": "can"}, "slowly")
SENT = r.spot(20)
ROLE = "--role", "grasp=mug"
LAYOUT = *ROLE, "--hz", "5", "--rotation", "xyz", "--gripper", "6,-1,1"


@pytest.fixture
def dataset(tmp_path, capsys):
    def command(*arguments):
        status = main(["dataset", *map(str, arguments), "--out", str(tmp_path / "out"), "--json"])
        made = [episodes.Episode.load(path) for path in sorted(tmp_path.glob("out/*/*.episode"))]
        return status, json.loads(capsys.readouterr().out), made

    return command


@pytest.fixture
def bag(tmp_path):
    def write(sent=SENT, *markers, name="a.mcap"):
        return r.write_mcap(tmp_path / name, r.in_order(sent + [r.marker(*one) for one in markers]))

    return write


def hand_at(at):
    return r.ODOM_FROM_BODY @ r.body_from_wrist(at) @ poses.from_parts((0.2, 0, 0))


def test_a_bag_gives_its_first_images_its_clouds_and_its_later_poses(dataset, bag):
    status, report, (episode,) = dataset(bag(), *ROLE)
    assert (status, report["episodes"], report["steps"], episode.source) == (0, 1, 20, "robot")
    assert np.array_equal(episode.first_snapshot().frames[0].color, r.tote(8).rgb)
    frame = episode.first_snapshot().frames[0]
    seen = frame.points_at(*np.nonzero(frame.valid())[::-1])
    assert KDTree(seen).query(episode.clouds[0])[0].max() < 1e-4
    later = [poses.to_vector(hand_at(0.11 + 0.2 * step)) for step in range(9)]
    np.testing.assert_allclose([episode.states[0, HAND], *episode.actions[0, :, HAND]], later, atol=1e-4)
    assert episode.actions[:, 0, DONE].tolist() == [0] * 19 + [1]


def test_marked_episodes_keep_their_roles_and_a_discarded_one_is_left_out(dataset, bag):
    markers = [(0, start_marker(MUG)), (1, end_marker()), (1.2, start_marker(MUG)), (1.8, end_marker())]
    _, _, made = dataset(bag(SENT, *markers, (2, discard_marker()), (2.4, start_marker(CAN))))
    assert [(episode.subtask, len(episode.stamps)) for episode in made] == [(MUG, 5), (CAN, 8)]


def test_idle_and_surplus_frames_are_dropped_and_every_frame_is_accounted_for(dataset, bag, monkeypatch):
    moving = r.body_from_wrist
    monkeypatch.setattr(r, "body_from_wrist", lambda at: moving(np.clip(at - 2, 0, 1.5)))
    _, report, (episode,) = dataset(bag(r.spot(60, hz=10)), *ROLE)
    assert 1.8 < episode.stamps[0] - r.EPOCH < 2.1 and episode.stamps[-1] - r.EPOCH < 4.1
    assert report["dropped"].keys() == {"idle", "faster than the policy's rate"}
    assert sum(report["dropped"].values()) + report["steps"] == 60
    assert episode.actions[:, 0, DONE].sum() == 3


@pytest.mark.parametrize("harm", ["cut off", "time jumps back", "frames end"])
def test_a_demonstration_that_breaks_off_is_kept_and_never_says_done(dataset, bag, harm):
    if harm == "cut off":
        path = bag()
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    elif harm == "time jumps back":
        path = bag(SENT + [replace(one, at=one.at + 4.2) for one in SENT])
    else:
        path = bag([one for one in SENT if one.topic != r.DEPTH or one.at < 2.7])
    _, report, (episode,) = dataset(path, *ROLE)
    assert harm in report["recordings"][0]["notes"][0]
    assert report["dropped"]["without recorded motion after them"] >= 8
    assert not episode.actions[..., DONE].any()


def test_frames_that_end_after_the_motion_lose_nothing(dataset, bag, monkeypatch):
    moving = r.body_from_wrist
    monkeypatch.setattr(r, "body_from_wrist", lambda at: moving(min(at, 1.5)))
    _, report, (episode,) = dataset(bag([one for one in r.spot(20) if one.topic != r.DEPTH or one.at < 2]), *ROLE)
    assert episode.actions[-1, 0, DONE] and not report["recordings"][0]["notes"]


def test_a_recording_of_the_simulator_stays_known_as_one(dataset, bag):
    source = r.Sent("/spot/saga/source", 0, r.new("std_msgs/String", data="simulation"))
    assert dataset(bag([*SENT, source]), *ROLE)[2][0].source == "simulation"
    assert dataset(bag(), *ROLE, "--simulated", "--overwrite")[2][0].source == "simulation"


def test_a_bad_recording_is_named_and_the_others_are_converted(dataset, bag):
    status, report, made = dataset(bag(r.without(SENT, "/joint_states"), name="b.mcap"), bag(), *ROLE)
    assert (status, len(made)) == (1, 1)
    assert "no robot state" in report["recordings"][0]["skipped"][0]


def test_episodes_are_added_to_a_data_set_and_replaced_only_when_asked(dataset, bag):
    twice = bag(SENT, (0, start_marker(MUG)), (2, start_marker(CAN)))
    assert len(dataset(twice)[2]) == 2
    assert len(dataset(bag(name="b.mcap"), *ROLE)[2]) == 3
    assert "already exists" in dataset(twice)[1]["message"]
    assert len(dataset(twice, "--overwrite", "--start", "99")[2]) == 3
    assert len(dataset(twice, "--overwrite", "--end", "2")[2]) == 2
    assert "would both go to" in dataset(twice, twice, "--overwrite")[1]["message"]


def test_bags_with_nothing_to_learn_from(dataset, bag, monkeypatch):
    assert "--role" in dataset(bag())[1]["message"]
    assert "discarded" in dataset(bag(SENT, (0, start_marker(MUG)), (1, discard_marker())))[1]["message"]
    still = r.body_from_wrist(0)
    monkeypatch.setattr(r, "body_from_wrist", lambda at: still)
    status, report, made = dataset(bag(r.spot()), *ROLE)
    assert (status, made) == (2, []) and "never moves" in report["message"]


TURN = Rotation.from_euler("xyz", (0.3, -0.2, 1.0))
PLATE = np.array([(x, y, 0.1) for x in np.linspace(0.4, 0.6, 24) for y in np.linspace(-0.1, 0.1, 24)])


@pytest.fixture
def store(tmp_path):
    def write(rotation=(0.3, -0.2, 1.0), color=(200, 40, 40), key="state", ends=(10, 20), scale=1):
        """Twice, the hand sinks 2 cm a row over a red plate and shuts at the sixth."""
        rows = [(0.5 * scale, 0, 0.4 - 0.02 * step, *rotation, 1 if step >= 5 else -1) for step in range(10)] * 2
        cloud = np.vstack([np.hstack([PLATE, np.tile(color, (len(PLATE), 1))]), np.zeros((9, 3 + len(color)))])
        arrays = {"data/point_cloud": [cloud] * 20, f"data/{key}": rows, "meta/episode_ends": ends}
        group = zarr.open_group(str(tmp_path / "pour.zarr"), mode="w")
        for name, values in arrays.items():
            group[name] = np.array(values)
        return tmp_path / "pour.zarr"

    return write


@pytest.mark.parametrize(
    ("kind", "values"),
    [("ZYX", TURN.as_euler("ZYX")), ("rotvec", TURN.as_rotvec()), ("wxyz", TURN.as_quat()[[3, 0, 1, 2]])],
)
def test_a_store_gives_the_same_episodes_however_it_writes_rotations(dataset, store, kind, values):
    path = store(values, key="agent_pos")
    status, _, made = dataset(path, *LAYOUT, "--rotation", kind, "--gripper", f"{3 + len(values)},-1,1")
    assert (status, len(made)) == (0, 2)
    for episode in made:
        later = [poses.to_vector(poses.from_parts((0.5, 0, 0.38 - 0.02 * k), TURN.as_matrix())) for k in range(8)]
        np.testing.assert_allclose(episode.actions[0, :, HAND], later, atol=1e-5)
        assert episode.actions[0, :, GRIPPER_CLOSED].tolist() == [0] * 4 + [1] * 4
        assert KDTree(PLATE).query(episode.clouds[0])[0].max() < 0.02


@pytest.mark.parametrize("color", [(204, 51, 51), (0.8, 0.2, 0.2)])
def test_a_store_is_grounded_in_the_colours_of_its_cloud(dataset, store, color):
    (frame,) = dataset(store(color=color), *LAYOUT)[2][0].first_snapshot().frames
    assert frame.valid().sum() > 5000
    np.testing.assert_allclose(frame.color[frame.valid()] - (204.0, 51, 51), 0, atol=1)


def test_or_in_photos_and_at_the_policys_rate(dataset, store, tmp_path):
    for number in range(2):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((120, 160, 3), (number, 0, 9), np.uint8))
    camera = "--camera-pose", "0.5,0,0.6,1,0,0,0", "--intrinsics", "200,200,79.5,59.5"
    _, _, made = dataset(store(color=()), *LAYOUT, "--hz", "10", "--photos", tmp_path / "{episode}.png", *camera)
    (frame,) = made[1].first_snapshot().frames
    assert (frame.color[0, 0].tolist(), frame.depth_mm[60, 80], frame.depth_mm[60, 10]) == ([9, 0, 1], 500, 0)
    assert len(made[1].stamps) == 6 and made[1].actions[0, 0, 11] == pytest.approx(0.36)


@pytest.mark.parametrize(
    ("written", "arguments", "message"),
    [
        ({}, ROLE, "--hz 10 --rotation xyz"),
        ({}, (*LAYOUT, "--hz", "0"), "--hz 0 is not"),
        ({}, (*LAYOUT, "--rotation", "xxy"), "is not rotvec"),
        ({}, (*LAYOUT, "--gripper", "7,0,1"), "column 7"),
        ({}, (*LAYOUT, "--photos", "a.png"), "--intrinsics"),
        ({"key": "qpos"}, LAYOUT, "no data/state or data/agent_pos"),
        ({"ends": (10, 25)}, LAYOUT, "episode_ends"),
        ({"color": ()}, LAYOUT, "no colour"),
        ({"scale": 1000}, LAYOUT, "in metres"),
        ({"rotation": (0, 0, 90)}, LAYOUT, "radians"),
    ],
)
def test_a_store_that_cannot_be_understood_is_refused_with_the_cause(dataset, store, written, arguments, message):
    status, report, made = dataset(store(**written), *arguments)
    assert (status, made) == (2, []) and message in report["message"]


def test_a_damaged_store_is_refused(dataset, store):
    path = store()
    max(path.rglob("point_cloud/**/0*"), key=lambda file: (file.is_file(), file.stat().st_size)).write_bytes(b"junk")
    assert "not a readable zarr store" in dataset(path, *LAYOUT)[1]["message"]
