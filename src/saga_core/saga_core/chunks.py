"""Actions, and the time-stamped chunks of them by which everything moves the robot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose

ACTION_SIZE = 21
BODY, HAND, FLAGS = slice(0, 9), slice(9, 18), slice(18, 21)
GRIPPER_CLOSED, WALK, DONE = 18, 19, 20
STEP_SEC = 0.2


@dataclass(frozen=True, eq=False)
class Action:
    """Target poses in the fixed frame. The flags hold on the way there; without `walk` the feet stay planted."""

    fixed_from_body: Pose
    fixed_from_hand: Pose
    gripper_closed: bool
    walk: bool = False
    done: bool = False

    def to_vector(self) -> Floats:
        flags = [self.gripper_closed, self.walk, self.done]
        return np.concatenate([poses.to_vector(self.fixed_from_body), poses.to_vector(self.fixed_from_hand), flags])

    @classmethod
    def from_vector(cls, vector: Floats) -> "Action":
        body, hand = poses.from_vector(vector[:18].reshape(2, 9))
        return cls(body, hand, *(vector[FLAGS] > 0.5).tolist())


@dataclass(frozen=True, eq=False)
class Chunk:
    """Actions that follow from one observation. Action k is due at `stamp + (k + 1) * step_sec`.

    Attributes:
        goal_id: The task that it serves.
        stamp: The observation's, in seconds.
        vectors: (T, 21) actions in the fixed frame.
    """

    goal_id: str
    stamp: float
    step_sec: float
    vectors: Floats

    @classmethod
    def from_actions(cls, goal_id: str, stamp: float, actions: Sequence[Action], step_sec: float = STEP_SEC) -> "Chunk":
        return cls(goal_id, stamp, step_sec, np.stack([action.to_vector() for action in actions]))

    @property
    def times(self) -> Floats:
        return self.stamp + self.step_sec * np.arange(1.0, len(self.vectors) + 1)

    @property
    def done(self) -> bool:
        """Whether its source holds the subtask to be finished now."""
        return bool(self.vectors[0, DONE] > 0.5)

    def action(self, index: int) -> Action:
        return Action.from_vector(self.vectors[index])
