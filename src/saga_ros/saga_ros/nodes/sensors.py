"""Snapshots from live topics."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.task import Future
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_ros import topics
from saga_ros.assembly import Assembler
from saga_ros.nodes import qos
from saga_ros.parameters import SensorParameters, parameter

_SUBSCRIPTIONS = {
    topics.IMAGE: (Image, qos.sensor(1)),
    topics.COMPRESSED_IMAGE: (CompressedImage, qos.sensor(1)),
    topics.CAMERA_INFO: (CameraInfo, qos.sensor(1)),
    topics.JOINT_STATE: (JointState, qos.sensor(10)),
    topics.TF_MESSAGE: (TFMessage, qos.sensor(100)),
}
_SILENT = SubscriptionEventCallbacks(use_default_callbacks=False)
"""rclpy's warnings of unfit publishers would double what the executor polls before each message."""


@dataclass(frozen=True)
class FeedParameters(SensorParameters):
    require_all_cameras: bool = parameter(True, "Treat a camera that sends nothing as a fault, and not as absent.")


class Feed:
    """Subscribes a node to a robot's sensors and hands on each new snapshot. Images never queue up."""

    def __init__(self, node: Any, params: FeedParameters, color: bool, receive: Callable[[Snapshot], None]) -> None:
        if not params.cameras:
            raise SagaError("parameter cameras names no camera")
        self.assembler = Assembler(params.layout, color)
        self._node, self._receive = node, receive
        self._required = set(params.cameras if params.require_all_cameras else ())
        self._left_out: set[str] = set()
        self._subscriptions = []
        for topic, type_name in params.layout.topics(color).items():
            kind, profile = _SUBSCRIPTIONS[type_name]
            if topic == params.layout.tf_static:
                profile = qos.STATIC_TRANSFORMS
            receive_one = partial(self._add, topic)
            self._subscriptions.append(
                node.create_subscription(kind, topic, receive_one, profile, event_callbacks=_SILENT)
            )

    def lack(self) -> SagaError:
        """In one line, why no snapshot comes."""
        problems = self.assembler.problems()
        return next((problems[name] for name in sorted(self._left_out & problems.keys())), self.assembler.waiting_for())

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _add(self, topic: str, message: Any) -> None:
        self.assembler.add(topic, message)
        if snapshot := self.assembler.take():
            self._left_out = self._required - {frame.camera for frame in snapshot.frames}
            if not self._left_out:
                self._receive(snapshot)


async def next_snapshot(node: Any, not_before: float, patience_sec: float) -> Snapshot:
    """The first one in colour from that time on, for a node with `FeedParameters`. It listens only until then."""
    arrived = Future()

    def settle(snapshot: Snapshot | None = None) -> None:
        fresh = snapshot is None or all(frame.stamp >= not_before for frame in snapshot.frames)
        if fresh and not arrived.done():
            arrived.set_result(snapshot)
            node.executor.wake()

    feed, timer = Feed(node, node.params, True, settle), node.every(patience_sec, settle)
    try:
        snapshot: Snapshot | None = await arrived
    finally:
        feed.close()
        node.destroy_timer(timer)
    if snapshot is None:
        raise feed.lack()
    return snapshot


def require_depth(snapshot: Snapshot) -> None:
    if not any(frame.valid().any() for frame in snapshot.frames):
        cameras = ", ".join(frame.camera for frame in snapshot.frames)
        raise SagaError(f"the depth images are empty ({cameras}); check the cameras", Code.NO_SENSOR_DATA)
