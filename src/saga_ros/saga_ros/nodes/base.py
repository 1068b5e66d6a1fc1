"""The managed node that every SAGA node is, and the `main` that runs one."""

import difflib
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from saga_core.errors import SagaError
from saga_ros import domains, names, parameters

P = TypeVar("P")
LAST_CALLBACKS = 20
"""Run after deactivating, so that the results of aborted actions still reach their clients."""
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Health = tuple[bytes, str, dict[str, object]]
"""A level, one line, and figures by name."""


class SagaNode(LifecycleNode, Generic[P]):  # type: ignore[misc]
    """Override `configure` (load and warm up), `activate`, `deactivate`, `cleanup` and `health` as needed.

    Publishers, subscriptions, timers, services and clients that `configure` creates are destroyed after `cleanup`,
    and those of `activate` after `deactivate`. A `SagaError` from a hook or a callback ends the process with one line.

    Attributes:
        params: The defaults that were passed in, with the user's values. They do not change while the node runs.
    """

    def __init__(self, name: str, defaults: P, **options: Any) -> None:
        super().__init__(name, **options)
        self.params = self._declare(defaults)
        self.active = False
        self.failure: BaseException | None = None
        self._undo: list[tuple[Callable[[], None], list[tuple[Callable[[Any], Any], Any]]]] = []
        self._diagnostics = self.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 10)
        self.every(1.0, self._diagnose)

    def configure(self) -> None: ...

    def activate(self) -> None: ...

    def deactivate(self) -> None: ...

    def cleanup(self) -> None: ...

    def health(self) -> Health:
        """What /diagnostics says of the active node, once a second."""
        return OK, "running", {}

    def now(self) -> float:
        """Seconds on the node's clock, which is the simulated one under `use_sim_time`."""
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def every(self, period_sec: float, callback: Callable[[], None]) -> Any:
        """A timer in real time, which goes on when the simulated clock stands still."""
        return self.create_timer(period_sec, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def fail(self, error: BaseException) -> None:
        """End the process because of an error. Any thread may call this."""
        self.failure = self.failure or error

    def start(self) -> None:
        """Configure and activate, or raise what prevented it."""
        for transition in (self.trigger_configure, self.trigger_activate):
            transition()
            if self.failure:
                raise self.failure

    def close(self) -> None:
        """Deactivate and clean up, as far as the node had come, and destroy it."""
        try:
            self._leave(len(self._undo))
        finally:
            self.destroy_node()

    def on_configure(self, state: Any) -> Any:
        return self._transition(lambda: self._enter(self.configure, self.cleanup))

    def on_activate(self, state: Any) -> Any:
        return self._transition(lambda: self._enter(self.activate, self.deactivate))

    def on_deactivate(self, state: Any) -> Any:
        return self._transition(lambda: self._leave(1))

    on_cleanup = on_deactivate

    def on_shutdown(self, state: Any) -> Any:
        return self._transition(lambda: self._leave(len(self._undo)))

    def _transition(self, change: Callable[[], None]) -> Any:
        try:
            change()
        except Exception as error:  # rclpy would swallow it.
            self.fail(error)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _enter(self, hook: Callable[[], None], opposite: Callable[[], None]) -> None:
        before = self._entities()
        hook()
        self._undo.append((opposite, [entity for entity in self._entities() if entity not in before]))
        self.active = len(self._undo) == 2

    def _leave(self, levels: int) -> None:
        self.active = False
        for _ in range(levels):
            hook, entities = self._undo.pop()
            hook()
            for destroy, entity in entities:
                destroy(entity)

    def _entities(self) -> list[tuple[Callable[[Any], Any], Any]]:
        kinds = ("subscription", "timer", "service", "client", "publisher")
        return [(getattr(self, f"destroy_{kind}"), entity) for kind in kinds for entity in getattr(self, f"{kind}s")]

    def _declare(self, defaults: P) -> P:
        values = {}
        for name, default, description in parameters.describe(defaults):
            descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
            initial = list(default) if isinstance(default, tuple) else default
            values[name] = self.declare_parameter(name, initial, descriptor).value
        for name in self._parameter_overrides:
            if not self.has_parameter(name) and (meant := difflib.get_close_matches(name, values, 1, 0.8)):
                raise SagaError(f"unknown parameter {name}; did you mean {meant[0]}?")
        return parameters.apply(defaults, values)

    def _diagnose(self) -> None:
        level, message, figures = self.health() if self.active else (WARN, "not active", {})
        values = [KeyValue(key=key, value=str(value)) for key, value in figures.items()]
        name = self.get_fully_qualified_name()
        array = DiagnosticArray(status=[DiagnosticStatus(level=level, name=name, message=message, values=values)])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)


def run(create: Callable[[], SagaNode[Any]]) -> None:
    """Run a node until SIGINT or SIGTERM (status 0) or a `SagaError` (one line, status 2).

    The node is deactivated while ROS still works, so that it can stop the robot and say so.
    """
    node, stopping = None, False

    def stop(*_: object) -> None:
        nonlocal stopping
        first, stopping = not stopping, True
        if first and not (node and node.active):
            raise KeyboardInterrupt  # Loading a model may take minutes.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    domains.use_large_segments()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with suppress(KeyboardInterrupt):
            node = create()
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            node.start()
            gc.freeze()  # A full collection would otherwise walk through all of torch between two chunks.
            node.get_logger().info("ready")
            while not stopping:
                executor.spin_once(timeout_sec=0.2)
                if node.failure:
                    raise node.failure
            if node.active:
                node.trigger_deactivate()
            for _ in range(LAST_CALLBACKS):
                executor.spin_once(timeout_sec=0)
    except SagaError as error:
        (node.get_logger() if node else rclpy.logging.get_logger("saga")).fatal(str(error))
        sys.exit(2)
    finally:
        stopping = True
        if node:
            node.close()
        rclpy.try_shutdown()
