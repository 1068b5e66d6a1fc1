"""Things that go wrong on the way from a chunk to the robot, for training on recovery and for measuring it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.chunks import GRIPPER_CLOSED, Action, Chunk
from saga_core.robot import RobotState


class EmptyGrasp:
    """Takes over once, as the gripper is first about to close: lifts the open hand away, and shuts it on air."""

    def __init__(self, lift_m: float = 0.12) -> None:
        self._lift = poses.from_parts((0, 0, lift_m))
        self._remaining: list[Action] | None = None

    @property
    def finished(self) -> bool:
        return self._remaining == []

    def __call__(self, chunk: Chunk, state: RobotState) -> Chunk:
        if self._remaining is None and chunk.vectors[:2, GRIPPER_CLOSED].any():
            lifted = Action(state.fixed_from_body, self._lift @ state.fixed_from_hand, gripper_closed=False)
            self._remaining = [lifted] * 2 + [replace(lifted, gripper_closed=True)] * 4
        if not self._remaining:
            return chunk
        return Chunk.from_actions(chunk.goal_id, chunk.stamp, [self._remaining.pop(0)] * 3, chunk.step_sec)


class Tremor:
    """Now and then sends the hand a little off its course; less so when it is about to close."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng

    def __call__(self, chunk: Chunk, state: RobotState) -> Chunk:
        if self._rng.random() > 0.3:
            return chunk
        size = 0.3 if state.gripper_open > 0.9 and chunk.vectors[:3, GRIPPER_CLOSED].any() else 1.0
        shift = poses.from_parts(size * self._rng.normal(0, (0.02, 0.02, 0.01)))
        turn = poses.from_euler((0, 0, 0), *(size * self._rng.normal(0, (0.15, 0.04, 0.04))))
        actions = map(chunk.action, range(len(chunk.vectors)))
        shaken = [replace(action, fixed_from_hand=shift @ action.fixed_from_hand @ turn) for action in actions]
        return replace(chunk, vectors=np.stack([action.to_vector() for action in shaken]))
