"""The rule for who may move the robot, and for when it stops."""

import math
import queue
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from saga_core.arrays import Floats
from saga_core.chunks import Chunk
from saga_core.errors import Code, SagaError
from saga_core.follower import TICK_SEC, Follower
from saga_core.gate import Gate, Limits
from saga_spot.control import Control
from saga_spot.monitor import Monitor
from saga_spot.state import NO_ARM, SpotState

FALTERING = 0.6
"""After this part of the silence that ends a goal, the robot already holds still."""


@dataclass(frozen=True)
class Rules:
    """What the operator allows. `simulation_only` admits chunks from sources proven only in simulation."""

    enable_motion: bool = False
    simulation_only: bool = False
    limits: Limits = field(default_factory=Limits)
    heartbeat_age_sec: float = 0.5
    depth_age_sec: float = 1.0
    chunk_gap_sec: float = 0.35


@dataclass(eq=False)
class _Goal:
    id: str
    avoid: Floats
    heard: float
    follower: Follower | None = None
    fed: float = -math.inf
    stood: float = -math.inf


class Pilot:
    """Follows the chunks of the goal in the heartbeat, and of no other. A goal that has ended never moves again.

    One thread calls `start`, then `step` in a loop, and `finish` however those end. Any thread may use the rest, which
    never waits for the robot.

    Attributes:
        failure: The last goal that was given up, and why.
        commands: How many trajectories were sent.
        missed_periods: For how many more the time had come, by over half a period, while the robot was moving.
    """

    def __init__(self, control: Control, monitor: Monitor, rules: Rules) -> None:
        self.failure: tuple[str, SagaError] | None = None
        self.commands = self.missed_periods = 0
        self._control, self._monitor, self._rules = control, monitor, rules
        # Not a SimpleQueue, whose `get` can wait for ever when its timeout is short.
        self._events: queue.Queue[Callable[[], None]] = queue.Queue()
        self._offers: deque[tuple[Chunk, bool]] = deque(maxlen=8)
        self._goal: _Goal | None = None
        self._refused: tuple[str, SagaError] | None = None
        self._ended: set[str] = set()
        self._ready = self._moving = False
        self._due = time.monotonic()

    def heartbeat(self, goal_id: str, avoid: Floats) -> None:
        """Permit one goal to move, clear of (N, 3) points. An empty id stops the robot."""
        beat = _Goal(goal_id, avoid, time.monotonic())
        self._events.put(lambda: self._hear(beat))

    def offer(self, chunk: Chunk, simulation_only: bool = False) -> None:
        """A chunk that overtook its goal's first heartbeat waits for it."""
        self._events.put(lambda: self._offers.append((chunk, simulation_only)))

    def refuse(self, goal_id: str, error: SagaError) -> None:
        """Give a goal up, now or when its heartbeat begins, because one of its messages made no sense."""
        self._events.put(lambda: self._refuse(goal_id, error))

    def interrupt(self) -> None:
        """Give the goal up ahead of `finish`, so that a step that is powering the robot on does not stand it."""
        self._events.put(self._give_up)

    @property
    def needs_to_stand(self) -> bool:
        """Whether the next goal's first chunk makes the robot power on and stand, instead of being followed."""
        return not (self._ready and self._control.held and self._monitor.state.powered)

    def unavailable(self) -> SagaError | None:
        """Why a new goal would not be followed."""
        try:
            self._check()
        except SagaError as error:
            return error
        return None

    def start(self) -> None:
        """With motion enabled, acquire the lease. Nothing moves before a goal's first chunk."""
        if self._rules.enable_motion:
            self._control.acquire()

    def step(self) -> None:
        """Wait for a message or the next period, and act on it. A new chunk is commanded at once."""
        with suppress(queue.Empty):
            self._events.get(timeout=max(0.0, self._due - time.monotonic()))()
        self._drain()
        goal, lateness = self._goal, time.monotonic() - self._due
        if lateness >= 0 or (goal and any(chunk.goal_id == goal.id for chunk, _ in self._offers)):
            self._due = time.monotonic() + TICK_SEC - (lateness if 0 < lateness < TICK_SEC / 2 else 0)
            try:
                if goal:
                    self._follow(goal, missed=max(0, round(lateness / TICK_SEC)))
                self._control.retain()
            except SagaError as error:
                if goal:
                    self._end(goal.id, error)

    def finish(self) -> None:
        """Stop the robot and return the lease, as far as it can still be reached."""
        self._give_up()
        self._ready = False
        self._halt()
        with suppress(SagaError):
            self._control.release()

    def _give_up(self) -> None:
        if self._goal:
            self._end(self._goal.id, SagaError("the driver was stopped", Code.NODE_SILENT))

    def _drain(self) -> None:
        while not self._events.empty():
            self._events.get()()
        if self._goal is None:
            self._halt()

    def _hear(self, beat: _Goal) -> None:
        goal = self._goal
        if goal and goal.id != beat.id:
            self._end(goal.id)
        elif goal:
            self._require_heartbeat(goal, beat.heard)
            goal.heard = beat.heard
        if self._goal is None and beat.id and beat.id not in self._ended:
            self._goal = beat
            if self._refused and self._refused[0] == beat.id:
                self._end(*self._refused)

    def _refuse(self, goal_id: str, error: SagaError) -> None:
        if self._goal and self._goal.id == goal_id:
            self._end(goal_id, error)
        else:
            self._refused = goal_id, error

    def _require_heartbeat(self, goal: _Goal, now: float) -> None:
        if now - goal.heard > self._rules.heartbeat_age_sec:
            self._end(goal.id, SagaError("the executive's heartbeat fell silent", Code.NODE_SILENT))

    def _end(self, goal_id: str, error: SagaError | None = None) -> None:
        if error and goal_id not in self._ended:
            self.failure = goal_id, error
        self._ended.add(goal_id)
        if self._goal and self._goal.id == goal_id:
            self._goal = None
            self._halt()

    def _halt(self) -> None:
        """A stop that did not get through is sent again on every step."""
        if self._moving:
            with suppress(SagaError):
                self._control.stop()
                self._moving = False

    def _check(self) -> SpotState:
        state = self._monitor.check_state(self._rules.limits.state_age_sec)
        if not self._rules.enable_motion:
            raise SagaError("the robot is only watched; start with enable_motion:=true", Code.MOTION_DISABLED)
        if state.fault:
            raise SagaError(state.fault, Code.ROBOT_FAULT)
        self._monitor.depth.check(self._rules.depth_age_sec)
        return state

    def _stand_up(self, goal: _Goal) -> None:
        self._ready = False
        for stage in (self._control.acquire, self._control.power_on, self._control.stand):
            if not self._is_current(goal):
                return
            stage()
        self._monitor.poll_state()
        self._ready, goal.stood = True, self._monitor.state.stamp

    def _is_current(self, goal: _Goal) -> bool:
        self._drain()
        self._require_heartbeat(goal, time.monotonic())
        return self._goal is goal

    def _take_offer(self, goal: _Goal) -> Chunk | None:
        """The goal's newest chunk, if there is a new one."""
        offers = [offer for offer in self._offers if offer[0].goal_id == goal.id]
        for offer in offers:
            self._offers.remove(offer)
        if any(simulation_only for _, simulation_only in offers) and not self._rules.simulation_only:
            fix = "start with allow_simulation_only:=true to try it on a real robot"
            raise SagaError(f"this motion was proven only in simulation; {fix}", Code.MOTION_DISABLED)
        return max((chunk for chunk, _ in offers), key=lambda chunk: chunk.stamp, default=None)

    def _follow(self, goal: _Goal, missed: int) -> None:
        if not self._is_current(goal):
            return
        state, chunk = self._check(), self._take_offer(goal)
        if goal.follower is None:
            if chunk is None or chunk.stamp < goal.stood:  # That one was planned for a robot that sat.
                return
            if self.needs_to_stand:
                self._stand_up(goal)  # After a fault too, only a new goal takes control again.
                return
            goal.follower = Follower(Gate(self._rules.limits, state.floor_z, state.fixed_from_body[:3, 3], goal.avoid))
        if state.robot is None or not state.powered:
            raise SagaError("the robot's motors went off" if state.robot else NO_ARM, Code.ROBOT_FAULT)
        follower, now = goal.follower, time.time()
        follower.gate = replace(follower.gate, floor_z=state.floor_z)
        if chunk:
            follower.accept(chunk, state.robot, now)
            goal.fed = time.monotonic()
        unfed, unheard = (time.monotonic() - since for since in (goal.fed, goal.heard))
        silent = unfed > self._rules.chunk_gap_sec or unheard > FALTERING * self._rules.heartbeat_age_sec
        if silent or self._monitor.depth.falters():
            # Too soon to give the goal up, but the rest of its chunk would be followed blind.
            self._halt()
            follower.halted()
        elif waypoints := follower.command(state.robot, now):
            self.missed_periods += missed * self._moving
            self._moving = True
            self._control.follow(waypoints, now, state.floor_z)
            self.commands += 1
