"""Splices chunks by time into the short, gated trajectories that a robot is sent."""

import math
from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import BODY, HAND, Action, Chunk
from saga_core.gate import Gate
from saga_core.robot import RobotState

TICK_SEC = 0.1
"""How often a robot is commanded."""
TICKS_AHEAD = 3
"""Spot's arm commands never expire, so a command reaches no further than this."""
SWAY_M, TWIST_RAD = 0.1, 0.5
"""A body target further than this from a planted stance, sideways or in heading, needs `walk`."""


@dataclass(frozen=True, eq=False)
class Waypoint:
    time: float
    action: Action


class Follower:
    """Follows the newest chunk of one goal, always from where the last command left off.

    Actions whose time has passed are dropped and speeds are limited, so a late chunk causes no lunge.
    Both methods raise `SagaError` when the gate refuses; the caller then stops the robot and drops this follower.
    """

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._chunk: Chunk | None = None
        self._sent: list[Waypoint] = []
        self._stance: poses.Pose | None = None
        self._travel = np.zeros((2, 3))  # The way that body and hand last went, which outlasts a wait.

    def accept(self, chunk: Chunk, state: RobotState, now: float) -> None:
        self.gate.check_chunk(chunk, state, now)
        if self._chunk is None or chunk.stamp >= self._chunk.stamp:
            self._chunk = self._without_rollback(chunk, state, now)

    def command(self, state: RobotState, now: float) -> list[Waypoint]:
        """Waypoints one tick apart, starting one tick from now. None are left once the chunk has run out."""
        chunk = self._chunk
        if chunk is None or now >= chunk.times[-1]:
            return []
        times = chunk.times
        path = [Waypoint(now, self._setpoint(state, now))]
        self.gate.check_tracking(path[0].action, state, now)
        if self._stance is None:
            self._stance = path[0].action.fixed_from_body
        for _ in range(TICKS_AHEAD):
            last = path[-1]
            index = min(int(np.searchsorted(times, last.time + TICK_SEC - 1e-6)), len(times) - 1)
            target = _planted(chunk.action(index), last.action, self._stance)
            target = _blend(last.action, target, TICK_SEC / max(times[index] - last.time, TICK_SEC))
            path.append(Waypoint(last.time + TICK_SEC, self.gate.advance(last.action, target, TICK_SEC)))
        if path[1].action.walk:
            self._stance = path[1].action.fixed_from_body
        travel = _places(path[1].action) - _places(path[0].action)
        self._travel = np.where(np.abs(travel).max(axis=1, keepdims=True) > 1e-6, travel, self._travel)
        self._sent = path
        return path[1:]

    def halted(self) -> None:
        """The robot was stopped short of the last command's end, so the next one starts from where it is measured."""
        self._sent = []

    def _setpoint(self, state: RobotState, now: float) -> Action:
        """Where the last command has the robot now; the measured pose once that command has ended."""
        for before, after in zip(self._sent, self._sent[1:], strict=False):
            if now <= after.time:
                return _blend(before.action, after.action, max(now - before.time, 0.0) / TICK_SEC)
        return Action(state.fixed_from_body, state.fixed_from_hand, gripper_closed=False)

    def _without_rollback(self, chunk: Chunk, state: RobotState, now: float) -> Chunk:
        """Wait at the setpoint for those first actions that the body or hand has passed since their observation."""
        vectors = chunk.vectors.copy()
        for part, here, travel in zip((BODY, HAND), _places(self._setpoint(state, now)), self._travel, strict=True):
            _catch_up(vectors[:, part][:, :3], here, travel)
        return replace(chunk, vectors=vectors)


def _places(action: Action) -> Floats:
    """(2, 3) positions of the body and the hand."""
    return np.stack([action.fixed_from_body[:3, 3], action.fixed_from_hand[:3, 3]])


def _catch_up(positions: Floats, here: Floats, travel: Floats) -> None:
    """In place, move the first of (T, 3) positions up to `here`, if they lie behind it and lead on the same way."""
    for index, onward in enumerate(np.diff(positions, axis=0)):
        if onward @ travel <= 0 or (positions[index] - here) @ onward >= 0:
            break
        positions[index] += onward * ((here - positions[index]) @ onward) / (onward @ onward)


def _planted(target: Action, last: Action, stance: poses.Pose) -> Action:
    """Without `walk`, the body stays put unless it is asked to lean or twist no further than the stance allows."""
    body = target.fixed_from_body
    twist = abs(math.remainder(poses.heading(body) - poses.heading(stance), math.tau))
    if target.walk or (math.dist(stance[:2, 3], body[:2, 3]) <= SWAY_M and twist <= TWIST_RAD):
        return target
    return replace(target, fixed_from_body=last.fixed_from_body)


def _blend(start: Action, end: Action, fraction: float) -> Action:
    """Poses in between, with the flags of `end`."""
    return replace(
        end,
        fixed_from_body=poses.interpolate(start.fixed_from_body, end.fixed_from_body, fraction),
        fixed_from_hand=poses.interpolate(start.fixed_from_hand, end.fixed_from_hand, fraction),
    )
