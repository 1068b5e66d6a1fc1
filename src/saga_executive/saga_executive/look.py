"""The way to a look pose, from which the hand camera sees a table top or the room."""

import math
from collections.abc import Collection

import numpy as np

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_core.poses import Pose
from saga_core.robot import RobotState, Snapshot
from saga_executive import gaze
from saga_spot.kinematics import FAR_LOOK_POSE, LOOK_POSE

SPEED_MPS, TURN_RPS, WALK_MPS = 0.35, 1.2, 0.2
STEPS = 6
SHUT, WIDE_OPEN = 0.03, 0.9
STILL_SEC = 0.25
AIMING_SEC = 1.0
"""How long a look waits for a depth image to aim by."""
RETRACE_M = 0.3
NEAR_ENOUGH_M = 0.05
"""For the body, which cannot take a much smaller step."""
CLEAR_M = 0.15
"""The gripper opens and the body steps back only once the hand has risen this far."""


def pose_for(roles: Collection[str]) -> Pose:
    """body_from_hand."""
    return FAR_LOOK_POSE if "walk_to" in roles else LOOK_POSE


def is_holding(state: RobotState) -> bool:
    """Whether something keeps the fingers of a gripper at rest apart."""
    return SHUT < state.gripper_open < WIDE_OPEN


class Look:
    """One look, from `start` until the robot rests in the pose. A gripper that holds something stays closed.

    With `retrace_to`, the body steps up to `RETRACE_M` towards that pose, keeping its height and orientation.
    """

    def __init__(self, start: RobotState, holding: bool, body_from_hand: Pose, retrace_to: Pose | None = None) -> None:
        self._start, self._rest, self._pose = start, start, body_from_hand
        self._holding = holding or is_holding(start)
        self._clear = self._aimed = False
        self._stand = start.fixed_from_body.copy()
        way = np.zeros(2) if retrace_to is None else retrace_to[:2, 3] - self._stand[:2, 3]
        self._walks = math.hypot(*way) > NEAR_ENOUGH_M
        if self._walks:
            self._stand[:2, 3] += way * min(1.0, RETRACE_M / math.hypot(*way))

    def step(self, goal_id: str, state: RobotState, holding: bool = False) -> Chunk | None:
        """The next chunk, or None once the cameras can be used."""
        if not holding and state.gripper_open <= SHUT < self._start.gripper_open - SHUT:
            self._holding = False  # It had only been stopped half-way, and has now shut on nothing.
        height = state.fixed_from_hand[2, 3]
        clear_at = min(self._start.fixed_from_hand[2, 3] + CLEAR_M, (self._stand @ self._pose)[2, 3] - 0.05)
        self._clear |= height >= clear_at
        if has_moved(self._rest, state):
            self._rest = state
        if self._is_ready(state) and state.stamp - self._rest.stamp >= (STILL_SEC if self._aimed else AIMING_SEC):
            return None
        return Chunk.from_actions(goal_id, state.stamp, self._actions(state))

    def wants_depth(self, state: RobotState) -> bool:
        return not self._aimed and self._is_ready(state)

    def aim(self, snapshot: Snapshot) -> None:
        """Once, from the look pose: raise the gaze if the work lies beyond the top of the picture."""
        if snapshot.state is not None and self.wants_depth(snapshot.state):
            self._aimed = True
            for frame in (frame for frame in snapshot.frames if frame.camera == "hand"):
                up = gaze.rise(frame, snapshot.state.fixed_from_body)
                self._pose = self._pose @ poses.from_euler((0, 0, 0), pitch=-up)

    def _is_ready(self, state: RobotState) -> bool:
        there = not self._walks or math.dist(state.fixed_from_body[:2, 3], self._stand[:2, 3]) <= NEAR_ENOUGH_M
        return there and has_arrived(state, self._pose) and (self._holding or state.gripper_open >= WIDE_OPEN)

    def _actions(self, state: RobotState) -> list[Action]:
        closed = self._holding or (not self._clear and self._start.gripper_open <= SHUT)
        walk = self._walks and self._clear
        body, actions = self._start.fixed_from_body.copy(), []
        if walk:
            body[:2, 3] = state.fixed_from_body[:2, 3]
        hand = state.fixed_from_hand
        for _ in range(STEPS):
            if walk:
                body = poses.step_towards(body, self._stand, WALK_MPS * STEP_SEC, math.inf)
            hand = _towards(hand, body @ self._pose)
            actions.append(Action(body, hand, closed, walk))
        return actions


def has_arrived(state: RobotState, body_from_hand: Pose = LOOK_POSE) -> bool:
    target = state.fixed_from_body @ body_from_hand
    return poses.distance(target, state.fixed_from_hand) < 0.03 and poses.angle(target, state.fixed_from_hand) < 0.08


def has_moved(before: RobotState, after: RobotState) -> bool:
    """By enough to blur a picture."""
    a, b = before.fixed_from_hand, after.fixed_from_hand
    turned, gripped = poses.angle(a, b) > 0.015, abs(before.gripper_open - after.gripper_open) > 0.02
    return poses.distance(a, b) > 0.004 or turned or gripped


def _towards(hand: Pose, target: Pose) -> Pose:
    """One step. The hand rises before it draws back, to clear rims and neighbours."""
    aim = target.copy()
    aim[:2, 3] += (hand[:2, 3] - target[:2, 3]) * np.clip((target[2, 3] - hand[2, 3]) / 0.3, 0, 0.7)
    return poses.step_towards(hand, aim, SPEED_MPS * STEP_SEC, TURN_RPS * STEP_SEC)
