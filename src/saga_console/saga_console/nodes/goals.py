"""The console's one goal at the executive, which lasts only as long as the page that asked for it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rclpy.action import ActionClient
from saga_interfaces.action import ExecuteTask
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from viser import ClientHandle

from saga_console.nodes.desk import Desk
from saga_console.presence import Presence
from saga_core.errors import Code, SagaError
from saga_executive.clients.tasks import PATIENCE_SEC
from saga_executive.nodes.peers import silent
from saga_ros import names
from saga_ros.nodes import messages, qos


@dataclass(eq=False)
class Request:
    """`ended` is called exactly once, with why it failed or None, and with the result's matches."""

    goal: Any
    page: ClientHandle
    heard: Callable[[Any], None]
    ended: Callable[[SagaError | None, Any], None]
    feedback: Any = None


@dataclass(eq=False)
class _Sent:
    request: Request
    handle: Any = None
    cancelled: bool = False
    alive_at: float = field(default_factory=time.monotonic)


class Goals:
    """A request that is given up has ended at once for its owner; the next is sent when the executive agrees.

    While `paused`, as when a simulator is being reset, the robot counts as moving.
    """

    def __init__(self, desk: Desk) -> None:
        self.request: Request | None = None
        self.paused = False
        self._desk, node = desk, desk.node
        self._sent: _Sent | None = None
        self._presence: Presence | None = None
        self._client = ActionClient(node, ExecuteTask, names.EXECUTE_TASK)
        self._stop, self._confirm = (node.create_client(Trigger, name) for name in (names.STOP, names.CONFIRM))
        self._attendance = node.create_publisher(Empty, names.ATTENDANCE, qos.NEWEST)

    @property
    def moves(self) -> bool:
        """Whether the request moves the robot, or may do so without a further word from a page."""
        goal = self.request.goal if self.request else None
        return self.paused or bool(goal and (self._presence or not (goal.preview or goal.mode == goal.DRY_RUN)))

    def send(self, request: Request) -> None:
        if self.moves:
            raise SagaError("the robot is busy; wait for it, or press Stop", Code.BUSY)
        if not self._client.server_is_ready():
            raise silent("executive")
        self.give_up("another request took its place")
        request.goal.attended_sec, self.request = self._desk.params.page_timeout_sec, request
        self._send_next()

    def confirm(self, page: ClientHandle) -> None:
        """The page that says so answers for the motion."""
        if self.request:
            self.request.page = page
            self._attend(True)
            self._confirm.call_async(Trigger.Request())

    def stop(self) -> None:
        """End any task, whoever sent it."""
        self.give_up("you pressed Stop")
        if not self._stop.service_is_ready():
            raise silent("executive")
        self._stop.call_async(Trigger.Request())

    def give_up(self, reason: str) -> None:
        if sent := self._sent:
            if sent.handle and not sent.cancelled:
                sent.handle.cancel_goal_async()
            sent.cancelled = True
        self._end(SagaError(reason, Code.CANCELLED))

    def lose(self, page: ClientHandle) -> None:
        if self.request and self.request.page is page:
            self.give_up("the page that began it was closed")

    def check(self) -> None:
        """Call it now and then, as an executive that has died sends no result."""
        if (sent := self._sent) is None:
            return
        if sent.handle and self._client.server_is_ready():
            sent.alive_at = time.monotonic()
        elif time.monotonic() - sent.alive_at > PATIENCE_SEC:
            sent.cancelled, self._sent = True, None
            self._end(silent("executive"))

    def close(self) -> None:
        self.give_up("the console was shut down")
        self._client.destroy()

    def _send_next(self) -> None:
        if self.request and self._sent is None:
            sent = self._sent = _Sent(self.request)
            accepted = self._client.send_goal_async(self.request.goal, partial(self._hear, sent))
            accepted.add_done_callback(partial(self._accept, sent))

    def _accept(self, sent: _Sent, accepted: Any) -> None:
        sent.handle = accepted.result()
        sent.handle.get_result_async().add_done_callback(partial(self._finish, sent))
        if sent.cancelled:
            sent.handle.cancel_goal_async()

    def _hear(self, sent: _Sent, message: Any) -> None:
        if sent.request is self.request:
            self._attend(bool(message.feedback.goal_id))
            sent.request.feedback = message.feedback
            self._desk.attempt(partial(sent.request.heard, message.feedback))

    def _finish(self, sent: _Sent, finished: Any) -> None:
        if sent is self._sent:
            self._sent, result = None, finished.result().result
            if sent.request is self.request:
                self._end(messages.to_error(result), result.matches)
            self._send_next()

    def _end(self, error: SagaError | None, matches: Any = ()) -> None:
        request, self.request = self.request, None
        self._attend(False)
        if request:
            self._desk.attempt(partial(request.ended, error, matches))

    def _attend(self, wanted: bool) -> None:
        """The executive stops the robot without these answers, so it does for a console that dies as well."""
        if self._presence and not wanted:
            self._presence.close()
            self._presence = None
        elif wanted and self.request and self._presence is None:
            answered = partial(self._desk.post, partial(self._attendance.publish, Empty()))
            self._presence = Presence(self._desk.server, self.request.page, answered, self.request.goal.attended_sec)
