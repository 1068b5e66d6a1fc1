"""One page serves these in turn, since a browser without a GPU is slow to open one."""

import numpy as np
import pytest
from playwright.sync_api import expect
from saga_interfaces.msg import Failure, ToolUse

from saga_core import poses
from saga_core.chunks import GRIPPER_CLOSED
from saga_core.episodes import SIMULATION, Episode
from saga_core.errors import Code
from saga_ros.nodes import messages

from .pages import Person

HOSTILE = "<img src=x onerror=window.ran=1> **b** {1+1}"


@pytest.fixture(scope="module")
def person(bench, browser):
    person = Person(browser, bench.console.url)
    person.sees("standing still")
    person.choose("Act by", "the policy")
    yield person
    assert not person.errors
    assert all(url.startswith((bench.console.url, "blob:", "data:")) for url in person.requests)


@pytest.fixture(autouse=True)
def afresh(bench):
    yield
    bench.robot.beats.clear()
    bench.robot.chunks.clear()


def moved(robot):
    return any(beat.goal_id for beat in robot.beats) or robot.chunks


def visible_point(robot, name):
    v, u = np.nonzero(robot.trial.world.mask_of(name, "hand") & robot.frame.valid())
    points = robot.frame.points_at(u, v)
    return points[np.linalg.norm(points - np.median(points, axis=0) - (0, 0, 0.02), axis=1).argmin()]


def test_a_preview_moves_nothing_and_a_click_corrects_what_then_runs(bench, person):
    robot, trial = bench.robot, bench.robot.trial
    person.instruct(trial.instruction)
    person.reads("Ready to run")
    person.sees_drawn("/heat")
    person.sees("Heatmaps")

    other = visible_point(robot, trial.distractors[0])
    person.click_point(other)
    expect(person.page.locator(".role").first).to_contain_text("the marked point found")
    person.reads("Ready to run")
    shown = bench.wait(lambda: robot.scenes[1:])[-1]
    assert np.linalg.norm(messages.to_scene(shown).points_of("grasp").mean(axis=0) - other) < 0.05
    assert not moved(robot)

    person.press("Run")
    bench.wait(lambda: any(chunk.goal_id == shown.goal_id for chunk in robot.chunks))
    person.sees_drawn("/chunk")
    assert robot.scenes[-1] is shown
    person.page.keyboard.press("Escape")
    bench.wait(lambda: not robot.goal_id)
    person.reads("You pressed Stop")


def test_a_robot_that_is_only_watched_gets_heatmaps_and_no_run(bench, person):
    bench.robot.status = {"unavailable": Failure(code=int(Code.MOTION_DISABLED), message="only watched")}
    person.sees("only watched")
    person.instruct(bench.robot.trial.instruction)
    person.reads("Shown, but it cannot run")
    person.sees_drawn("/heat")
    bench.robot.status = {}
    expect(person.button("Run")).to_be_disabled()
    person.choose("A click marks", "place")
    person.press("Do without place")
    expect(person.page.locator(".role b")).to_have_text(["grasp"])
    assert not moved(bench.robot)


def test_an_fsd_plan_shows_its_graph_and_path_until_the_words_change(bench, person):
    thing, reference = bench.robot.trial.entities["grasp"], bench.robot.trial.entities["place"]
    person.sees("standing still")
    person.choose("Act by", "FSD's plan")
    person.instruct(f"put the {thing} behind the {reference}")
    person.reads("Ready to run")
    person.sees_drawn("/path")
    expect(person.page.locator(".edge .word")).to_have_text([thing, reference])
    person.field("Instruction").fill("put")
    expect(person.button("Run")).to_be_disabled()
    person.sees_drawn("/path", False)
    person.choose("Act by", "the policy")
    assert not moved(bench.robot)


def test_text_stays_text_and_the_icubs_tool_use_becomes_roles(bench, person):
    person.instruct("<b onclick=ran>x</b>")
    person.reads("understand '<b onclick=ran>x</b>'")
    use = ToolUse(text=HOSTILE, tool="rake", action="left_to_right", viewpoint="operator")
    bench.uses.publish(use)
    person.press("Do the same")
    person.reads(HOSTILE)
    person.sees("rake handle")
    person.sees("motion: to the left")
    expect(person.field("A click marks")).to_have_value("indirect_contact")
    assert person.page.locator(".saga img, .saga [onclick]").count() == 0


def test_a_drag_moves_the_hand_and_is_saved_as_an_episode(bench, person):
    robot = bench.robot
    person.open_tab("Teach")
    person.field("Task name").fill("../Put the mug in the basket")
    person.sees("put-the-mug-in-the-basket")
    person.field("Task name").fill("Put the mug in the basket")
    person.press("Record a demonstration")
    person.reads("drag the hand")
    person.sees_drawn("/hand")
    robot.follows = True
    person.sees_drawn("/before")
    person.drag("/hand", (0, 0, 0.22), (0, 0, -0.15))
    wanted = poses.from_parts((0, 0, -0.15)) @ robot.start.fixed_from_hand
    bench.wait(lambda: poses.distance(robot.hand, wanted) < 0.01)
    grip, turned = (0.299 * np.array([0, np.cos(angle), np.sin(angle)]) for angle in (1.3, 0.9))
    person.drag("/hand/turn", grip, turned - grip)
    bench.wait(lambda: poses.angle(robot.hand, wanted @ poses.from_euler((0, 0, 0), roll=-0.4)) < 0.05)
    person.press("Close the gripper")
    bench.wait(lambda: not robot.gripper_open)
    person.press("Finish and save")
    person.reads("Demonstration 1 saved")
    bench.wait(lambda: not robot.goal_id)
    assert all(chunk.simulation_only for chunk in robot.chunks if chunk.goal_id.endswith("acting"))

    path = bench.folder / "put-the-mug-in-the-basket/0001.episode"
    episode = Episode.load(path)
    assert (episode.source, dict(episode.subtask.roles)) == (SIMULATION, {"grasp": "mug", "place": "basket"})
    assert np.array_equal(episode.first_snapshot().frames[0].color, robot.frame.color)
    last = episode.actions[-1, -1]
    assert last[GRIPPER_CLOSED] and poses.distance(poses.from_vector(last[9:18]), robot.hand) < 0.005
    person.press("Discard the last one")
    person.sees("0 of 10 demonstrations")
    assert [file.name for file in path.parent.iterdir()] == ["0001.discarded"]
    robot.follows, robot.hand, robot.gripper_open = False, robot.start.fixed_from_hand, 1.0


def test_stop_or_a_page_that_hangs_or_closes_ends_a_motion(bench, person):
    robot, console = bench.robot, bench.console
    person.open_tab("Teach")
    person.press("Record a demonstration")
    bench.wait(lambda: robot.goal_id)
    person.press("Stop")
    bench.wait(lambda: not robot.goal_id)

    debugger = person.page.context.new_cdp_session(person.page)
    debugger.send("Debugger.enable")
    with bench.page_timeout(3.0):
        person.press("Record a demonstration")
        bench.wait(lambda: robot.goal_id)
        debugger.send("Debugger.pause")
        bench.wait(lambda: not robot.goal_id)
    assert console.health()[2] == {"pages": 1}
    debugger.send("Debugger.resume")
    person.reads("was silent for 3 s")

    with bench.page_timeout(1000.0):
        person.press("Record a demonstration")
        bench.wait(lambda: robot.goal_id.endswith("acting"))
        person.page.close()
        bench.wait(lambda: not robot.goal_id)
    assert not list(bench.folder.rglob("*.episode"))
    bench.wait(lambda: not robot.sensors[0].get_subscription_count())
