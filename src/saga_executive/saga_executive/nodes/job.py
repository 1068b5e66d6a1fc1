"""One ExecuteTask goal: the checks before anything moves, and then the state machine, served over ROS."""

import math
import time
import uuid
from dataclasses import dataclass, replace
from typing import Any

from saga_interfaces.action import ExecuteTask
from saga_interfaces.srv import CheckTask, Ground
from sensor_msgs.msg import CompressedImage

from saga_core.errors import Code, SagaError
from saga_executive import parser
from saga_executive.machine import FULL, Phase, Task, Timeouts
from saga_executive.nodes.peers import Peers, silent, unproven
from saga_ros.nodes import messages
from saga_ros.nodes.sensors import FeedParameters
from saga_ros.parameters import parameter
from saga_ros.transforms import set_stamp

SENSOR_PATIENCE_SEC = 5.0
_SENSOR_CODES = (Code.NO_SENSOR_DATA, Code.NO_TRANSFORM)
_ASKING = (Phase.CONFIRMING, Phase.LOOKING, Phase.GROUNDING, Phase.CONFIRMING, Phase.ACTING)
_PREVIEWING = (Phase.LOOKING, Phase.GROUNDING, Phase.CONFIRMING, Phase.ACTING)


@dataclass(frozen=True)
class Parameters(FeedParameters):
    timeouts: Timeouts = parameter(Timeouts(), "Seconds for a phase, or between two chunks.", positive=True)  # noqa: RUF009
    startup_sec: float = parameter(60.0, "How long a task waits for nodes that have never answered.", positive=True)
    has_robot: bool = parameter(True, "False for recorded data: there is then no driver and no look pose.")
    instruction: str = parameter("", "With no robot: a task to begin at once. The node exits when it ends.")
    roles: str = parameter("", "Instead of an instruction: ROLE=TEXT, separated by semicolons.")


class Job:
    """`task` is None until the checks have passed. Methods raise `SagaError` for whatever ends the goal."""

    def __init__(self, goal: Any, peers: Peers, params: Parameters) -> None:
        if goal.mode not in (goal.RUN, goal.DRY_RUN, goal.LOOK_ONLY, goal.GUIDE):
            raise SagaError("a goal's mode is RUN, DRY_RUN, LOOK_ONLY or GUIDE")
        if not all(0 <= seconds < math.inf for seconds in (goal.timeout_sec, goal.attended_sec)):
            raise SagaError("a goal's timeout_sec and attended_sec are 0 or more")
        self._grounds = goal.mode in (goal.RUN, goal.DRY_RUN)
        if bool(goal.instruction) + bool(goal.subtasks) != self._grounds:
            raise SagaError("give either an instruction or subtasks, and neither with LOOK_ONLY or GUIDE")
        if not self._grounds and not params.has_robot:
            raise SagaError("this graph has no robot to look with", Code.MOTION_DISABLED)
        self.goal, self.peers, self.params = goal, peers, params
        self.subtasks = (
            parser.parse(goal.instruction) if goal.instruction else [*map(messages.to_subtask, goal.subtasks)]
        )
        self.moves = params.has_robot and goal.mode != goal.DRY_RUN
        self.task: Task | None = None
        self.matches: list[Any] = []
        self.heatmaps = CompressedImage()
        self._began = self._still_at = time.monotonic()
        self._checked_since = math.inf
        self._check: Any = None
        self._grounding: Any = None

    def step(self, now: float) -> None:
        self._require_attendance()
        if self.task is None and self._is_ready():
            timeouts = self.params.timeouts
            timeouts = replace(timeouts, acting_sec=self.goal.timeout_sec or timeouts.acting_sec)
            name, phases = uuid.uuid4().hex, self._phases()
            self.task = Task(name, self.subtasks, now, timeouts, phases, ground_first=self.goal.preview)
        if (task := self.task) is None or task.phase is Phase.FINISHED:
            return
        if self.moves:
            self.peers.require_robot(task.goal_id)
            status = self.peers.driver
            if status.needs_to_stand:
                task.rising()
            if chunk := task.step(messages.to_state(status), now, status.holding):
                self.peers.chunks.publish(messages.from_chunk(chunk, status.header.frame_id))
        else:
            task.step(None, now)
        if task.phase is Phase.GROUNDING:
            self._ground(task, now)

    def close(self) -> None:
        """The goal has ended, in whatever way."""

    def feedback(self) -> Any:
        feedback = ExecuteTask.Feedback(phase="waiting")
        if task := self.task:
            feedback.phase, feedback.subtask_index, feedback.retry = task.phase.value, task.index, task.retry
            feedback.goal_id = task.goal_id
            if task.subtasks:
                feedback.subtask = messages.from_subtask(task.subtask)
            if task.scene:
                feedback.matches, feedback.heatmaps = self.matches, self.heatmaps
        return feedback

    def _phases(self) -> tuple[Phase, ...]:
        goal = self.goal
        if goal.mode == goal.DRY_RUN:
            return (Phase.GROUNDING,)
        if goal.preview and goal.mode == goal.RUN:
            return _PREVIEWING if self.moves else _PREVIEWING[1:]
        if not self.moves:
            return (Phase.GROUNDING, Phase.ACTING)
        phases = _ASKING if goal.confirm and not self.peers.driver.simulated else FULL
        look = phases[: phases.index(Phase.GROUNDING)]
        return {goal.LOOK_ONLY: look, goal.GUIDE: (*look, Phase.ACTING)}.get(goal.mode, phases)

    def _require_attendance(self) -> None:
        now, limit_sec = time.monotonic(), self.goal.attended_sec
        if not (self.task and self.task.goal_id):
            self._still_at = now
        elif 0 < limit_sec < now - max(self._still_at, self.peers.attended_at):
            silence = f"the operator's page or program was silent for {limit_sec:g} s"
            raise SagaError(f"{silence}, so the robot was stopped", Code.CANCELLED)

    def _is_ready(self) -> bool:
        goal, peers = self.goal, self.peers
        if self.moves and peers.driver:
            peers.require_robot()
        absent = {
            "driver": self.moves and not peers.driver,
            "grounding": self._grounds and not peers.grounding.service_is_ready(),
            "policy": goal.mode == goal.RUN and not peers.policy.service_is_ready(),
        }
        awaited = next((node for node, is_absent in absent.items() if is_absent), None)
        if awaited is None and (goal.mode != goal.RUN or self._policy_agrees()):
            return True
        if time.monotonic() - self._began > self.params.startup_sec:
            raise silent(awaited or "policy")
        return False

    def _policy_agrees(self) -> bool:
        if self._check is None:
            request = CheckTask.Request(subtasks=[*map(messages.from_subtask, self.subtasks)])
            self._check = self.peers.policy.call_async(request)
            self._checked_since = min(self._checked_since, time.monotonic())
        if not self._check.done():
            return False
        answer, self._check = self._check.result(), None
        if self.moves and answer.simulation_only and not self.peers.driver.accepts_simulation_only:
            raise unproven("the policy")
        error = messages.to_error(answer.failure)
        if error is None or (error.code in _SENSOR_CODES and not self.moves):
            return True
        if error.code in _SENSOR_CODES and time.monotonic() - self._checked_since < SENSOR_PATIENCE_SEC:
            return False
        raise error

    def _ground(self, task: Task, now: float) -> None:
        if self._grounding is None:
            request = Ground.Request(subtask=messages.from_subtask(task.subtask))
            set_stamp(request.not_before, task.not_before)
            self._grounding = self.peers.grounding.call_async(request)
        if not self._grounding.done():
            if not self.peers.grounding.service_is_ready():
                raise silent("grounding")
            return
        answer, self._grounding = self._grounding.result(), None
        if error := messages.to_error(answer.failure):
            raise error
        self.matches, self.heatmaps = answer.scene.matches, answer.heatmaps
        if self.moves and answer.scene.header.frame_id != (fixed := self.peers.driver.header.frame_id):
            frames = f"grounding works in frame {answer.scene.header.frame_id} and the driver in {fixed}"
            raise SagaError(f"{frames}; give all nodes the same fixed_frame", Code.NO_TRANSFORM)
        answer.scene.goal_id = task.acting_id
        again = messages.to_subtask(answer.again) if answer.again.prompts else None
        task.grounded(messages.to_scene(answer.scene), now, (lambda: again) if again else None)
        if task.phase is not Phase.FINISHED and self.goal.mode == self.goal.RUN:
            self.peers.scenes.publish(answer.scene)
