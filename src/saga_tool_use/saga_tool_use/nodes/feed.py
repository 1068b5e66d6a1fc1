"""The frames of one or more of the iCub's cameras, taken together."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sensor_msgs.msg import Image

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_ros import icub, images
from saga_ros.nodes import qos
from saga_ros.transforms import to_seconds

MAX_AGE_SEC = 0.5
"""Of another camera's frame, by arrival: the cameras' clocks may differ."""


@dataclass(frozen=True, eq=False)
class Frames:
    """RGB from each camera, with the first one's header."""

    header: Any
    stamp: float
    images: tuple[Array, ...]


class Feed:
    """Calls `deliver` for each frame of the first camera, as long as the others keep up."""

    def __init__(self, node: Any, cameras: Sequence[str], deliver: Callable[[Frames], None]) -> None:
        self._node, self._deliver, self._refusal = node, deliver, ""
        self._newest: dict[int, tuple[float, Any]] = {}
        self._delivered = time.monotonic()
        self._subscriptions = [
            node.create_subscription(Image, icub.IMAGE.format(camera=camera), partial(self._add, index), qos.sensor(30))
            for index, camera in enumerate(cameras)
        ]

    @property
    def silent_sec(self) -> float:
        return time.monotonic() - self._delivered

    def trouble(self) -> str:
        """Why nothing is delivered."""
        topics = [self._subscriptions[index].topic_name for index in self._late() or [0]]
        return self._refusal or f"no images on {', '.join(topics)}"

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _late(self) -> list[int]:
        oldest, indices = time.monotonic() - MAX_AGE_SEC, range(len(self._subscriptions))
        return [index for index in indices if index not in self._newest or self._newest[index][0] < oldest]

    def _add(self, index: int, message: Any) -> None:
        self._newest[index] = time.monotonic(), message
        if index or self._late():
            return
        try:
            pictures = tuple(images.to_rgb(each) for _, (_, each) in sorted(self._newest.items()))
        except SagaError as error:
            self._refusal = str(error)
            return
        self._refusal, self._delivered = "", time.monotonic()
        stamp = to_seconds(message.header.stamp) or self._node.get_clock().now().nanoseconds * 1e-9
        self._deliver(Frames(message.header, stamp, pictures))
