"""The way to the look pose, from which the hand camera sees a table top."""

import numpy as np

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_core.robot import RobotState
from saga_spot.kinematics import LOOK_POSE

SPEED_MPS, TURN_RPS = 0.35, 1.2
STEPS = 6
SHUT, WIDE_OPEN = 0.03, 0.9


def is_holding(state: RobotState) -> bool:
    """Whether something keeps the fingers of a gripper at rest apart."""
    return SHUT < state.gripper_open < WIDE_OPEN


def look_chunk(goal_id: str, state: RobotState, gripper_closed: bool = False) -> Chunk:
    """The next steps to the look pose, with the body at rest. The hand rises before it draws back, to clear rims."""
    body, hand, actions = state.fixed_from_body, state.fixed_from_hand, []
    target = body @ LOOK_POSE
    for _ in range(STEPS):
        rise = target[2, 3] - hand[2, 3]
        aim = target.copy()
        aim[:2, 3] += (hand[:2, 3] - target[:2, 3]) * np.clip(rise / 0.3, 0, 0.7)
        hand = poses.step_towards(hand, aim, SPEED_MPS * STEP_SEC, TURN_RPS * STEP_SEC)
        actions.append(Action(body, hand, gripper_closed))
    return Chunk.from_actions(goal_id, state.stamp, actions)


def has_arrived(state: RobotState) -> bool:
    target = state.fixed_from_body @ LOOK_POSE
    return poses.distance(target, state.fixed_from_hand) < 0.03 and poses.angle(target, state.fixed_from_hand) < 0.08


def has_moved(before: RobotState, after: RobotState) -> bool:
    """By enough to blur a picture."""
    a, b = before.fixed_from_hand, after.fixed_from_hand
    turned, gripped = poses.angle(a, b) > 0.015, abs(before.gripper_open - after.gripper_open) > 0.02
    return poses.distance(a, b) > 0.004 or turned or gripped
