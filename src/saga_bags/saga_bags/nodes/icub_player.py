"""Plays a bag's colour images as the iCub's camera bridge would publish them. The process ends with the bag."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Image

from saga_bags.bag import Bag
from saga_core.errors import SagaError
from saga_ros import icub, images, topics
from saga_ros.nodes.base import SagaNode, run
from saga_ros.parameters import parameter
from saga_ros.transforms import set_stamp, to_seconds

TICK_SEC = 0.005
LINGER_SEC = 1.0
"""For the classifier to finish the last trial."""


@dataclass(frozen=True)
class Parameters:
    bag: str = parameter("", "A rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file.")
    cameras: tuple[str, ...] = parameter(("left",), "Which of left, right and color to play.")
    topics: tuple[str, ...] = parameter((), "The bag's topic for each camera, where its name does not say.")
    rate: float = parameter(1.0, "Seconds of the bag per second.", positive=True)


class IcubPlayer(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("icub_player", Parameters(), **options)

    def configure(self) -> None:
        self._bag, cameras = Bag(Path(self.params.bag).expanduser()), self.params.cameras
        chosen = _choose(self._bag.types, cameras, self.params.topics)
        for damage in self._bag.damage:
            self.get_logger().warning(damage)
        self._outputs = {
            topic: self.create_publisher(Image, icub.IMAGE.format(camera=camera), 10)
            for topic, camera in zip(chosen, cameras, strict=True)
        }
        self._entries = self._bag.read(self._bag.find(chosen))
        self._next, self._due = next(self._entries, None), 0.0

    def activate(self) -> None:
        self.every(TICK_SEC, self._tick)

    def cleanup(self) -> None:
        self._bag.close()

    def _tick(self) -> None:
        """Waits for a subscriber. On a machine that cannot keep up, the bag slows down."""
        now, entry = time.monotonic(), self._next
        if now < self._due or not any(output.get_subscription_count() for output in self._outputs.values()):
            return
        if entry is None:
            self.fail(SystemExit(0))
            return
        try:
            image = images.set_image(Image(), images.to_rgb(entry.message))
            image.header.frame_id = entry.message.header.frame_id
            set_stamp(image.header.stamp, to_seconds(entry.message.header.stamp) or entry.time)
            self._outputs[entry.topic].publish(image)
        except SagaError as error:
            self.get_logger().warning(f"{entry.topic}: {error}", throttle_duration_sec=5.0)
        self._next = next(self._entries, None)
        pause = (self._next.elapsed - entry.elapsed) / self.params.rate if self._next else LINGER_SEC
        self._due = max(self._due, now - 2 * TICK_SEC) + pause


def _choose(types: Mapping[str, str], cameras: Sequence[str], given: Sequence[str]) -> list[str]:
    """A topic for each camera: the one given, the one that has its name, or the only one that names no other."""
    pictures = [topic for topic, kind in types.items() if kind in (topics.IMAGE, topics.COMPRESSED_IMAGE)]
    if given:
        matches = [[topic for topic in pictures if topic.strip("/") == each.strip("/")] for each in given]
    else:
        colors = [topic for topic in pictures if "depth" not in topic.lower() and icub.TOOL_USE not in topic]
        nameless = [topic for topic in colors if not any(eye in topic.lower() for eye in ("left", "right"))]
        matches = [[topic for topic in colors if camera in topic.lower()] or nameless for camera in cameras]
    chosen = [match[0] for match in matches if len(match) == 1]
    if len(set(chosen)) != len(cameras) or len(matches) != len(cameras):
        found = ", ".join(pictures) or "no images"
        raise SagaError(f"name the topic of camera {', '.join(cameras)} with topics:=...; the bag has {found}")
    return chosen


def main() -> None:
    run(IcubPlayer)


if __name__ == "__main__":
    main()
