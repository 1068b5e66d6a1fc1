"""A simulated Spot puts a named object in a basket, through the whole graph. The simulator's state judges it."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from std_msgs.msg import String
from std_srvs.srv import Trigger

from saga_bringup import runner
from saga_bringup.attended import attended
from saga_bringup.graphs.spot import REFEREE
from saga_bringup.video import CAPTION_PX, captioned, recording
from saga_core.arrays import Array
from saga_core.commands import Outcome
from saga_core.errors import Code
from saga_executive.clients import operator
from saga_executive.clients.tasks import Goal, TaskClient
from saga_ros import images, names
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_sim.server import referee

RATE_HZ = 5
SETTLE_SEC = 1.0
HEAT_SIZE = (1224, 432)


def run(seed: int, video: Path) -> Outcome:
    return perform("spot", Goal(), seed, video)


def attend(seed: int, graph_name: str = "spot") -> None:
    """The console is offered the scene's instruction and a way to put the scene back, and nothing else of its truth."""
    with attended(graph_name, {"sim": "true", "seed": str(seed)}) as graph, Session("demo") as session:
        truth = referee.connect(graph.folder / REFEREE)

        def reset(_: Any, response: Any) -> Any:
            truth.reset()
            time.sleep(SETTLE_SEC)  # Until then a motion could begin from the poses of before.
            response.success = True
            return response

        session.node.create_service(Trigger, names.RESET_SCENE, reset)
        session.node.create_publisher(String, names.SUGGESTION, qos.LATCHED).publish(String(data=truth.instruction()))
        session.wait(graph.has_ended)


def perform(graph_name: str, goal: Any, seed: int, video: Path) -> Outcome:
    """Send a goal with the scene's own instruction to a simulated graph, and film it."""
    began = time.monotonic()
    print("starting the graph; a first run also downloads the vision models", file=sys.stderr)
    with runner.start(graph_name, {"sim": "true", "seed": str(seed)}, quiet=True) as graph:
        graph.wait_until_ready()
        graph.check()
        truth = referee.connect(graph.folder / REFEREE)
        instruction = goal.instruction = truth.instruction()
        with Session("demo") as session, TaskClient(session) as client, recording(video, RATE_HZ) as append:
            film = _Film(truth, instruction, append)
            client.send(goal)
            for feedback in client.updates(meanwhile=film.roll):
                print(operator.describe(feedback), file=sys.stderr)
                film.show(feedback.phase, feedback.heatmaps)
            graph.check()
            result = client.result()
            film.show("finished", result.heatmaps)
            film.roll_for(SETTLE_SEC)
            success = result.code == Code.NONE and truth.succeeded()
            film.show("success" if success else "failure", result.heatmaps)
            film.roll_for(SETTLE_SEC)

    reason = result.message if result.code else "the robot finished, but the simulator finds the task not done"
    verdict = f'Succeeded: "{instruction}".' if success else f'Failed: "{instruction}": {reason}.'
    data = {"seed": seed, "instruction": instruction, "code": Code(result.code).name, "video": str(video)}
    return Outcome(f"{verdict}\nVideo: {video}", {**data, "seconds": round(time.monotonic() - began, 1)}, success)


class _Film:
    """The robot from outside in real time, beside what its cameras made of the instruction."""

    def __init__(self, truth: referee.Referee, instruction: str, append: Callable[[Array], None]) -> None:
        self._truth, self._instruction, self._append = truth, instruction, append
        self._status = "starting"
        blank = np.full((HEAT_SIZE[1] - CAPTION_PX, HEAT_SIZE[0], 3), 24, np.uint8)
        self._heat = captioned(blank, "The heatmaps appear here once the robot has looked.")
        self._due = time.monotonic()

    def show(self, status: str, heatmaps: Any) -> None:
        self._status = status
        if heatmaps.data:
            self._heat = cv2.resize(images.to_rgb(heatmaps), HEAT_SIZE, interpolation=cv2.INTER_AREA)

    def roll(self) -> None:
        if time.monotonic() < self._due:
            return
        outside = cv2.resize(self._truth.spectator(), (HEAT_SIZE[1] * 4 // 3, HEAT_SIZE[1]))
        picture = captioned(np.hstack([outside, self._heat]), f"{self._instruction}: {self._status}")
        for _ in range(1 + int((time.monotonic() - self._due) * RATE_HZ)):
            self._append(picture)
            self._due += 1 / RATE_HZ

    def roll_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.roll()
            time.sleep(0.02)
