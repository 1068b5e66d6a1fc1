"""Copies a running driver's sensor topics into a bag. It only subscribes, so it cannot disturb whoever drives."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from saga_interfaces.msg import DriverStatus
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from saga_bags.cameras import find_cameras, topics_above
from saga_bags.episodes import MARKER_TOPIC, MARKER_TYPE, SOURCE_TOPIC
from saga_bags.mapping import TopicMapping
from saga_bags.writing import BagWriter
from saga_core.episodes import SIMULATION
from saga_core.errors import Code, SagaError
from saga_ros import names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_ros.topics import Layout

FLUSH_SEC = 0.25
SETTLE_SEC = 1.5
"""Discovery counts as complete once no publisher has appeared for this long."""
SILENT_SEC = 2.0

_SUBSCRIPTIONS = {
    topics.IMAGE: (Image, qos.sensor(30)),
    topics.COMPRESSED_IMAGE: (CompressedImage, qos.sensor(30)),
    topics.CAMERA_INFO: (CameraInfo, qos.sensor(30)),
    topics.JOINT_STATE: (JointState, qos.sensor(300)),
    topics.TF_MESSAGE: (TFMessage, qos.sensor(1000)),
    MARKER_TYPE: (String, QoSProfile(depth=100)),
}


@dataclass(frozen=True)
class Selection:
    """What to record: the robot's topics, and ours beside them."""

    layout: Layout
    markers: str
    source: str
    status: str

    @property
    def types(self) -> dict[str, str]:
        return self.layout.topics(color=True) | dict.fromkeys((self.markers, self.source), MARKER_TYPE)


def discover(session: Session, mapping: TopicMapping, timeout_sec: float) -> Selection:
    """Find a robot's topics in the graph by the rules that find them in a bag."""
    began = changed = time.monotonic()
    types: dict[str, str] = {}
    while True:
        time.sleep(0.1)
        if (found := session.published()) != types:
            types, changed = found, time.monotonic()
        late = time.monotonic() - began > timeout_sec
        if late or time.monotonic() - changed > SETTLE_SEC:
            try:
                return _select(types, mapping)
            except SagaError as error:
                if late or error.code != Code.NO_SENSOR_DATA:
                    raise


def _preferring_jpegs(types: dict[str, str]) -> dict[str, str]:
    """Where a driver offers Spot's own JPEGs, the raw colour that it unpacks from them is left out."""
    unpacked = {f"{match[1]}/image" for topic in types if (match := re.fullmatch(r"(.*/camera/\w+)/compressed", topic))}
    return {topic: kind for topic, kind in types.items() if topic not in unpacked}


def _select(types: dict[str, str], mapping: TopicMapping) -> Selection:
    if not {topics.IMAGE, topics.COMPRESSED_IMAGE} & set(types.values()):
        fix = "start a driver first, such as `saga up spot hostname:=ADDRESS`, with the same ROS_DOMAIN_ID"
        raise SagaError(f"nothing publishes images; {fix}", Code.NO_SENSOR_DATA)
    cameras = find_cameras(types if mapping.cameras else _preferring_jpegs(types), mapping)
    at, named = cameras.namespace, mapping.topics.get
    layout = Layout(
        cameras.usable,
        joint_states=named("joint_states", _nearest(types, at, f"/{topics.JOINT_STATES}")),
        tf=named("tf", _nearest(types, at, topics.TF, topics.TF)),
        tf_static=named("tf_static", _nearest(types, at, topics.TF_STATIC, topics.TF_STATIC)),
    )
    markers = named("episodes", f"{at}/{MARKER_TOPIC}")
    return Selection(layout, markers, f"{at}/{SOURCE_TOPIC}", f"{at}/{names.DRIVER_STATUS}")


def _nearest(types: dict[str, str], namespace: str, ending: str, default: str = "") -> str:
    return max(topics_above(types, namespace, ending), key=len, default=default or namespace + ending)


class Recorder:
    """Messages are written as they come, undecoded, while the session waits. `tell` gets warnings."""

    def __init__(self, session: Session, selection: Selection, bag: BagWriter, tell: Callable[[str], None]) -> None:
        self._selection, self._bag, self._tell = selection, bag, tell
        self._heard: dict[str, float] = {}
        node, layout = session.node, selection.layout
        self._streams = {layout.tf, *(topic for camera in layout.cameras for topic in (camera.color, camera.depth))}
        for topic, type_name in selection.types.items():
            kind, profile = _SUBSCRIPTIONS[type_name]
            profile = qos.STATIC_TRANSFORMS if topic == layout.tf_static else profile
            node.create_subscription(kind, topic, partial(self._write, topic), profile, raw=True)
        node.create_subscription(DriverStatus, selection.status, self._on_status, qos.sensor(1))
        node.create_timer(FLUSH_SEC, self._flush)

    def mark(self, marker: str) -> None:
        self._write(self._selection.markers, serialize_message(String(data=marker)))

    def _write(self, topic: str, serialized: bytes) -> None:
        self._bag.write(topic, time.time_ns(), serialized)
        if topic in self._streams:
            if self._heard.get(topic) == math.inf:
                self._tell(f"{topic} is back")
            self._heard[topic] = time.monotonic()

    def _on_status(self, status: Any) -> None:
        if status.simulated and not self._bag.counts[self._selection.source]:
            self._write(self._selection.source, serialize_message(String(data=SIMULATION)))

    def _flush(self) -> None:
        self._bag.flush()
        for topic, heard in self._heard.items():
            if time.monotonic() - heard > SILENT_SEC:
                self._heard[topic] = math.inf
                self._tell(f"warning: {topic} has fallen silent")
