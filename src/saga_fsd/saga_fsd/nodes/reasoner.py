"""The reasoner node: an instruction to an answer and a plan, and that plan to chunks while its goal is active."""

import math
import threading
import time
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Any

from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from saga_interfaces.action import Reason
from saga_interfaces.msg import ActionChunk, DriverStatus, GoalFailure, Heartbeat, Reasoning
from saga_interfaces.srv import Ground

from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_fsd.geometric import GeometricReasoner
from saga_fsd.moves import Reasoner
from saga_fsd.nodes import displays
from saga_fsd.planner import Plan, plan_move
from saga_fsd.playback import Playback
from saga_fsd.served import ServedReasoner
from saga_fsd.sight import Sight
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import OK, Health, SagaNode, run
from saga_ros.nodes.sensors import FeedParameters, next_snapshot
from saga_ros.nodes.worker import Worker
from saga_ros.parameters import parameter
from saga_ros.transforms import set_stamp, to_seconds
from saga_vlm.errors import UnusableReply


@dataclass(frozen=True)
class Parameters(FeedParameters):
    camera: str = parameter("hand", "The camera whose image is reasoned about.")
    server: str = parameter("", "An OpenAI-compatible server's address; empty for the geometric reasoner.")
    profile: str = parameter("", "How the served model writes coordinates, such as fsd or qwen3-vl.")
    model: str = parameter("", "The served model; empty for the only one that the server lists.")
    templates: str = parameter("", "A YAML file with the model's own prompts.")
    timeout_sec: float = parameter(60.0, "How long each reply may take.", positive=True)
    max_tokens: int = parameter(1024, "How long each reply may be.", positive=True)
    ends_only: bool = parameter(False, "Ask for the thing and the place, even of a model that draws traces.")
    self_check: bool = parameter(False, "Refuse a trace that the model reads back as another task.")
    patience_sec: float = parameter(10.0, "How long a request waits for a snapshot or for grounding.", positive=True)


class ReasonerNode(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("reasoner", Parameters(), **options)

    def configure(self) -> None:
        params, self._served = self.params, None
        if params.camera not in params.cameras:
            raise SagaError(f"parameter camera is {params.camera}, which is not among {', '.join(params.cameras)}")
        if params.server:
            from saga_vlm.client import Server

            server = Server(params.server, params.model, params.timeout_sec, params.max_tokens)
            templates = FilePath(params.templates).expanduser() if params.templates else None
            self._served = ServedReasoner.named(server, params.profile, templates, params.ends_only, params.self_check)
        elif params.profile or params.model or params.templates or params.self_check:
            raise SagaError("the parameters of a served model need server:=URL")
        self._worker, self._cancel = Worker(self), threading.Event()
        self._handle: Any = None
        self._figures: dict[str, object] = {"reasoner": self._served.name if self._served else "geometric"}
        self._grounding = self.create_client(Ground, names.GROUND)
        self._path = self.create_publisher(Path, names.PATH, qos.LATCHED)
        self._reasonings = self.create_publisher(Reasoning, names.REASONING, qos.LATCHED)
        self._chunks = self.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        self._failures = self.create_publisher(GoalFailure, names.FAILURES, 10)
        self._server = ActionServer(
            self,
            Reason,
            names.REASON,
            self._execute,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def activate(self) -> None:
        self._playback: Playback | None = None
        self._permitted, self._beat_at = "", -math.inf
        self.create_subscription(Heartbeat, names.HEARTBEAT, self._on_heartbeat, qos.NEWEST)
        self.create_subscription(DriverStatus, names.DRIVER_STATUS, self._on_status, qos.NEWEST)

    def deactivate(self) -> None:
        self._cancel.set()

    def cleanup(self) -> None:
        self._worker.close()
        self._server.destroy()

    def health(self) -> Health:
        return OK, "acting" if self._is_acting() else "ready", self._figures

    async def _execute(self, handle: Any) -> Any:
        """A new request ends the one before it, and drops its plan."""
        request, result = handle.request, Reason.Result(frame_id=self.params.layout.frames.fixed)
        self._cancel.set()
        self._handle, self._playback = handle, None
        cancel = self._cancel = threading.Event()
        try:
            if not self.active:
                raise SagaError("the reasoner is not active", Code.NODE_SILENT)
            snapshot = await next_snapshot(self, to_seconds(request.not_before), self.params.patience_sec)
            if handle.is_cancel_requested:
                cancel.set()
            plan = await self._worker.run(lambda: self._reason(request, snapshot, cancel, result))
            _require_wanted(cancel)
        except SagaError as error:
            if isinstance(error, UnusableReply):
                result.replies = [*result.replies, error.raw]
                self.get_logger().warning(f"{error}; it said: {error.raw[:2000]!r}")
            result.failure = messages.from_error(error)
            handle.canceled() if handle.is_cancel_requested else handle.abort()
            return result
        if plan:
            self._path.publish(displays.path(plan, snapshot.stamp, result.frame_id))
            self._playback = Playback(plan.actions, request.goal_id) if request.goal_id else None
        handle.succeed()
        return result

    def _on_cancel(self, handle: Any) -> Any:
        if handle is self._handle:
            self._cancel.set()
        return CancelResponse.ACCEPT

    def _reason(self, request: Any, snapshot: Snapshot, cancel: threading.Event, result: Any) -> Plan | None:
        """On the worker's thread. Fills in the result as far as it gets."""
        _require_wanted(cancel)
        reasoner: Reasoner = self._served or GeometricReasoner(lambda subtask: self._ground(subtask, snapshot, cancel))
        sight, result.reasoner = Sight.of(snapshot, self.params.camera), reasoner.name
        move = reasoner.move(sight, request.instruction, cancel)
        result.replies = [answer.raw for answer in move.answers]
        result.clicks = messages.from_subtask(move.clicks(self.params.camera))
        began, plan = time.perf_counter(), None
        try:
            if not request.clicks_only:
                if snapshot.state is None:
                    raise SagaError("a plan needs the poses of the body and the hand", Code.NO_TRANSFORM)
                plan = plan_move(sight, move)
                self._figures["planning_ms"] = round(1000 * (time.perf_counter() - began))
                result.matches = displays.matches(sight, move, plan)
        finally:
            result.drawing = displays.drawing(sight, move, plan, result.frame_id)
            self._reasonings.publish(displays.reasoning(reasoner.name, request.instruction, move, result.drawing))
        return plan

    def _ground(self, subtask: Subtask, snapshot: Snapshot, cancel: threading.Event) -> GroundedScene:
        request = Ground.Request(subtask=messages.from_subtask(subtask))
        set_stamp(request.not_before, snapshot.stamp)
        self._grounding.wait_for_service(self.params.patience_sec)
        future = self._grounding.call_async(request)
        while not future.done():
            cancel.wait(0.02)
            _require_wanted(cancel)
            if not self._grounding.service_is_ready():
                raise SagaError("the grounding node does not answer; check its log", Code.NODE_SILENT)
        answer = future.result()
        if error := messages.to_error(answer.failure):
            raise error
        if answer.scene.header.frame_id != self.params.layout.frames.fixed:
            raise SagaError("grounding works in another frame; give all nodes the same fixed_frame", Code.NO_TRANSFORM)
        return messages.to_scene(answer.scene)

    def _is_acting(self) -> bool:
        beating = time.monotonic() - self._beat_at <= names.HEARTBEAT_TIMEOUT_SEC
        return beating and self._playback is not None and self._permitted == self._playback.goal_id

    def _on_heartbeat(self, message: Any) -> None:
        self._permitted, self._beat_at = message.goal_id, time.monotonic()

    def _on_status(self, status: Any) -> None:
        if (playback := self._playback) is None or not self._is_acting():
            return
        try:
            chunk = playback.act(messages.to_state(status))
        except SagaError as error:
            self._playback = None
            self._failures.publish(GoalFailure(goal_id=playback.goal_id, failure=messages.from_error(error)))
        else:
            self._chunks.publish(messages.from_chunk(chunk, self.params.layout.frames.fixed, simulation_only=True))


def _require_wanted(cancel: threading.Event) -> None:
    if cancel.is_set():
        raise SagaError("the request was cancelled, or replaced by another", Code.CANCELLED)


def main() -> None:
    run(ReasonerNode)


if __name__ == "__main__":
    main()
