"""The console's whole flow in headless Chromium, on `saga demo --console`: preview, run, stops, teaching and tuning.

Everything is done with the mouse and the keyboard. The simulator's truth says where to click and drag, and judges.
"""

import argparse
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from saga_core import poses
from saga_core.episodes import Episode
from saga_sim import grasps, moves
from saga_sim.server import referee
from saga_sim.tasks import TASKS, placing

sys.path.append(str(Path(__file__).parents[1] / "tests/console"))
import pages

ARROW_M, RING_M = 0.22, 0.299
NAME = "tidy up"
SETTLE_SEC = 2.0
SHALLOWER_M = 0.012
"""Than the expert's grasp, from which the opening finger flings a low thing out of the basket."""


def cpu_share(pid, seconds):
    def used():
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    before = used()
    time.sleep(seconds)
    return round((used() - before) / os.sysconf("SC_CLK_TCK") / seconds, 3)


def until(condition, seconds=30.0):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)
    return result


class Flow:
    def __init__(self, browser, url, truth, seed, out):
        self.browser, self.url, self.truth, self.out = browser, url, truth, out
        self.trial = TASKS["table_pick_place"].trial(seed)
        self.level = moves.level(self.trial.world.state().fixed_from_body)
        self.open()

    def open(self):
        self.person = pages.Person(self.browser, self.url, (1280, 720), 1)
        self.person.sees("standing still")
        self.person.sees("frontleft")

    def photograph(self, name):
        time.sleep(1)
        self.person.page.screenshot(path=self.out / f"{name}.png")

    def state(self):
        return until(lambda: self.truth.motion(time.time() - 0.3))[-1]

    def reset(self):
        self.person.press("Reset the simulator")
        self.person.reads("as it began")

    def look(self):
        self.person.press("Raise the arm to look")
        self.person.reads("The arm is up")

    def preview(self):
        began = time.monotonic()
        self.person.press("Preview")
        self.person.reads("Ready to run")
        return round(time.monotonic() - began, 1)

    def run(self):
        self.person.press("Run")
        self.person.reads("Running")
        self.person.reads(re.compile(r"^(?!\s*Running)", re.DOTALL))
        time.sleep(SETTLE_SEC)
        return {"banner": self.person.banner.inner_text(), "success": self.truth.succeeded()}

    def instruct(self):
        """The words are right, and a click on the same thing takes their place."""
        self.photograph("start")
        self.look()
        still_since = time.time() + 0.5
        seconds = self.preview()
        self.photograph("preview")
        top = grasps.vertices_of(self.trial.world, self.trial.prop("grasp"))
        self.person.click_point([*top.mean(axis=0)[:2], top[:, 2].max() - 0.01])
        self.person.sees("the marked point")
        self.person.reads("Ready to run")
        return {"preview_sec": seconds, "commands_before_run": len(self.truth.commands(still_since)), **self.run()}

    def stop_sec(self, how):
        """From the act to the robot's receiving its stop, while a demonstration holds the hand."""
        self.reset()
        person = self.person
        debugger = person.page.context.new_cdp_session(person.page)
        debugger.send("Debugger.enable")
        person.press("Record a demonstration")
        person.reads("drag the hand")
        began = time.time()
        {"stop": lambda: person.page.keyboard.press("Escape"), "close": person.page.close}.get(
            how, lambda: debugger.send("Debugger.pause")
        )()
        stop = until(lambda: [c for c in self.truth.commands(began) if "arm_stop_command" in c.kinds])[0]
        if how == "close":
            self.open()
            self.person.open_tab("Teach")
        else:
            debugger.detach()
            person.reads("Stopped")
        return round(stop.time - began, 2)

    def drag_hand(self, target, axes):
        for axis in axes:
            unit = np.eye(3)[axis]
            way = (target - self.person.position_of("/hand")) @ self.level[:3, axis]
            if abs(way) > 0.003:
                self.person.drag("/hand", ARROW_M * unit, way * unit)
        goal = self.person.position_of("/hand")
        until(lambda: math.dist(self.state().fixed_from_hand[:3, 3], goal) < 0.012, 15)

    def demonstrate(self, number):
        person, trial = self.person, self.trial
        vertices = grasps.vertices_of(trial.world, trial.prop("grasp"))
        start = trial.world.state()
        now = moves.Situation(
            self.level, moves.downwards(start.fixed_from_hand[:3, 3], poses.heading(self.level)), 1, False
        )
        yaw = grasps.best_yaw(trial.world, vertices, now)
        grasp = grasps.from_above(vertices, yaw)[:3, 3] + (0, 0, SHALLOWER_M)
        release = trial.pose("place")[:3, 3] + (0, 0, placing.RELEASE_HEIGHT_M)
        self.reset()
        person.press("Record a demonstration")
        person.reads("drag the hand")
        person.sees_drawn("/hand")
        person.press("Point the hand down")
        person.drag("/hand", (0, 0, ARROW_M), (0, 0, -0.2))
        until(lambda: self.state().fixed_from_hand[2, 0] < -0.995)
        ahead = max((np.array([grasp, release]) - self.level[:3, 3]) @ self.level[:3, 0]) - 0.8
        if ahead > 0.05:
            person.drag("/stance", (0.3, 0, 0), (ahead + 0.05, 0, 0))
        turn = math.remainder(poses.heading(self.level) - yaw, math.tau)
        grip, to = (RING_M * np.array([0, math.cos(a), math.sin(a)]) for a in (1.25, 1.25 + turn))
        person.drag("/hand/turn", grip, to - grip)
        self.drag_hand(grasp + np.array([0, 0, 0.25]), (2, 0, 1))
        if number == 1:
            self.photograph("teaching")
        self.drag_hand(grasp, (2,))
        person.press("Close the gripper")
        until(lambda: self.state().gripper_open < 0.85)
        time.sleep(0.5)
        self.drag_hand(release + np.array([0, 0, 0.04]), (2,))
        self.drag_hand(release, (0, 1, 2))
        person.press("Open the gripper")
        person.press("Finish and save")
        person.reads(f"Demonstration {number} saved")
        time.sleep(SETTLE_SEC)
        return self.truth.succeeded()

    def tune(self):
        began = time.monotonic()
        self.person.press("Tune")
        pages.expect(self.person.banner).to_contain_text(re.compile("Tuned|failed"), timeout=900_000)
        seconds, line = round(time.monotonic() - began), self.person.page.get_by_text("episodes (loss").inner_text()
        self.photograph("tuned")
        self.person.open_tab("Task")
        self.reset()
        self.look()
        self.preview()
        self.photograph("tuned-preview")
        return {"seconds": seconds, "line": line, **self.run()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder for screenshots, episodes and the tuned task")
    parser.add_argument("--seed", type=int, default=10000)
    parser.add_argument("--demonstrations", type=int, default=10)
    parser.add_argument("--parts", nargs="+", default=["load", "instruct", "stops", "teach", "tune"])
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    def report(part, measure):
        if part in args.parts:
            print(json.dumps({part: measure()}), flush=True)

    command = [sys.executable, "-m", "saga_bringup.cli", "demo", "--console", "--seed", str(args.seed)]
    with tempfile.TemporaryDirectory() as temporary, pages.chromium(pages.find_chromium()) as browser:
        environment = {**os.environ, "TMPDIR": temporary, "DISPLAY": "", "WAYLAND_DISPLAY": ""}
        demo = subprocess.Popen(command, cwd=args.out, env=environment, stderr=subprocess.PIPE, text=True)
        flow = None
        try:
            url = next(found[1] for line in demo.stderr if (found := re.search(r"ready: open (\S+)", line)))
            children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
            console = next(pid for pid in children if "saga_console" in Path(f"/proc/{pid}/cmdline").read_text())
            report("load", lambda: {"cores_with_no_page": cpu_share(console, 10)})
            truth = referee.connect(next(Path(temporary).glob("saga-*/referee")))
            flow = Flow(browser, url, truth, args.seed, args.out)
            report("load", lambda: {"cores_with_a_page": cpu_share(console, 5)})
            report("instruct", flow.instruct)
            flow.person.open_tab("Teach")
            flow.person.field("Task name").fill(NAME)
            for how in ("stop", "close", "hang"):
                report("stops", lambda how=how: {how: [flow.stop_sec(how) for _ in range(3)]})
            for number in range(1, args.demonstrations + 1):
                report("teach", lambda number=number: {"success": flow.demonstrate(number)})
            steps = [len(Episode.load(path).stamps) for path in args.out.rglob("*.episode")]
            report("teach", lambda: {"median_steps": statistics.median(steps)})
            report("tune", flow.tune)
        except (AssertionError, TimeoutError):
            if flow:
                flow.photograph("failure")
            raise
        finally:
            demo.send_signal(signal.SIGINT)
            print(demo.communicate()[1], f"the demo ended with status {demo.returncode}", file=sys.stderr)


if __name__ == "__main__":
    main()
