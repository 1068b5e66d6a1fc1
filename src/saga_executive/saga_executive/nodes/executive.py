"""The executive node: takes one task at a time, and sends the heartbeat without which nothing moves."""

import time
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from saga_interfaces.action import ExecuteTask
from saga_interfaces.msg import ActionChunk, GoalFailure, Heartbeat
from std_srvs.srv import Trigger

from saga_core.chunks import STEP_SEC
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Subtask
from saga_executive.machine import Phase
from saga_executive.nodes.job import Job, Parameters
from saga_executive.nodes.peers import Peers, silent
from saga_executive.nodes.reasoned import ReasonedJob
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import OK, Health, SagaNode, run
from saga_ros.nodes.sensors import Feed


class Executive(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("executive", Parameters(), **options)
        self._job: Job | None = None
        self._feed: Feed | None = None
        self._elapsed = self._last_now = self._watched_at = 0.0

    def configure(self) -> None:
        self._peers = Peers(self)
        self._heartbeats = self.create_publisher(Heartbeat, names.HEARTBEAT, qos.NEWEST)
        self.create_service(Trigger, names.STOP, self._stop)
        self.create_service(Trigger, names.CONFIRM, self._confirm)
        self._server = ActionServer(
            self, ExecuteTask, names.EXECUTE_TASK, self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def activate(self) -> None:
        self.create_subscription(ActionChunk, names.CHUNKS, self._on_chunk, qos.NEWEST)
        self.create_subscription(GoalFailure, names.FAILURES, self._on_failure, 10)
        self.every(names.HEARTBEAT_SEC, self._tick)
        if self.params.instruction or self.params.roles:
            self._begin_own_task()

    def deactivate(self) -> None:
        self._finish(SagaError("the executive was shut down", Code.CANCELLED))

    def cleanup(self) -> None:
        self._server.destroy()
        self._peers.reasoner.destroy()

    def health(self) -> Health:
        return OK, self._job.feedback().phase if self._job else "idle", {}

    def _begin_own_task(self) -> None:
        if self.params.has_robot:
            raise SagaError("a robot never begins a task by itself; send it with `saga do`")
        goal = ExecuteTask.Goal(instruction=self.params.instruction)
        if roles := [role for role in self.params.roles.split(";") if role.strip()]:
            goal.subtasks = [messages.from_subtask(Subtask.from_assignments(roles))]
        self._start(goal, None)

    def _start(self, goal: Any, handle: Any) -> Job:
        self._job = (ReasonedJob if goal.fsd else Job)(goal, self._peers, self.params)
        self._handle, self._ended = handle, Future()
        self._reported: tuple[str, int] | None = None
        return self._job

    async def _execute(self, handle: Any) -> Any:
        """Every goal is accepted, so that a refusal too has a code and a reason."""
        try:
            if not self.active:
                raise SagaError("the executive is not active", Code.NODE_SILENT)
            if self._job:
                raise SagaError("another task is running; wait for it, or end it with `saga stop`", Code.BUSY)
            job = self._start(handle.request, handle)
        except SagaError as refusal:
            return self._result(handle, refusal)
        error = await self._ended
        return self._result(handle, error, matches=job.matches, heatmaps=job.heatmaps)

    def _result(self, handle: Any, error: SagaError | None, **seen: Any) -> Any:
        if error is None:
            handle.succeed()
            self.get_logger().info("task done")
            return ExecuteTask.Result(message="done", **seen)
        handle.canceled() if handle.is_cancel_requested else handle.abort()
        self.get_logger().warning(f"task ended with {error.code.name}: {error}")
        return ExecuteTask.Result(code=int(error.code), message=str(error), **seen)

    def _tick(self) -> None:
        if job := self._job:
            try:
                if self._handle and self._handle.is_cancel_requested:
                    raise SagaError("the task was cancelled", Code.CANCELLED)
                job.step(self._time())
            except SagaError as error:
                self._finish(error)
                return
        self._report()

    def _report(self) -> None:
        job = self._job
        if job and job.task and job.task.phase is Phase.FINISHED:
            self._finish(job.task.error)
            return
        self._beat()
        self._watch(bool(job and job.moves and job.task and job.task.is_watching))
        if job and (state := ((feedback := job.feedback()).phase, feedback.subtask_index)) != self._reported:
            self._reported = state
            self.get_logger().info(feedback.phase)
            if self._handle:
                self._handle.publish_feedback(feedback)

    def _finish(self, error: SagaError | None) -> None:
        if self._job:
            self._job.close()
            self._job = None
            self._beat()
            self._watch(False)
            self._ended.set_result(error)
            self.executor.wake()
            if self._handle is None and self.active:
                self.fail(error or SystemExit(0))

    def _beat(self) -> None:
        task, driver = self._job and self._job.task, self._peers.driver
        goal_id, avoid = (task.goal_id, task.avoid) if task and task.goal_id else ("", None)
        self._heartbeats.publish(
            messages.heartbeat(self.now(), driver.header.frame_id if driver else "", goal_id, avoid)
        )

    def _time(self) -> float:
        """Seconds that have passed on the node's clock, leaving out its start and any jump back."""
        now = self.now() if self.get_clock().ros_time_is_active else time.monotonic()
        if self._last_now:
            self._elapsed += max(0.0, now - self._last_now)
        self._last_now = now
        return self._elapsed

    def _watch(self, wanted: bool) -> None:
        """Depth is subscribed to only during a look or a grasp."""
        if wanted and self._feed is None:
            self._feed = Feed(self, self.params, False, self._on_snapshot)
        elif self._feed and not wanted:
            self._feed.close()
            self._feed = None

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        if self._job and (task := self._job.task) and snapshot.stamp - self._watched_at >= 0.75 * STEP_SEC:
            self._watched_at = snapshot.stamp
            task.watch(snapshot, self._time(), self._peers.driver.holding)

    def _on_chunk(self, message: Any) -> None:
        if self._job and (task := self._job.task) and message.goal_id == task.acting_id:
            try:
                task.observe(messages.to_chunk(message), self._time())
            except SagaError as error:
                task.fail(error)
            if task.goal_id != message.goal_id:
                self._report()

    def _on_failure(self, message: Any) -> None:
        if self._job and self._job.task and message.goal_id == self._job.task.acting_id:
            error = messages.to_error(message.failure) or SagaError("the policy gave up", Code.NO_PLAN)
            starved = error.code == Code.NO_SENSOR_DATA and self._peers.driver_is_late()
            self._finish(silent("driver") if starved else error)

    def _stop(self, _: Any, response: Any) -> Any:
        response.success, response.message = True, "stopped the task" if self._job else "no task was running"
        self._finish(SagaError("the task was stopped", Code.CANCELLED))
        return response

    def _confirm(self, _: Any, response: Any) -> Any:
        if self._job and (task := self._job.task) and task.phase is Phase.CONFIRMING:
            task.confirm(self._time())
            response.success = True
        else:
            response.message = "no task is waiting to be confirmed"
        return response


def main() -> None:
    run(Executive)


if __name__ == "__main__":
    main()
