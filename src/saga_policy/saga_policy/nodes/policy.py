"""The policy node: a grounded scene once, then a chunk for each new depth snapshot while its goal is active."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from saga_interfaces.msg import ActionChunk, GoalFailure, GroundedScene, Heartbeat
from saga_interfaces.srv import CheckTask

from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_policy.policy import Policy, Rollout
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import OK, WARN, Health, SagaNode, run
from saga_ros.nodes.sensors import Feed, FeedParameters, require_depth
from saga_ros.parameters import parameter


@dataclass(frozen=True)
class Parameters(FeedParameters):
    checkpoint: str = parameter("", "A file from `saga train`; empty for the shipped weights.")
    device: str = parameter("", "A torch device; empty for CUDA where there is any.")
    stale_sec: float = parameter(1.0, "Give a goal up when no snapshot has come for this long.", positive=True)


class PolicyNode(SagaNode[Parameters]):
    """A step takes a few milliseconds, so it runs in the callback of the image that completes its snapshot."""

    def __init__(self, **options: Any) -> None:
        super().__init__("policy", Parameters(), **options)

    def configure(self) -> None:
        torch.set_num_threads(1)  # The network is too small to gain from more, and they would spin.
        checkpoint = Path(self.params.checkpoint).expanduser() if self.params.checkpoint else None
        self._policy = Policy.load(checkpoint, self.params.device or None)
        self._chunks = self.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        self._failures = self.create_publisher(GoalFailure, names.FAILURES, 10)

    def activate(self) -> None:
        self._rollout: Rollout | None = None
        self._snapshot: Snapshot | None = None
        self._goal_id = self._permitted = ""
        self._beat_at = self._seen_at = self._step_sec = -math.inf
        self._jumps = self._sent = 0
        self._feed = Feed(self, self.params, False, self._on_snapshot)
        self.create_subscription(GroundedScene, names.SCENE, self._on_scene, qos.NEWEST)
        self.create_subscription(Heartbeat, names.HEARTBEAT, self._on_heartbeat, qos.NEWEST)
        self.create_service(CheckTask, names.CHECK_TASK, self._check)

    def health(self) -> Health:
        if self._is_stale():
            return WARN, str(self._feed.lack()), {}
        figures: dict[str, object] = {"chunks": self._sent, "step_ms": round(1000 * max(self._step_sec, 0), 1)}
        return OK, "acting" if self._is_acting() else "idle", figures

    def _is_stale(self) -> bool:
        return self.now() - self._seen_at > self.params.stale_sec

    def _is_acting(self) -> bool:
        beating = time.monotonic() - self._beat_at <= names.HEARTBEAT_TIMEOUT_SEC
        return beating and self._rollout is not None and self._permitted == self._goal_id

    def _check(self, request: Any, response: Any) -> Any:
        response.simulation_only = self._policy.simulation_only
        try:
            for subtask in request.subtasks:
                self._policy.require_trained_for(messages.to_subtask(subtask))
            if self._snapshot is None or self._is_stale():
                raise self._feed.lack()
            require_depth(self._snapshot)
        except SagaError as error:
            response.failure = messages.from_error(error)
        return response

    def _on_scene(self, message: Any) -> None:
        self._goal_id, self._jumps = message.goal_id, self._feed.assembler.jumps
        try:
            if message.header.frame_id != (fixed := self.params.layout.frames.fixed):
                frames = f"the scene is in frame {message.header.frame_id} and the policy works in {fixed}"
                raise SagaError(f"{frames}; give all nodes the same fixed_frame", Code.NO_TRANSFORM)
            scene = messages.to_scene(message)
            self._rollout = self._policy.begin(scene, message.goal_id)
        except SagaError as error:
            self._give_up(error)

    def _on_heartbeat(self, message: Any) -> None:
        self._permitted, self._beat_at = message.goal_id, time.monotonic()
        if self._is_acting() and self._is_stale():
            self._give_up(self._feed.lack())

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot, self._seen_at = snapshot, self.now()
        if self._rollout is None or not self._is_acting():
            return
        began = time.perf_counter()
        try:
            if self._feed.assembler.jumps != self._jumps:
                raise SagaError("time jumped back, so the grounded scene is out of date", Code.NO_SENSOR_DATA)
            chunk = self._rollout.act(snapshot)
        except SagaError as error:
            self._give_up(error)
            return
        self._chunks.publish(messages.from_chunk(chunk, self.params.layout.frames.fixed, self._policy.simulation_only))
        self._step_sec, self._sent = time.perf_counter() - began, self._sent + 1

    def _give_up(self, error: SagaError) -> None:
        self._rollout = None
        self._failures.publish(GoalFailure(goal_id=self._goal_id, failure=messages.from_error(error)))


def main() -> None:
    run(PolicyNode)


if __name__ == "__main__":
    main()
