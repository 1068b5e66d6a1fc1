"""Plays a plan as short, fresh chunks, so that the gate and the heartbeat hold for it as they do for the policy."""

from collections.abc import Sequence

import numpy as np

from saga_core.arrays import Floats
from saga_core.chunks import DONE, FLAGS, GRIPPER_CLOSED, HAND, STEP_SEC, Action, Chunk
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState
from saga_fsd.legs import GRIP_SEC

HORIZON = 5
LAG_M = 0.03
"""The plan waits for a hand that is further behind than this, so that a late one cuts no corner."""
EMPTY = 0.02
"""A gripper that is less open than this holds nothing."""
WIDE_OPEN = 0.88
"""The look pose opens the gripper further than this, unless it holds something."""


class Playback:
    """The first action is where the robot starts."""

    def __init__(self, actions: Sequence[Action], goal_id: str) -> None:
        self._vectors = np.stack([action.to_vector() for action in actions])
        self.goal_id = goal_id
        self._cursor = 0.0
        self._stamp: float | None = None

    def act(self, state: RobotState) -> Chunk:
        """The next second of the plan from this state. The chunk is `done` once all of it has been played."""
        if self._stamp is None:
            self._require_start(state)
        last = len(self._vectors) - 1
        passed = 0.0 if self._stamp is None else np.clip((state.stamp - self._stamp) / STEP_SEC, 0, HORIZON)
        self._stamp = state.stamp
        cursors = np.linspace(self._cursor, min(self._cursor + passed, last), 11)
        lags = np.linalg.norm(self._at(cursors)[:, HAND][:, :3] - state.fixed_from_hand[:3, 3], axis=1)
        self._cursor = float(cursors[lags < LAG_M].max(initial=self._cursor))

        since = max(int(self._cursor - GRIP_SEC / STEP_SEC), 0)
        if self._vectors[since : int(self._cursor) + 1, GRIPPER_CLOSED].all() and state.gripper_open < EMPTY:
            raise SagaError("the gripper is empty: it missed the thing or dropped it", Code.NO_PLAN)
        vectors = self._at(np.minimum(self._cursor + np.arange(1.0, HORIZON + 1), last))
        vectors[:, DONE] = self._cursor >= last
        return Chunk(self.goal_id, state.stamp, STEP_SEC, vectors)

    def _require_start(self, state: RobotState) -> None:
        if np.linalg.norm(self._vectors[0, HAND][:3] - state.fixed_from_hand[:3, 3]) > LAG_M:
            raise SagaError("the robot has moved since the plan was made; send the task again", Code.NO_PLAN)
        if state.gripper_open < WIDE_OPEN:
            raise SagaError("the gripper holds something, which the plan would drop; put it down first", Code.NO_PLAN)

    def _at(self, cursors: Floats) -> Floats:
        """Poses between two actions, with the flags of the later one."""
        before, after = self._vectors[np.floor(cursors).astype(int)], self._vectors[np.ceil(cursors).astype(int)]
        vectors = before + (cursors % 1)[:, None] * (after - before)
        vectors[:, FLAGS] = after[:, FLAGS]
        return np.asarray(vectors)
