"""The robot's setpoints over time. Body, arm and gripper each go on with their last command."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from saga_core import poses
from saga_core.poses import Pose
from saga_core.robot import RobotState


@dataclass(frozen=True, eq=False)
class Track:
    """Poses in the fixed frame at local times, followed within speed limits until `expires`."""

    times: Sequence[float]
    path: Sequence[Pose]
    speed_mps: float
    turn_rps: float
    expires: float = math.inf

    def step(self, pose: Pose, now: float, seconds: float) -> Pose:
        """Where a part that is at `pose` now is `seconds` later."""
        if now >= self.expires:
            return pose
        index = next((i for i, due in enumerate(self.times) if due >= now + seconds), len(self.times) - 1)
        target = poses.interpolate(pose, self.path[index], seconds / max(self.times[index] - now, seconds))
        return poses.step_towards(pose, target, self.speed_mps * seconds, self.turn_rps * seconds)


class Motion:
    """Without a track the body stays where it is, and the arm rides along with the body."""

    def __init__(self, start: RobotState) -> None:
        self.rest_at(start)

    def rest_at(self, state: RobotState) -> None:
        """With the gripper told to close."""
        self.fixed_from_body, self.fixed_from_hand = state.fixed_from_body, state.fixed_from_hand
        self.gripper_open = 0.0
        self.body: Track | None = None
        self.arm: Track | None = None

    def halt(self) -> None:
        self.body = self.arm = None

    def step(self, now: float, seconds: float) -> None:
        before = self.fixed_from_body
        if self.body is not None:
            self.fixed_from_body = self.body.step(before, now, seconds)
        if self.arm is not None:
            self.fixed_from_hand = self.arm.step(self.fixed_from_hand, now, seconds)
        elif self.fixed_from_body is not before:
            self.fixed_from_hand = self.fixed_from_body @ poses.invert(before) @ self.fixed_from_hand
