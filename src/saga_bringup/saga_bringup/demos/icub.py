"""Simulated trials stream over YARP through the bridge to the classifier, whose verdicts are held against the truth."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from saga_interfaces.msg import ToolUse
from sensor_msgs.msg import Image

from saga_bringup import runner
from saga_bringup.attended import attended
from saga_bringup.video import captioned, recording
from saga_core.arrays import Array
from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_ros import icub, images
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_ros.transforms import to_seconds
from saga_sim.icub import show, table
from saga_sim.icub.camera import LEFT_EYE, Camera
from saga_sim.icub.dataset import WEIGHTS
from saga_sim.icub.network import NoNamespaceError, YarpNetwork

MIN_SHARE_RIGHT = 0.9
TIMEOUT_SEC = 60.0


@dataclass
class Played:
    """An act, the stamp of its last frame, and the verdicts whose after image it holds."""

    act: show.Act
    ended: float
    verdicts: list[Any] = field(default_factory=list)

    @property
    def right(self) -> bool:
        return [(verdict.tool, verdict.action) for verdict in self.verdicts] == [self.act.truth]


def run(seed: int, video: Path, acts: Iterable[show.Act] | None = None) -> Outcome:
    began = time.monotonic()
    with ExitStack() as stack:
        network = _network(stack)
        camera = Camera(network)
        graph = stack.enter_context(runner.start("icub", _arguments(network), quiet=True))
        graph.wait_until_ready()
        stage = _Stage(stack.enter_context(Session("demo")), camera, graph.check)
        played = stage.play(acts or show.acts(seed), stack.enter_context(recording(video, table.RATE_HZ)))

    trials = [each for each in played if each.act.truth]
    right, once = sum(each.right for each in trials), sum(len(each.verdicts) == 1 for each in trials)
    false_events = sum(len(each.verdicts) for each in played if not each.act.truth)
    success = once == len(trials) and right >= MIN_SHARE_RIGHT * len(trials) and not false_events
    text = (
        f"{'Succeeded' if success else 'Failed'}: of {len(trials)} trials, {once} were reported once and {right} "
        f"rightly; {false_events} events came from stillness, light, the head or a passer-by.\nVideo: {video}"
    )
    data = {"trials": len(trials), "reported_once": once, "right": right, "false_events": false_events}
    facts = {"seed": seed, "video": str(video), "seconds": round(time.monotonic() - began, 1)}
    return Outcome(text, data | facts, success)


def attend(seed: int) -> None:
    """One show after another."""
    with ExitStack() as stack:
        network = _network(stack)
        camera = Camera(network)
        graph = stack.enter_context(attended("icub", _arguments(network)))
        stage = _Stage(stack.enter_context(Session("demo")), camera, graph.check)
        for each in count(seed):
            stage.play(show.acts(each), lambda _: None)


def _arguments(network: YarpNetwork) -> dict[str, str]:
    return {"model": str(WEIGHTS), "left_port": LEFT_EYE, "yarp_python": network.python}


def _network(stack: ExitStack) -> YarpNetwork:
    try:
        return stack.enter_context(YarpNetwork())
    except NoNamespaceError as error:
        if not sys.stdin.isatty():
            raise SagaError(f"{error}; run the demo in a terminal, where it asks whether to go on") from error
        print(f"{error}. Let it listen on every interface during the demo? [y/N] ", end="", file=sys.stderr)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise
    return stack.enter_context(YarpNetwork(isolated=False))


class _Stage:
    """Sends frames in real time, stamped with simulated time, so that a slow machine sees the same session."""

    def __init__(self, session: Session, camera: Camera, check: Callable[[], None]) -> None:
        self._session, self._camera, self._check = session, camera, check
        self._verdicts: list[Any] = []
        session.node.create_subscription(ToolUse, icub.TOOL_USE, self._hear, 100)
        self._pictures = session.record(Image, icub.TOOL_USE_IMAGE, qos.LATCHED)
        self._stamp, self._due = time.time(), time.monotonic()

    def play(self, acts: Iterable[show.Act], append: Callable[[Array], None]) -> list[Played]:
        image, node, played = np.zeros((*table.SIZE[::-1], 3), np.uint8), self._session.node, []
        deadline, bridged = time.monotonic() + TIMEOUT_SEC, list[Any]()
        probe = node.create_subscription(Image, icub.IMAGE.format(camera="left"), bridged.append, qos.sensor(1))
        while not (bridged and node.count_publishers(icub.TOOL_USE)):
            if time.monotonic() > deadline:
                raise SagaError(f"no image came through the bridge within {TIMEOUT_SEC:g} s")
            self._send(image)
        node.destroy_subscription(probe)
        for act in acts:
            heard = len(self._verdicts)
            print(f"showing: {act.title}", file=sys.stderr)
            for image in act.frames:
                self._send(image)
                append(self._picture(image, act, not act.truth or len(self._verdicts) > heard))
            played.append(Played(act, self._stamp))
        for _ in range(table.RATE_HZ):  # For a verdict that is still on its way.
            self._send(image)
        for verdict in self._verdicts:
            stamp = to_seconds(verdict.header.stamp) - 0.001
            next((each for each in played if stamp <= each.ended), played[-1]).verdicts.append(verdict)
        return played

    def _send(self, image: Array) -> None:
        self._check()
        self._stamp += 1 / table.RATE_HZ
        self._due = max(self._due + 1 / table.RATE_HZ, time.monotonic() + 0.01)
        self._camera.send(image, self._stamp)
        self._session.executor.spin_once(timeout_sec=0)
        while (left := self._due - time.monotonic()) > 0:
            self._session.executor.spin_once(timeout_sec=left)

    def _hear(self, verdict: Any) -> None:
        self._verdicts.append(verdict)
        print(f"  heard: {verdict.text}", file=sys.stderr)

    def _picture(self, image: Array, act: show.Act, current: bool) -> Array:
        verdict = images.to_rgb(self._pictures[-1]) if self._pictures else np.zeros((268, 640, 3), np.uint8)
        view = cv2.resize(image, (len(verdict) * 4 // 3, len(verdict)))
        return captioned(np.hstack([view, verdict if current else verdict // 3]), f"shown: {act.title}")
