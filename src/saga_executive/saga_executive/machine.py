"""One task's way from subtasks to an end. It has no ROS, threads or clock: the node and evaluation both step it."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from saga_core.arrays import Floats
from saga_core.chunks import Chunk
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_core.robot import RobotState, Snapshot
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Click, Subtask
from saga_executive import look
from saga_executive.watching import GraspWatch

DONE_CHUNKS = 2
MAX_SUBTASKS = 100
MAX_RETRIES = 2
AVOID_GRID_M = 0.01
RISING_SEC = 30.0
"""What a look gets on top of its time, for powering on and standing."""


class Phase(Enum):
    LOOKING = "looking"
    GROUNDING = "grounding"
    CONFIRMING = "confirming"
    ACTING = "acting"
    FINISHED = "finished"


FULL = (Phase.LOOKING, Phase.GROUNDING, Phase.ACTING)
MOVING = (Phase.LOOKING, Phase.ACTING)


@dataclass(frozen=True)
class Timeouts:
    """Seconds that each phase of a subtask may take, and that may pass between two chunks."""

    looking_sec: float = 15.0
    grounding_sec: float = 60.0
    confirming_sec: float = 120.0
    acting_sec: float = 30.0
    silence_sec: float = 1.5


class Task:
    """Call `step` at about 10 Hz until `phase` is FINISHED, and in between serve the phase:

    - LOOKING: send the robot the chunks that `step` returns, and pass each depth snapshot to `watch`.
    - GROUNDING: ground `subtask` on frames taken at or after `not_before`, and call `grounded`.
    - CONFIRMING: call `confirm` once the operator has agreed.
    - ACTING: have the policy act on `scene` under `goal_id`, pass each of its chunks to `observe`, and each
      depth snapshot to `watch`.

    Call `fail` with whatever else goes wrong. Each subtask goes through `phases`. Each look steps back towards
    where the one before stood, unless that subtask walked; the first steps towards `retrace_to`. With
    `ground_first`, or with clicks, the first subtask is grounded on the present view, before anything moves.

    Attributes:
        error: Why a finished task failed; None when it succeeded.
        retry: Why the current subtask was begun again; empty in its first attempt.
        avoid: (N, 3) points that the current motion keeps clear of.
    """

    def __init__(
        self,
        name: str,
        subtasks: Sequence[Subtask],
        now: float,
        timeouts: Timeouts = Timeouts(),
        phases: Sequence[Phase] = FULL,
        retrace_to: Pose | None = None,
        ground_first: bool = False,
    ) -> None:
        self.name, self.subtasks, self.timeouts = name, list(subtasks), timeouts
        self.retry = ""
        self._phases, self._attempt = tuple(phases), 0
        self.scene: GroundedScene | None = None
        self.error: SagaError | None = None
        self.avoid: Floats = np.empty((0, 3))
        self.not_before, self._retrace_to = 0.0, retrace_to
        self.index, self.phase, self._done = 0, Phase.FINISHED, 0
        self._watch: GraspWatch | None = None
        self._look: look.Look | None = None
        self._plan = deque(_plan(self.subtasks, phases, ground_first))
        self._advance(now)

    @property
    def subtask(self) -> Subtask:
        return self.subtasks[self.index]

    @property
    def goal_id(self) -> str:
        """The one goal whose chunks may move the robot now; empty while it must stand still."""
        return self._id(self.phase) if self.phase in MOVING else ""

    @property
    def acting_id(self) -> str:
        """The goal under which the current subtask is, or will be, acted on."""
        return self._id(Phase.ACTING)

    def step(self, state: RobotState | None, now: float, holding: bool = False) -> Chunk | None:
        """`holding` is the robot's own word that it holds something, which the fingers of a thin grasp do not show."""
        if self.phase is Phase.FINISHED:
            return None
        limit_sec = getattr(self.timeouts, f"{self.phase.value}_sec")
        if now - self._began > limit_sec + self._rising_sec:
            self.fail(
                SagaError(f"still {self.phase.value} after {limit_sec:g} s, so the task was ended", Code.TIMED_OUT)
            )
        elif self.phase is Phase.ACTING and now - self._heard > self.timeouts.silence_sec:
            quiet = f"no chunk came from the policy (or reasoner) node for {self.timeouts.silence_sec:g} s"
            self.fail(SagaError(f"{quiet}; check its log and the load", Code.NODE_SILENT))
        elif self.phase is Phase.LOOKING and state is not None:
            return self._step_look(state, now, holding)
        return None

    def rising(self) -> None:
        """Call before each `step` while the robot has yet to stand. A look then starts from where it has stood up."""
        if self.phase is Phase.LOOKING:
            self._look, self._rising_sec = None, RISING_SEC

    def grounded(self, scene: GroundedScene, now: float, again: Callable[[], Subtask] | None = None) -> None:
        """`again` gives the subtask of any retry: one that names the same things in a later view, as no click does."""
        if self.phase is not Phase.GROUNDING:
            return
        self.scene = scene
        try:
            scene.require_found()
        except SagaError as error:
            self.fail(error)
            return
        self._again = again or (lambda: self.subtask)
        grasp = scene.matches.get("grasp")
        self._watch = GraspWatch(scene.points_of("grasp"), grasp.prompt) if grasp else None
        self.avoid = np.unique(np.round(scene.points_of("avoid") / AVOID_GRID_M), axis=0) * AVOID_GRID_M
        if "avoid" in scene.matches:
            self.avoid = np.vstack([self.avoid, scene.matches["avoid"].point])
        self._advance(now)

    def confirm(self, now: float) -> None:
        if self.phase is Phase.CONFIRMING:
            self._advance(now)

    def observe(self, chunk: Chunk, now: float) -> None:
        if self.phase is Phase.ACTING and chunk.goal_id == self.goal_id and len(chunk.vectors):
            self._heard, self._done = now, self._done + 1 if chunk.done else 0
            if self._done < DONE_CHUNKS:
                return
            if self._watch and "place" in self.subtask.roles and (problem := self._watch.left_behind()):
                self._retry(problem, now)
            else:
                self._advance(now)

    @property
    def is_watching(self) -> bool:
        """Whether `watch` has a use for snapshots now."""
        return self.phase is Phase.LOOKING or (self.phase is Phase.ACTING and self._watch is not None)

    def wants_depth(self, state: RobotState) -> bool:
        """Whether a look would be aimed by a snapshot taken now, for callers to whom snapshots are dear."""
        return self._look is not None and self._look.wants_depth(state)

    def watch(self, snapshot: Snapshot, now: float, holding: bool = False) -> None:
        """Aim a look. Begin the subtask again if the thing to grasp has been moved, or the policy keeps missing it."""
        if self._look:
            self._look.aim(snapshot)
        if self.phase is Phase.ACTING and self._watch and (problem := self._watch.problem(snapshot, holding)):
            self._retry(problem, now)

    def fail(self, error: SagaError) -> None:
        if self.phase is not Phase.FINISHED:
            self.phase, self.error = Phase.FINISHED, error

    def _retry(self, problem: SagaError, now: float) -> None:
        if self._attempt >= MAX_RETRIES:
            self.fail(SagaError(f"{problem}; gave up after {self._attempt + 1} attempts", problem.code))
        elif _has_clicks(again := self._again()):
            self.fail(SagaError(f"{problem}; click it again", problem.code))
        else:
            self.retry = str(problem)
            self.subtasks[self.index], self.scene, self._attempt = again, None, self._attempt + 1
            self._plan.extendleft((self.index, phase) for phase in reversed(self._phases))
            self._advance(now)

    def _id(self, phase: Phase) -> str:
        return f"{self.name}/{self.index}.{self._attempt}/{phase.value}"

    def _advance(self, now: float) -> None:
        index, phase = self._plan.popleft() if self._plan else (self.index, Phase.FINISHED)
        if index != self.index:
            self.scene, self.retry, self._attempt = None, "", 0
        self.index, self.phase = index, phase
        self._began = self._heard = now
        self._done, self._rising_sec = 0, 0.0
        self._look = None

    def _step_look(self, state: RobotState, now: float, holding: bool) -> Chunk | None:
        roles = self.subtask.roles if self.subtasks else {}
        self._look = self._look or look.Look(state, holding, look.pose_for(roles), self._retrace_to)
        if chunk := self._look.step(self.goal_id, state, holding):
            return chunk
        self.not_before = state.stamp
        self._retrace_to = None if {"walk_to", "step_on"} & roles.keys() else state.fixed_from_body
        self._advance(now)
        return None


def _has_clicks(subtask: Subtask) -> bool:
    return any(isinstance(prompt, Click) for prompt in subtask.roles.values())


def _plan(subtasks: Sequence[Subtask], phases: Sequence[Phase], ground_first: bool) -> list[tuple[int, Phase]]:
    """A click means a pixel of what the cameras see now, so its subtask is grounded before the arm moves."""
    if len(subtasks) > MAX_SUBTASKS:
        raise SagaError(f"a task has at most {MAX_SUBTASKS} subtasks")
    if not subtasks and Phase.GROUNDING in phases:
        raise SagaError("the task is empty; give an instruction or roles")
    clicked = [_has_clicks(subtask) for subtask in subtasks]
    if any(clicked[1:]):
        raise SagaError("only the first subtask can use clicks, as the cameras move; send the others one by one")
    first = list(phases)
    if (ground_first or any(clicked)) and Phase.GROUNDING in phases:
        still = [phase for phase in phases[phases.index(Phase.GROUNDING) :] if phase not in MOVING]
        first = still + [phase for phase in phases if phase in MOVING]
    return [(index, phase) for index in range(len(subtasks) or 1) for phase in (phases if index else first)]
