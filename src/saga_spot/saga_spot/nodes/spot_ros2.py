"""The watch on the cameras when spot_ros2 fetches the images."""

from functools import partial
from typing import Any

from sensor_msgs.msg import Image

from saga_core.errors import SagaError
from saga_ros.nodes import qos
from saga_ros.topics import Layout
from saga_ros.transforms import to_seconds
from saga_spot.freshness import Repeats
from saga_spot.monitor import Monitor


def watch_depth(node: Any, layout: Layout, monitor: Monitor) -> None:
    """Subscribe to the images themselves, because spot_ros2 goes on publishing those of a frozen camera."""
    repeats = Repeats()

    def receive(camera: str, topic: str, image: Any) -> None:
        stamp = to_seconds(image.header.stamp)
        try:
            repeats.check(topic, stamp, image.data.tobytes())
        except SagaError as error:
            monitor.depth.failed(camera, str(error))
        else:
            monitor.depth.delivered(camera, stamp)
            monitor.counts[topic] += 1

    for camera in layout.cameras:
        topic = node.resolve_topic_name(camera.depth)
        fix = "start spot_ros2 with the same spot_name, and with a depth_registered_mode other than disable"
        monitor.depth.failed(camera.name, f"no depth has come on {topic}; {fix}")
        node.create_subscription(Image, camera.depth, partial(receive, camera.name, topic), qos.sensor(1))
