"""The iCub's last observation and, in its own graphs, its cameras."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from saga_interfaces.msg import ToolUse
from sensor_msgs.msg import Image

from saga_console import markup
from saga_console.nodes.desk import Desk
from saga_console.nodes.robot_view import STALE_SEC
from saga_core.errors import SagaError
from saga_ros import icub, images
from saga_ros.clients.session import absolute
from saga_ros.nodes import qos


class ICubView:
    """`use` is the last ToolUse, or None."""

    def __init__(self, desk: Desk) -> None:
        self.use: Any = None
        self._desk, self._root = desk, absolute(desk.params.icub_namespace).rstrip("/")
        self._subscriptions: list[Any] = []
        self._images: dict[str, Any] = {}
        self._seen_at = 0.0
        desk.node.create_subscription(ToolUse, f"{self._root}/{icub.TOOL_USE}", self._on_use, 1)
        desk.node.create_subscription(Image, f"{self._root}/{icub.TOOL_USE_IMAGE}", self._on_picture, qos.LATCHED)

    def open(self) -> None:
        for camera in self._desk.params.cameras if self._desk.params.icub_only else ():
            topic, keep = f"{self._root}/{icub.IMAGE.format(camera=camera)}", partial(self._on_image, camera)
            if camera != "depth":
                self._subscriptions.append(self._desk.node.create_subscription(Image, topic, keep, qos.sensor(1)))

    def close(self) -> None:
        while self._subscriptions:
            self._desk.node.destroy_subscription(self._subscriptions.pop())
        self._images.clear()

    def tick(self) -> None:
        if self._desk.params.icub_only and time.monotonic() - self._seen_at > STALE_SEC:
            self._images.clear()
            self._desk.monitors.cameras.lack("no image comes from the iCub")

    def _on_image(self, camera: str, image: Any) -> None:
        self._images[camera], now = image, time.monotonic()
        if now - self._seen_at >= 1 / self._desk.params.view_rate_hz:
            self._seen_at, seen = now, sorted(self._images)
            with suppress(SagaError):
                self._desk.monitors.show_cameras([images.to_rgb(self._images[name]) for name in seen], ", ".join(seen))

    def _on_use(self, use: Any) -> None:
        self.use, monitors, recognized = use, self._desk.monitors, use.status == ToolUse.RECOGNIZED
        sureness = f", {use.confidence:.0%} sure" if recognized and use.calibrated else ""
        monitors.icub.show(html=markup.note(f"at {time.strftime('%H:%M:%S')}{sureness}", use.text))
        monitors.imitate.visible = recognized and not self._desk.params.icub_only

    def _on_picture(self, image: Any) -> None:
        with suppress(SagaError):
            self._desk.monitors.icub.show(images.to_rgb(image))
