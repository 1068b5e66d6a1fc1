"""Feeds an assembler from live topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_ros import topics
from saga_ros.assembly import Assembler
from saga_ros.nodes import qos

_SUBSCRIPTIONS = {
    topics.IMAGE: (Image, qos.sensor(1)),
    topics.COMPRESSED_IMAGE: (CompressedImage, qos.sensor(1)),
    topics.CAMERA_INFO: (CameraInfo, qos.sensor(1)),
    topics.JOINT_STATE: (JointState, qos.sensor(10)),
    topics.TF_MESSAGE: (TFMessage, qos.sensor(100)),
}


def subscribe(node: Any, assembler: Assembler, then: Callable[[], None] = lambda: None) -> None:
    """Pass every message that the assembler needs to it, and call `then` after each. Images never queue up."""

    def add(topic: str, message: Any) -> None:
        assembler.add(topic, message)
        then()

    for topic, type_name in assembler.layout.topics(assembler.color).items():
        kind, profile = _SUBSCRIPTIONS[type_name]
        static = topic == assembler.layout.tf_static
        node.create_subscription(kind, topic, partial(add, topic), qos.STATIC_TRANSFORMS if static else profile)
