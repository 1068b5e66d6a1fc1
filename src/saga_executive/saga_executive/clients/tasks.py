"""Sends tasks to an executive and follows them."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rclpy.action import ActionClient
from saga_interfaces.action import ExecuteTask
from saga_interfaces.msg import Heartbeat
from std_srvs.srv import Trigger

from saga_core.errors import Code, SagaError
from saga_ros import names
from saga_ros.clients.session import Session
from saga_ros.nodes import qos

Goal = ExecuteTask.Goal
PATIENCE_SEC = 10.0
DISCOVERY_SEC = 0.5


class TaskClient:
    """Use it in a `with` block: leaving it in any way, Ctrl-C included, cancels a task that is still running.

    Attributes:
        feedback: All that has come for the last goal, oldest first.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.feedback: list[Any] = []
        self._client = ActionClient(session.node, ExecuteTask, names.EXECUTE_TASK)
        self._beats = session.node.create_subscription(Heartbeat, names.HEARTBEAT, self._on_beat, qos.NEWEST)
        self._beat_at = 0.0
        self._accepted: Any = None
        self._result: Any = None

    def __enter__(self) -> "TaskClient":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(SagaError):
            self.cancel()
        self.session.node.destroy_subscription(self._beats)
        self._client.destroy()

    @property
    def finished(self) -> bool:
        return self._result is not None and bool(self._result.done())

    def send(self, goal: Any, patience_sec: float = PATIENCE_SEC) -> None:
        try:
            self.session.wait(lambda: self._beat_at and self._client.server_is_ready(), patience_sec)
        except SagaError:
            raise _no_executive(self.session) from None
        self.feedback, self._result = [], None
        self._accepted = self._client.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        self._result = self._handle().get_result_async()

    def wait(self, condition: Callable[[], object] = lambda: False) -> None:
        """Until the task has finished, or the condition holds."""

        def is_over() -> bool:
            if time.monotonic() - self._beat_at > PATIENCE_SEC and not self._client.server_is_ready():
                raise SagaError("the executive is gone, and without it the robot stops", Code.NODE_SILENT)
            return self.finished or bool(condition())

        self.session.wait(is_over)

    def updates(self, meanwhile: Callable[[], None] = lambda: None) -> Iterator[Any]:
        """Each feedback as it comes, until the task has finished. `meanwhile` is called at least at 20 Hz."""
        seen = 0

        def has_news() -> bool:
            meanwhile()
            return seen < len(self.feedback)

        while not self.finished or seen < len(self.feedback):
            self.wait(has_news)
            for feedback in self.feedback[seen:]:
                seen += 1
                yield feedback

    def result(self) -> Any:
        self.wait()
        return self._result.result().result

    def confirm(self) -> None:
        self.session.call(Trigger, names.CONFIRM, Trigger.Request(), PATIENCE_SEC)

    def cancel(self) -> None:
        if self._accepted is not None and not self.finished:
            cancelled = self._handle().cancel_goal_async()
            self.session.wait(cancelled.done, PATIENCE_SEC, "the executive")

    def _handle(self) -> Any:
        self.session.wait(self._accepted.done, PATIENCE_SEC, "the executive")
        return self._accepted.result()

    def _on_beat(self, _: Any) -> None:
        self._beat_at = time.monotonic()


def stop(session: Session, or_the_only_one: bool = False) -> str:
    """End the task of the executive in the session's namespace, and return its answer.

    With `or_the_only_one`, where there is none, a lone executive in any other namespace is stopped instead.
    """
    own, began = session.node.resolve_service_name(names.STOP), time.monotonic()

    def service() -> str | None:
        found = [name for name, _ in session.node.get_service_names_and_types() if name.endswith(f"/{names.STOP}")]
        lone = or_the_only_one and len(found) == 1 and time.monotonic() - began > DISCOVERY_SEC
        return own if own in found else found[0] if lone else None

    try:
        return str(session.call(Trigger, session.wait(service, PATIENCE_SEC), Trigger.Request(), PATIENCE_SEC).message)
    except SagaError:
        raise _no_executive(session) from None


def _no_executive(session: Session) -> SagaError:
    where = f"namespace {session.node.get_namespace()} of ROS domain {session.context.get_domain_id()}"
    return SagaError(
        f"no executive answers in {where}; start one with `saga up`, or pass --namespace", Code.NODE_SILENT
    )
