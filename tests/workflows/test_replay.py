import csv
import json
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from saga_bags.episodes import end_marker, start_marker
from saga_bringup.cli import main
from saga_core.subtasks import Subtask

from ..bags import recordings as r

THINGS = {"grasp": "mouse traps", "place": "hanes socks"}
CLICK = "--role", "grasp=@hand:40,30"
SMALL = r.spot()


@pytest.fixture
def replay(tmp_path, capsys):
    """`saga replay --json` on these messages."""

    def command(sent, *arguments, name="a.mcap"):
        bag = r.write_mcap(tmp_path / name, sent)
        status = main(["replay", str(bag), "--out", str(tmp_path / "out"), "--json", *arguments])
        printed = capsys.readouterr()
        return status, json.loads(printed.out), printed.err

    return command


def parsed(report):
    parser, tags, text = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        text.append,
    )
    parser.feed(report.read_text())
    return tags, "".join(text)


def test_a_real_frame_to_roles_chunks_and_a_report(replay, tmp_path):
    scene = r.tote()
    middles = {role: np.median(np.argwhere(scene.masks[name]), axis=0) for role, name in THINGS.items()}
    roles = [f"--role={role}=@hand:{u:.0f},{v:.0f}" for role, (v, u) in middles.items()]
    status, summary, _ = replay(r.spot(10, shrink=1), *roles)
    assert (status, summary["frames"], summary["chunks"], summary["unreadable"]) == (0, 10, 10, 0)
    for role, name in THINGS.items():
        v, u = np.nonzero(scene.masks[name] & (scene.depth_mm > 0))
        points = r.poses.transform(
            r.odom_from_camera(0.11), scene.intrinsics.unproject(u, v, scene.depth_mm[v, u] / 1000)
        )
        assert np.linalg.norm(points - summary["roles"][role]["point"], axis=1).min() < 0.02

    with (tmp_path / "out/chunks.csv").open() as file:
        actions = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    scored = [action for action in actions if action["due"] - r.EPOCH < 2.08]
    hands = [r.ODOM_FROM_BODY @ r.body_from_wrist(action["due"] - r.EPOCH) @ (0.2, 0, 0, 1) for action in scored]
    misses = [
        np.linalg.norm(hand[:3] - [a[f"hand_{axis}"] for axis in "xyz"]) for hand, a in zip(hands, scored, strict=True)
    ]
    travel = [r.SPEED * (action["due"] - action["stamp"]) for action in scored]
    assert summary["errors"]["policy"]["hand_position_m"] == pytest.approx(np.mean(misses), abs=1e-4)
    assert summary["errors"]["hold_still"]["hand_position_m"] == pytest.approx(np.mean(travel), abs=1e-4)

    tags, text = parsed(tmp_path / "out/report.html")
    assert [attributes["src"][:23] for _, attributes in tags if "src" in attributes] == ["data:image/jpeg;base64,"]
    assert sum(tag == "svg" for tag, _ in tags) == 8 and "Hold still" in text and "Policy latency" in text
    assert json.loads((tmp_path / "out/summary.json").read_text())["roles"] == summary["roles"]


def test_episodes_are_grounded_afresh_one_may_fail_and_text_stays_text(replay, tmp_path):
    words = "@<script>{{ 7 * 7 }}</script>:1,1"
    click = start_marker(Subtask.from_assignments(CLICK[1:]))
    marks = [(0, click), (0.4, end_marker()), (0.6, start_marker(Subtask({"grasp": words}))), (1.2, click)]
    status, summary, _ = replay(r.in_order(r.spot(9) + [r.marker(*mark) for mark in marks]), name="<i>.mcap")
    first, failed, last = summary["episodes"]
    assert (status, first["chunks"], failed["chunks"], last["chunks"]) == (1, 2, 0, 3)
    assert "<script>" in failed["error"] and not failed["roles"]
    moved = np.subtract(last["roles"]["grasp"]["point"], first["roles"]["grasp"]["point"])
    np.testing.assert_allclose(moved, (r.odom_from_camera(1.31) - r.odom_from_camera(0.11))[:3, 3], atol=0.005)
    tags, text = parsed(tmp_path / "out/report.html")
    assert words in text and "<i>.mcap" in text and not {"script", "i"} & {tag for tag, _ in tags}


def test_a_jump_back_in_time_is_grounded_afresh(replay):
    status, summary, _ = replay(SMALL + SMALL, *CLICK)
    assert (status, summary["frames"]) == (0, 12)
    assert "time jumped back" in summary["episodes"][1]["notes"][0] and summary["episodes"][1]["chunks"] == 5


def test_without_robot_state_there_are_heatmaps_only(replay):
    status, summary, _ = replay(r.without(SMALL, "/tf", "/tf_static", "/joint_states"), *CLICK, "--start", "0.1")
    assert (status, summary["frames"], summary["chunks"], summary["errors"]) == (0, 5, 0, None)
    assert summary["roles"]["grasp"]["found"] and "heatmaps only" in summary["warnings"][0]


def test_empty_and_unreadable_frames_are_passed_over_and_reported(replay):
    def depth(at):
        pixels = r.tote(8).depth_mm * (0.2 < at < 1)
        return r.image(at, r.SENSOR, pixels, "z16" if 0.6 < at < 0.8 else "16UC1")

    status, summary, _ = replay(r.changed(SMALL, r.DEPTH, depth), *CLICK)
    assert (status, summary["frames"], summary["chunks"], summary["unreadable"]) == (0, 5, 3, 1)
    assert summary["warnings"] == [f"1 message could not be read (1 on {r.DEPTH})"]
    empty, unused = summary["episodes"][0]["notes"][-2:]
    assert empty == "2 frames have no depth in range" and unused.startswith("1 of 6 depth images gave no frame")


@pytest.mark.parametrize(
    ("sent", "arguments", "problem"),
    [
        (SMALL, ("--role", "grab=mug"), "unknown role 'grab'"),
        (SMALL, (), "--role ROLE=TEXT"),
        (r.spot(1, shrink=1), ("--role", "grasp=zebra"), 'could not find "zebra" (grasp) 0.1 s into the bag'),
        (SMALL, (*CLICK, "--checkpoint", __file__), "is not a readable"),
        (SMALL, (*CLICK, "--start", "1.2"), "no depth on"),
        (r.without(SMALL, "/tf_static"), CLICK, "no transform from odom to hand_color_image_sensor"),
        (
            r.changed(SMALL, r.DEPTH, lambda at: r.image(at, r.SENSOR, 0 * r.tote(8).depth_mm, "16UC1")),
            CLICK,
            "is empty",
        ),
    ],
)
def test_bad_input_gives_one_line_and_no_files(replay, tmp_path, sent, arguments, problem):
    status, _, printed = replay(sent, *arguments)
    assert status == 2 and problem in printed and printed.count("\n") == 1
    assert not list(tmp_path.glob("out/*"))


def test_an_earlier_report_is_kept(replay, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    assert "--overwrite" in replay(SMALL, *CLICK)[2]
    assert (tmp_path / "out/report.html").read_text() == "mine"


def test_it_needs_no_ros(tmp_path):
    bag = r.write(tmp_path / "bag", r.without(SMALL, "/tf_static"))
    blocked = "sys.modules.update(dict.fromkeys(['rclpy', 'sensor_msgs', 'tf2_msgs', 'saga_interfaces']))"
    script = f"import sys; {blocked}; from saga_bringup.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", script, "replay", bag, *CLICK, "--out", tmp_path / "out"], capture_output=True, text=True
    )
    assert done.returncode == 2 and done.stderr.startswith("saga: no transform")


def test_many_bags_get_a_report_each_and_a_bad_one_stops_no_other(tmp_path, capsys):
    (tmp_path / "other").mkdir()
    bags = [r.write_mcap(tmp_path / name, SMALL) for name in ("a.mcap", "other/a.mcap")]
    bags.insert(1, tmp_path / "missing.mcap")
    assert main(["replay", *map(str, bags), "--out", str(tmp_path / "out"), "--json", "--jobs", "1", *CLICK]) == 1
    first, missing, last = json.loads(capsys.readouterr().out)["bags"]
    assert "missing.mcap" in missing["error"]
    assert first["chunks"] == last["chunks"] > 0
    assert last["report"] == str(tmp_path / "out/a.mcap-3/report.html")
    assert len({(tmp_path / f"out/a.mcap-{n}/chunks.csv").read_text() for n in (1, 3)}) == 1
