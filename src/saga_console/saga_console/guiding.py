"""Chunks that lead the robot, slowly, to where a person has dragged its hand and its body."""

from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_executive import look
from saga_spot import kinematics

SPEED_MPS, TURN_RPS, BODY_TURN_RPS = 0.25, 1.2, 0.4
NEAR_ENOUGH_RAD = 0.1
LOWEST_M = 0.04
"""Above the floor."""


@dataclass(eq=False)
class Guide:
    """The targets, in the fixed frame. The feet stay planted unless the body is sent somewhere."""

    fixed_from_hand: Pose
    fixed_from_body: Pose
    gripper_closed: bool
    walks: bool = False

    @classmethod
    def at(cls, state: RobotState, holding: bool) -> "Guide":
        return cls(state.fixed_from_hand, state.fixed_from_body, holding or state.gripper_open < look.WIDE_OPEN)

    def send_body(self, stance: Pose) -> None:
        """To the place and heading of a pose. Its height and tilt stay."""
        body = self.fixed_from_body
        turn = poses.from_euler((0, 0, 0), yaw=poses.heading(stance) - poses.heading(body))
        self.fixed_from_body = poses.from_parts((*stance[:2, 3], body[2, 3]), turn[:3, :3] @ body[:3, :3])
        self.walks = True

    def point_down(self) -> None:
        hand = self.fixed_from_hand
        self.fixed_from_hand = poses.from_euler(hand[:3, 3], pitch=np.pi / 2, yaw=np.arctan2(-hand[0, 1], hand[1, 1]))

    def reachable(self, fixed_from_body: Pose) -> Pose:
        """The hand's target, or as near to it as the arm and the floor allow."""
        wanted = self.fixed_from_hand.copy()
        wanted[2, 3] = max(wanted[2, 3], fixed_from_body[2, 3] - kinematics.STANDING_HEIGHT_M + LOWEST_M)
        return fixed_from_body @ kinematics.forward(kinematics.inverse(poses.invert(fixed_from_body) @ wanted))

    def chunk(self, goal_id: str, state: RobotState) -> Chunk:
        body, hand, goal = state.fixed_from_body, state.fixed_from_hand, self.fixed_from_body
        if self.walks and poses.distance(body, goal) < look.NEAR_ENOUGH_M and poses.angle(body, goal) < NEAR_ENOUGH_RAD:
            self.fixed_from_body, self.walks = body, False
        actions = []
        for _ in range(look.STEPS):
            stride = poses.step_towards(body, goal, look.WALK_MPS * STEP_SEC, BODY_TURN_RPS * STEP_SEC)
            body = stride if self.walks else self.fixed_from_body
            hand = poses.step_towards(hand, self.reachable(body), SPEED_MPS * STEP_SEC, TURN_RPS * STEP_SEC)
            actions.append(Action(body, hand, self.gripper_closed, self.walks))
        return Chunk.from_actions(goal_id, state.stamp, actions)
