"""Other drivers of the same robot, whose topics and transforms ours would double."""

from collections.abc import Iterable
from typing import Any

from saga_core.errors import SagaError
from saga_ros import names
from saga_ros.topics import CameraTopics

DISCOVERY_SEC = 1.0
"""How long a new node waits to hear of the others."""
SPOT_ROS2_STATE = "status/feet"
"""spot_ros2's state publisher has this topic, also when its image publisher is not launched."""


def refuse_rivals(node: Any, cameras: Iterable[CameraTopics], publishes_sensors: bool) -> None:
    """Raise if a node in the namespace publishes what this one does, or is about to."""
    if _others(node, names.DRIVER_STATUS):
        raise SagaError(f"another SAGA driver runs in {node.get_namespace()}; stop it, or give each robot a spot_name")
    images = [topic for camera in cameras for topic in (camera.depth, camera.color)]
    for topic in (SPOT_ROS2_STATE, *images) if publishes_sensors else ():
        if others := _others(node, topic):
            fix = "stop it, or pass driver:=spot_ros2 to use its images and transforms"
            raise SagaError(f"the node {others[0]} already publishes {node.resolve_topic_name(topic)}; {fix}")


def _others(node: Any, topic: str) -> list[str]:
    """Names of the nodes that publish a topic. Another one may be named like ours."""
    nodes = [info.node_name for info in node.get_publishers_info_by_topic(topic)]
    resolved = node.resolve_topic_name(topic)
    if node.get_name() in nodes and any(publisher.topic_name == resolved for publisher in node.publishers):
        nodes.remove(node.get_name())
    return nodes
