"""The robot, live. It is subscribed to only while a page is open."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat

from saga_console import pictures
from saga_console.markup import Light, Tone
from saga_console.nodes.desk import Desk
from saga_core.errors import SagaError
from saga_core.robot import RobotState, Snapshot
from saga_executive.machine import Phase
from saga_executive.nodes.peers import silent
from saga_grounding.overlay import turned_upright
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.sensors import Feed

STALE_SEC = 3.0
_ACTING = f"/{Phase.ACTING.value}"


class RobotView:
    """`on_status` hears each DriverStatus, and `on_rest` the end of each action, whoever asked for it."""

    def __init__(self, desk: Desk) -> None:
        self.on_status: Callable[[Any], None] = lambda _: None
        self.on_rest: Callable[[], None] = lambda: None
        self.snapshot: Snapshot | None = None
        self.status: Any = None
        self._desk, self._goal_id = desk, ""
        self._feed: Feed | None = None
        self._subscriptions: list[Any] = []
        self._seen_at = self._drawn_at = self._heard_at = -math.inf

    def open(self) -> None:
        node, params = self._desk.node, self._desk.params
        self._feed = Feed(node, replace(params, require_all_cameras=False), params.color, self._on_snapshot)
        self._subscriptions = [
            node.create_subscription(DriverStatus, names.DRIVER_STATUS, self._on_status, qos.NEWEST),
            node.create_subscription(Heartbeat, names.HEARTBEAT, self._on_heartbeat, qos.NEWEST),
            node.create_subscription(ActionChunk, names.CHUNKS, self._on_chunk, qos.NEWEST),
        ]

    def close(self) -> None:
        if self._feed:
            self._feed.close()
        while self._subscriptions:
            self._desk.node.destroy_subscription(self._subscriptions.pop())
        self._feed = self.status = None
        self._lose_sight("waiting for the cameras")

    def state(self) -> RobotState:
        if self.status is None:
            raise silent("driver")
        return messages.to_state(self.status)

    def tick(self) -> None:
        now, has_robot = time.monotonic(), self._desk.params.has_robot
        if now - self._heard_at > STALE_SEC:
            self.status = None
        if self._feed and now - self._seen_at > STALE_SEC and (has_robot or self.snapshot is None):
            self._lose_sight(str(self._feed.lack()) if has_robot else "the bag plays once a task needs it")
        self._desk.controls.show_robot(self._light())

    def _light(self) -> Light:
        if not self._desk.params.has_robot:
            return Light(Tone.QUIET, "Recorded data", "nothing can move")
        if self.status is None:
            return Light(Tone.FAULT, "Spot", "its driver does not answer")
        name = "Simulated Spot" if self.status.simulated else "Real Spot"
        if error := messages.to_error(self.status.unavailable):
            return Light(Tone.QUIET, name, str(error))
        return Light(Tone.ALERT, name, "moving") if self._goal_id else Light(Tone.GOOD, name, "standing still")

    def _lose_sight(self, reason: str) -> None:
        self.snapshot = None
        self._desk.monitors.cameras.lack(reason)
        if len(self._desk.stage.points):
            self._desk.stage.show_cloud(np.empty((0, 3), np.float32), np.empty((0, 3), np.uint8))

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        desk, now = self._desk, time.monotonic()
        self.snapshot, self._seen_at = snapshot, now
        if now - self._drawn_at < 0.8 / desk.params.view_rate_hz:
            return
        self._drawn_at, frames = now, snapshot.frames
        views = [turned_upright(frame, pictures.picture_of(frame)) for frame in frames]
        desk.monitors.show_cameras(views, ", ".join(frame.camera for frame in frames))
        desk.stage.show_cloud(*pictures.cloud(frames))
        if snapshot.state and self.status is None:
            desk.stage.show_robot(snapshot.state)

    def _on_status(self, status: Any) -> None:
        self.status, self._heard_at = status, time.monotonic()
        self._desk.attempt(lambda: self.on_status(status))
        self._desk.stage.show_robot(messages.to_state(status))

    def _on_heartbeat(self, beat: Any) -> None:
        before, self._goal_id = self._goal_id, beat.goal_id
        if before == beat.goal_id:
            return
        stage = self._desk.stage
        stage.show_chunk(None)
        stage.hide_before()
        if before.endswith(_ACTING):
            self.on_rest()
        if beat.goal_id.endswith(_ACTING) and self.snapshot:
            points, colors = pictures.cloud(self.snapshot.frames[:1])
            stage.show_before(points, (colors * pictures.DIMMED).astype(np.uint8))

    def _on_chunk(self, message: Any) -> None:
        if message.goal_id == self._goal_id:
            with suppress(SagaError):
                self._desk.stage.show_chunk(messages.to_chunk(message))
