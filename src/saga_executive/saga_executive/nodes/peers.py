"""The nodes that the executive relies on, and what it last heard of them."""

import math
import time
from typing import Any

from rclpy.action import ActionClient
from saga_interfaces.action import Reason
from saga_interfaces.msg import ActionChunk, DriverStatus, GroundedScene
from saga_interfaces.srv import CheckTask, Ground
from std_msgs.msg import Empty

from saga_core.errors import Code, SagaError
from saga_ros import names
from saga_ros.nodes import messages, qos

DRIVER_SILENCE_SEC = 1.0


class Peers:
    """`driver` is the last DriverStatus, or None before the first. `attended_at` is on the monotonic clock."""

    def __init__(self, node: Any) -> None:
        self.driver: Any = None
        self._heard_at = self.attended_at = -math.inf
        self.chunks = node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        self.scenes = node.create_publisher(GroundedScene, names.SCENE, qos.NEWEST)
        self.grounding = node.create_client(Ground, names.GROUND)
        self.policy = node.create_client(CheckTask, names.CHECK_TASK)
        self.reasoner = ActionClient(node, Reason, names.REASON)
        node.create_subscription(DriverStatus, names.DRIVER_STATUS, self._on_driver, qos.NEWEST)
        node.create_subscription(Empty, names.ATTENDANCE, self._on_attendance, qos.NEWEST)

    def require_robot(self, goal_id: str = "") -> None:
        """Raise whatever keeps the robot from following a goal."""
        if time.monotonic() - self._heard_at > DRIVER_SILENCE_SEC:
            raise silent("driver")
        gave_up = goal_id and self.driver.failed_goal_id == goal_id
        if error := messages.to_error(self.driver.failure if gave_up else self.driver.unavailable):
            raise error

    def driver_is_late(self) -> bool:
        """Whether it has been silent for long enough to be the cause of another node's failure."""
        return self.driver is not None and time.monotonic() - self._heard_at > DRIVER_SILENCE_SEC / 2

    def _on_driver(self, status: Any) -> None:
        self.driver, self._heard_at = status, time.monotonic()

    def _on_attendance(self, _: Any) -> None:
        self.attended_at = time.monotonic()


def silent(node: str) -> SagaError:
    return SagaError(f"the {node} node does not answer; check its log and the namespace", Code.NODE_SILENT)


def unproven(what: str) -> SagaError:
    fix = "to risk it on this robot, restart with allow_simulation_only:=true"
    return SagaError(f"{what} was proven only in simulation; {fix}", Code.MOTION_DISABLED)
