"""Predicted against recorded motion, beside the baseline of holding still."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import BODY, GRIPPER_CLOSED, HAND, Chunk
from saga_core.errors import SagaError
from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_workflows.recorded import is_closed

MEASURES = ("hand_position_m", "hand_rotation_deg", "gripper_mismatch", "body_position_m", "body_rotation_deg")
SOURCES = ("policy", "hold_still")

T = TypeVar("T")


class Thinned(Generic[T]):
    """Evenly spaced items of a sequence of any length: at most `limit`, and no fewer than half of that."""

    def __init__(self, limit: int) -> None:
        self.items: list[T] = []
        self._limit, self._stride, self._seen = limit, 1, 0

    def add(self, item: T) -> None:
        if self._seen % self._stride == 0:
            self.items.append(item)
        if len(self.items) > self._limit:
            self.items, self._stride = self.items[::2], self._stride * 2
        self._seen += 1


@dataclass(eq=False)
class _Prediction:
    times: list[float]
    bodies: Pose
    hands: Pose
    closed: list[bool]
    state: RobotState
    step: int = 0


class Comparison:
    """Each action of each chunk against the recorded state at its due time. Memory does not grow with their number.

    Attributes:
        recorded: Rows of stamp, hand x, y, z and gripper opening.
        predicted: For some chunks, such rows from the observation on.
        step_sec: The time from one action to the next.
    """

    def __init__(self) -> None:
        self.recorded: Thinned[Floats] = Thinned(600)
        self.predicted: Thinned[Floats] = Thinned(40)
        self.step_sec = 0.0
        self._sums: dict[int, Floats] = {}
        self._counts: dict[int, int] = {}
        self._open: list[_Prediction] = []

    def add(self, chunk: Chunk, state: RobotState) -> None:
        """`state` is that of the chunk's observation."""
        bodies, hands = (poses.from_vector(chunk.vectors[:, part]) for part in (BODY, HAND))
        closed = chunk.vectors[:, GRIPPER_CLOSED] > 0.5
        self._open.append(_Prediction(chunk.times.tolist(), bodies, hands, closed.tolist(), state))
        now = np.array([chunk.stamp, *state.fixed_from_hand[:3, 3], state.gripper_open])
        self.recorded.add(now)
        self.predicted.add(np.vstack([now, np.column_stack([chunk.times, hands[:, :3, 3], ~closed])]))
        self.step_sec = chunk.step_sec

    def settle(self, until: float, state_at: Callable[[float], RobotState]) -> None:
        """Score the actions that are due by `until`. Those with no recorded state at their time do not count."""
        for guess in self._open:
            while (step := guess.step) < len(guess.times) and guess.times[step] <= until + 1e-3:
                guess.step += 1
                try:
                    truth = state_at(guess.times[step])
                except SagaError:
                    continue
                still = guess.state
                errors = [
                    _errors(guess.bodies[step], guess.hands[step], guess.closed[step], truth),
                    _errors(still.fixed_from_body, still.fixed_from_hand, is_closed(still), truth),
                ]
                self._sums[step] = self._sums.get(step, 0) + np.array(errors)
                self._counts[step] = self._counts.get(step, 0) + 1
        self._open = [guess for guess in self._open if guess.step < len(guess.times)]

    @property
    def count(self) -> int:
        return sum(self._counts.values())

    def by_horizon(self) -> tuple[Floats, Floats]:
        """Seconds ahead (K,), and the mean errors there: (K, sources, measures)."""
        steps = sorted(self._counts)
        return (np.array(steps) + 1) * self.step_sec, np.array([self._sums[k] / self._counts[k] for k in steps])


def mean_errors(comparisons: list[Comparison]) -> dict[str, dict[str, float]] | None:
    """By source and measure, over every action that was scored; None if none was."""
    if not (count := sum(comparison.count for comparison in comparisons)):
        return None
    means = np.sum([total for comparison in comparisons for total in comparison._sums.values()], axis=0) / count
    return {source: dict(zip(MEASURES, row, strict=True)) for source, row in zip(SOURCES, means.tolist(), strict=True)}


def _errors(body: Pose, hand: Pose, closed: bool, truth: RobotState) -> tuple[float, ...]:
    return (
        poses.distance(hand, truth.fixed_from_hand),
        math.degrees(poses.angle(hand, truth.fixed_from_hand)),
        closed != is_closed(truth),
        poses.distance(body, truth.fixed_from_body),
        math.degrees(poses.angle(body, truth.fixed_from_body)),
    )
