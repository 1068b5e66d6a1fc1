"""Listens to a robot's topics for `saga doctor`. It publishes nothing."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_ros import names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_ros.topics import Layout
from saga_spot.doctor import topics as checks
from saga_spot.doctor.findings import Finding, Level
from saga_spot.doctor.topics import Heard, Publisher, Survey
from saga_spot.nodes.rivals import DISCOVERY_SEC

_TYPES = {
    topics.IMAGE: Image,
    topics.CAMERA_INFO: CameraInfo,
    topics.JOINT_STATE: JointState,
    topics.TF_MESSAGE: TFMessage,
}
_LEVELS = {DiagnosticStatus.OK: Level.OK, DiagnosticStatus.WARN: Level.WARN}


def robots(session: Session) -> list[str]:
    """The namespaces, without slashes at their ends, in which something publishes a Spot's camera."""
    _listen(session, 2 * DISCOVERY_SEC)
    marks = [f"/{group}/{camera}/" for group in ("camera", "depth", "depth_registered") for camera in topics.CAMERAS]
    found = {topic.partition(mark)[0] for topic in session.published() for mark in marks if mark in topic}
    return sorted(namespace.strip("/") for namespace in found)


def examine(session: Session, namespace: str, cameras: Sequence[str], fixed: str, seconds: float) -> Iterator[Finding]:
    """The session's own namespace is the root."""
    prefix = f"{namespace}/" if namespace else ""
    layout = Layout.spot(cameras, prefix, fixed)
    types = layout.topics(color=True)
    heard = {topic: Heard.of(type_name) for topic, type_name in types.items()}
    whole = {topic: topic if topic.startswith("/") else f"/{prefix}{topic}" for topic in types}
    for topic, type_name in types.items():
        profile = qos.STATIC_TRANSFORMS if topic == layout.tf_static else qos.sensor(10)
        session.node.create_subscription(_TYPES[type_name], whole[topic], partial(_note, heard[topic]), profile)
    reports = session.record(DiagnosticArray, names.DIAGNOSTICS)
    _listen(session, seconds)

    for topic in types:
        heard[topic].publishers = [*map(_publisher, session.node.get_publishers_info_by_topic(whole[topic]))]
    published = {topic if topic == topics.CLOCK else topic.removeprefix(f"/{prefix}") for topic in session.published()}
    yield from checks.examine(Survey(layout, heard, frozenset(published), time.time()))
    for name, status in sorted({status.name: status for report in reports for status in report.status}.items()):
        if name.startswith("/") and name.rpartition("/")[0].strip("/") == namespace:
            yield Finding(_LEVELS.get(status.level, Level.FAIL), f"node {name}", status.message)


def _note(heard: Heard, message: Any) -> None:
    heard.add(message, time.time())


def _listen(session: Session, seconds: float) -> None:
    end = time.monotonic() + seconds
    session.wait(lambda: time.monotonic() > end)


def _publisher(info: Any) -> Publisher:
    reliable = info.qos_profile.reliability == ReliabilityPolicy.RELIABLE
    latched = info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    return Publisher(info.node_name, info.topic_type, reliable, latched)
