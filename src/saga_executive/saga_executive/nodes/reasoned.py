"""A goal whose instruction goes whole to the reasoner. The phases, the heartbeat and the gate are those of any goal."""

import copy
import time
from typing import Any

import numpy as np
from saga_interfaces.action import Reason

from saga_core.errors import Code, SagaError
from saga_core.scenes import GroundedScene
from saga_core.subtasks import ROLES, Subtask
from saga_executive.machine import Phase, Task
from saga_executive.nodes.job import Job, Parameters
from saga_executive.nodes.peers import Peers, silent, unproven
from saga_ros.nodes import messages
from saga_ros.transforms import set_stamp

REASONER_PATIENCE_SEC = 15.0
_UNDECIDED = Subtask({"grasp": "as reasoned", "place": "as reasoned"})
_NO_SCENE = GroundedScene(0.0, np.empty((0, 3)), np.empty((0, len(ROLES))), np.empty(0), "", {})


class ReasonedJob(Job):
    """With FSD_PLAN the reasoner stands in for grounding and the policy; with FSD_CLICKS it only prompts them."""

    def __init__(self, goal: Any, peers: Peers, params: Parameters) -> None:
        if goal.fsd not in (goal.FSD_PLAN, goal.FSD_CLICKS) or goal.subtasks or not goal.instruction.strip():
            raise SagaError("a goal's fsd is FSD_PLAN or FSD_CLICKS, and it goes with an instruction alone")
        self._plans, self._instruction = goal.fsd == goal.FSD_PLAN, goal.instruction
        if self._plans and goal.mode == goal.RUN and not params.has_robot:
            raise SagaError("this graph has no robot to follow a plan; use a dry run", Code.MOTION_DISABLED)
        undecided = copy.copy(goal)
        undecided.instruction, undecided.subtasks = "", [messages.from_subtask(_UNDECIDED)]
        super().__init__(undecided, peers, params)
        self._accepted: Any = None
        self._result: Any = None

    def close(self) -> None:
        """Hang up on a model that is still thinking."""
        if self._accepted is not None and not (self._result and self._result.done()):
            self._accepted.add_done_callback(lambda accepted: accepted.result().cancel_goal_async())

    def _phases(self) -> tuple[Phase, ...]:
        """A previewed plan starts where the hand was at the time, so no look may come between."""
        skipped = Phase.LOOKING if self._plans and self.goal.preview else None
        return tuple(phase for phase in super()._phases() if phase is not skipped)

    def _is_ready(self) -> bool:
        peers, waited_sec = self.peers, time.monotonic() - self._began
        if not peers.reasoner.server_is_ready():
            if waited_sec > min(REASONER_PATIENCE_SEC, self.params.startup_sec):
                raise SagaError("no reasoner answers; start the graph with `saga up fsd`", Code.NODE_SILENT)
            return False
        if not self._plans:
            return super()._is_ready()
        if self.moves and not peers.driver:
            if waited_sec > self.params.startup_sec:
                raise silent("driver")
            return False
        if self.moves:
            peers.require_robot()
            if not peers.driver.accepts_simulation_only:
                raise unproven("FSD's planner")
        return True

    def _ground(self, task: Task, now: float) -> None:
        if task.subtask != _UNDECIDED:
            super()._ground(task, now)
        elif answer := self._answer(task):
            self.matches, self.heatmaps = answer.matches, answer.drawing
            if error := messages.to_error(answer.failure):
                raise error
            task.subtasks[task.index] = messages.to_subtask(answer.clicks)
            if self._plans:
                task.grounded(_NO_SCENE, now)

    def _answer(self, task: Task) -> Any:
        """None until it has come."""
        if self._accepted is None:
            request = Reason.Goal(instruction=self._instruction, goal_id=task.acting_id, clicks_only=not self._plans)
            set_stamp(request.not_before, task.not_before)
            self._accepted = self.peers.reasoner.send_goal_async(request)
        if self._result is None and self._accepted.done():
            self._result = self._accepted.result().get_result_async()
        if self._result and self._result.done():
            return self._result.result().result
        if not self.peers.reasoner.server_is_ready():
            raise silent("reasoner")
        return None
