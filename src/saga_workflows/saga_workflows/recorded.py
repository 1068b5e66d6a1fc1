"""The actions that a recording stands for. It holds no commands, so they are read off its later measured states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.chunks import STEP_SEC
from saga_core.robot import RobotState

PERIOD_SEC = 0.75 * STEP_SEC
"""Frames that follow sooner than this add nothing at the policy's rate."""
CLOSED_BELOW = 0.85
"""A gripper that is shut on something is still partly open."""
STILL_M, STILL_RAD, STILL_OPENING = 0.003, math.radians(1), 0.03
"""A robot that stays within these of a state has not moved."""
WALK_MPS, WALK_RPS = 0.05, 0.1
GAP_SEC = 0.5
"""What the robot did between two states that are further apart than this is unknown."""
_EPSILON_SEC = 1e-4


def is_closed(state: RobotState) -> bool:
    return state.gripper_open < CLOSED_BELOW


@dataclass(frozen=True, eq=False)
class Track:
    """The K states at which the robot had moved on, on a clock that stands still while the robot does.

    A policy that has no memory and is taught a pause never leaves it. Flags hold on the way to their state.

    Attributes:
        stamps: (K,) seconds, as recorded.
        clock: (K,) seconds, with every pause cut to one step.
        vectors: (K, 18) poses of the body and the hand.
        gaps: (K,) how many gaps in the recording lie before each.
    """

    stamps: Floats
    clock: Floats
    vectors: Floats
    closed: Array
    gaps: Array

    @classmethod
    def through(cls, states: Sequence[RobotState]) -> "Track":
        """From states in the order of time, a step apart or less."""
        passed = np.cumsum(np.diff([state.stamp for state in states], prepend=states[0].stamp) > GAP_SEC)
        kept = [0]
        for index, state in enumerate(states):
            if has_moved(states[kept[-1]], state):
                kept.append(index)
        keys = [states[index] for index in kept]
        stamps = np.array([key.stamp for key in keys])
        clock = np.minimum(np.diff(stamps, prepend=stamps[0]), STEP_SEC).cumsum()
        both = np.array([(key.fixed_from_body, key.fixed_from_hand) for key in keys])
        return cls(stamps, clock, poses.to_vector(both).reshape(-1, 18), _asked_closed(keys), passed[kept])

    def idle(self, stamps: Floats) -> Array:
        """Which of these times lie in a pause, more than a step before the robot moves on."""
        ahead = self.stamps[self._next(stamps)] - stamps
        return np.asarray(ahead > STEP_SEC + _EPSILON_SEC)

    def at_end(self, stamps: Floats) -> Array:
        """Which of these times have no motion after them."""
        return np.asarray(stamps > self.stamps[-1] - _EPSILON_SEC)

    def actions(self, stamps: Floats, horizon: int, finished: bool) -> tuple[Floats, Array]:
        """The (T, horizon, 21) chunk at each time, and (T,) whether all of it is known.

        After its last motion a `finished` demonstration holds still and is done; any other is unknown.
        """
        following = self._next(stamps)
        now = np.minimum(self.clock[following] - (self.stamps[following] - stamps), self.clock[-1])
        times = now[:, None] + STEP_SEC * np.arange(horizon + 1)
        rough = np.stack([np.interp(times, self.clock, column) for column in self.vectors.T], axis=-1)
        path = poses.to_vector(poses.from_vector(rough.reshape(*times.shape, 2, 9))).reshape(rough.shape)
        towards = np.searchsorted(self.clock, times[:, 1:] - _EPSILON_SEC).clip(max=len(self.clock) - 1)
        stride = np.linalg.norm(np.diff(path[..., :2], axis=1), axis=-1)
        turn = np.abs(np.diff(np.unwrap(np.arctan2(path[..., 4], path[..., 3]))))
        walk = (stride > WALK_MPS * STEP_SEC) | (turn > WALK_RPS * STEP_SEC)
        done = times[:, :-1] > self.clock[-1] - _EPSILON_SEC
        unbroken = self.gaps[towards[:, -1]] == self.gaps[np.where(self.at_end(stamps), following, following - 1)]
        known = unbroken & (finished | (times[:, -1] < self.clock[-1] + _EPSILON_SEC))
        return np.dstack([path[:, 1:], self.closed[towards], walk, done]).astype(np.float32), known

    def _next(self, stamps: Floats) -> Array:
        return np.asarray(np.searchsorted(self.stamps, stamps + _EPSILON_SEC).clip(max=len(self.stamps) - 1))


def has_moved(a: RobotState, b: RobotState) -> bool:
    pairs = (a.fixed_from_hand, b.fixed_from_hand), (a.fixed_from_body, b.fixed_from_body)
    gripped = abs(a.gripper_open - b.gripper_open) > STILL_OPENING
    return gripped or any(poses.distance(*pair) > STILL_M or poses.angle(*pair) > STILL_RAD for pair in pairs)


def _asked_closed(states: Sequence[RobotState]) -> Array:
    """A change was asked for when the finger set off towards it. Else a policy would open only a gripper that opens."""
    closed = np.array([is_closed(state) for state in states])
    for index in range(len(states) - 2, 0, -1):
        closing = states[index - 1].gripper_open - states[index].gripper_open
        onward = states[index + 1].stamp - states[index].stamp <= STEP_SEC + _EPSILON_SEC
        if onward and abs(closing) > STILL_OPENING / 3 and (closing > 0) == closed[index + 1]:
            closed[index] = closed[index + 1]
    return closed
