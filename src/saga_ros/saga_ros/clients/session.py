"""A short-lived node for code that waits on a graph from one thread."""

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import rclpy
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace

from saga_core.errors import Code, SagaError
from saga_ros import domains
from saga_ros.nodes import qos

T = TypeVar("T")


def absolute(namespace: str) -> str:
    try:
        validate_namespace(namespace := f"/{namespace.strip('/')}")
    except InvalidNamespaceException:
        raise SagaError(f"{namespace!r} is no ROS namespace; use letters, digits and underscores") from None
    return namespace


class Session:
    """Use it in a `with` block. Callbacks run only inside `wait` and the methods that wait.

    Ctrl-C raises KeyboardInterrupt and leaves ROS working, so that the caller can still cancel what it began.
    """

    def __init__(self, name: str = "saga", namespace: str = "") -> None:
        namespace = absolute(namespace)
        domains.use_large_segments()
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"{name}_{os.getpid()}", namespace=namespace, context=self.context, start_parameter_services=False
        )
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.try_shutdown()

    def wait(self, condition: Callable[[], T | None], timeout_sec: float = math.inf, what: str = "the graph") -> T:
        """Run callbacks until the condition gives something true, and return that."""
        deadline = time.monotonic() + timeout_sec
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise SagaError(f"no answer from {what} within {timeout_sec:g} s", Code.NODE_SILENT)
            self.executor.spin_once(timeout_sec=0.05)
        return result

    def published(self) -> dict[str, str]:
        """The type of each topic that has a publisher."""
        topics = self.node.get_topic_names_and_types()
        return {topic: kinds[0] for topic, kinds in topics if self.node.count_publishers(topic)}

    def record(self, kind: Any, topic: str, profile: Any = None) -> list[Any]:
        """A list to which a topic's messages are appended from now on."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, messages.append, qos.sensor(100) if profile is None else profile)
        return messages

    def call(self, kind: Any, service: str, request: Any, timeout_sec: float) -> Any:
        client = self.node.create_client(kind, service)
        try:
            self.wait(client.service_is_ready, timeout_sec, service)
            future = client.call_async(request)
            self.wait(future.done, timeout_sec, service)
            return future.result()
        finally:
            self.node.destroy_client(client)

    def wait_until_active(
        self, nodes: Iterable[str], timeout_sec: float = math.inf, check: Callable[[], object] = lambda: None
    ) -> None:
        """Wait for managed nodes, by name. `check` is called meanwhile, and may raise to give up."""
        deadline = time.monotonic() + timeout_sec
        for name in nodes:
            client = self.node.create_client(GetState, f"{name}/get_state")
            future, asked = None, -math.inf
            while not (future and future.done() and future.result().current_state.id == State.PRIMARY_STATE_ACTIVE):
                check()
                if time.monotonic() > deadline:
                    raise SagaError(f"node {name} was not active within {timeout_sec:g} s", Code.NODE_SILENT)
                if time.monotonic() - asked > 1.0 and client.service_is_ready():
                    future, asked = client.call_async(GetState.Request()), time.monotonic()
                self.executor.spin_once(timeout_sec=0.05)
            self.node.destroy_client(client)
