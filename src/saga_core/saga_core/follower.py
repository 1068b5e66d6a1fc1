"""Splices chunks by time into the short, gated trajectories that a robot is sent."""

from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_core.chunks import HAND, Action, Chunk
from saga_core.gate import Gate
from saga_core.robot import RobotState

TICK_SEC = 0.1
"""How often a robot is commanded."""
TICKS_AHEAD = 3
"""Spot's arm commands never expire, so a command reaches no further than this."""
SWAY_M = 0.1
"""A body target further than this from a planted stance needs `walk`."""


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
        for _ in range(TICKS_AHEAD):
            last = path[-1]
            index = min(int(np.searchsorted(times, last.time + TICK_SEC - 1e-6)), len(times) - 1)
            target = self._planted(chunk.action(index), last.action)
            target = _blend(last.action, target, TICK_SEC / max(times[index] - last.time, TICK_SEC))
            path.append(Waypoint(last.time + TICK_SEC, self.gate.advance(last.action, target, TICK_SEC)))
        if self._stance is None or path[1].action.walk:
            self._stance = path[1].action.fixed_from_body
        self._sent = path
        return path[1:]

    def _setpoint(self, state: RobotState, now: float) -> Action:
        """Where the last command has the robot now; the measured pose once that command has ended."""
        for before, after in zip(self._sent, self._sent[1:], strict=False):
            if now <= after.time:
                return _blend(before.action, after.action, max(now - before.time, 0.0) / TICK_SEC)
        return Action(state.fixed_from_body, state.fixed_from_hand, gripper_closed=False)

    def _planted(self, target: Action, last: Action) -> Action:
        """Without `walk`, the body stays put unless it is asked to lean no further than the stance allows."""
        stance = last.fixed_from_body if self._stance is None else self._stance
        if target.walk or poses.distance(stance, target.fixed_from_body) <= SWAY_M:
            return target
        return replace(target, fixed_from_body=last.fixed_from_body)

    def _without_rollback(self, chunk: Chunk, state: RobotState, now: float) -> Chunk:
        """Wait at the setpoint for those first actions that the hand has passed since their observation."""
        if not self._sent:
            return chunk
        here = self._setpoint(state, now).fixed_from_hand[:3, 3]
        travel = self._sent[1].action.fixed_from_hand[:3, 3] - self._sent[0].action.fixed_from_hand[:3, 3]
        vectors = chunk.vectors.copy()
        positions = vectors[:, HAND][:, :3]
        for index, onward in enumerate(np.diff(positions, axis=0)):
            if onward @ travel <= 0 or (positions[index] - here) @ onward >= 0:
                break
            positions[index] += onward * ((here - positions[index]) @ onward) / (onward @ onward)
        return replace(chunk, vectors=vectors)


def _blend(start: Action, end: Action, fraction: float) -> Action:
    """Poses in between, with the flags of `end`."""
    return replace(
        end,
        fixed_from_body=poses.interpolate(start.fixed_from_body, end.fixed_from_body, fraction),
        fixed_from_hand=poses.interpolate(start.fixed_from_hand, end.fixed_from_hand, fraction),
    )
