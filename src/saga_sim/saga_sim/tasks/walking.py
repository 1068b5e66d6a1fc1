"""Moving the body. Legs are not simulated: a foot is taken to stand straight below its hip."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_sim import moves
from saga_sim.moves import Next, Obstacle, Situation, Step
from saga_sim.trials import ROBOT, Trial
from saga_spot import kinematics

FRONT_FEET = np.array([(0.298, -0.166, 0), (0.298, 0.166, 0)])
FOOT_RADIUS_M = 0.035
STAND_OFF_M = 0.72
DETOUR_M = 0.85


@dataclass(frozen=True, eq=False)
class WalkTo(Trial):
    @property
    def request(self) -> str:
        return f"walk to the {self.entities['walk_to']}"

    def variants(self) -> list[Trial]:
        return [self, replace(self, habit=-self.habit)] if "avoid" in self.entities and not self.following else [self]

    def achieved(self) -> bool:
        """The body is within 0.95 m of the table, faces its middle to within 30 degrees, and has bumped nothing."""
        world, size = self.world, np.array(self.size("walk_to"))
        body = poses.transform(poses.invert(self.pose("walk_to")), world.pose_of("body")[:3, 3])
        x, y, _ = poses.transform(poses.invert(world.pose_of("body")), self.pose("walk_to")[:3, 3])
        near = np.linalg.norm(np.maximum(np.abs(body) - size / 2, 0)[:2]) < 0.95
        return bool(near and abs(math.atan2(y, x)) < math.radians(30) and not any(map(world.touched, ROBOT)))

    def expert(self, now: Situation) -> Step:
        stance = self.pose("walk_to") @ poses.from_parts((-self.size("walk_to")[0] / 2 - STAND_OFF_M, 0, 0))
        obstacle = Obstacle(self.pose("avoid")[:3, 3], DETOUR_M, self.habit) if "avoid" in self.entities else None
        return lambda now: moves.walk(now, stance, kinematics.FAR_LOOK_POSE, obstacle)


@dataclass(frozen=True, eq=False)
class StepOn(Trial):
    @property
    def request(self) -> str:
        return f"step onto the {self.entities['step_on']}"

    @property
    def wholes(self) -> Mapping[str, str]:
        return {"step_on": "landing"}

    def achieved(self) -> bool:
        """Both front footprints lie wholly on the tread, and the front hips have risen by half its height or more."""
        world, size = self.world, np.array(self.size("step_on"))
        hips = poses.transform(poses.invert(self.pose("step_on")) @ world.pose_of("body"), FRONT_FEET)
        on_tread = (np.abs(hips[:, :2]) < size[:2] / 2 - FOOT_RADIUS_M).all()
        risen = hips[:, 2].min() > kinematics.STANDING_HEIGHT_M + size[2] / 2
        return bool(on_tread and risen and not any(map(world.touched, ROBOT)))

    def expert(self, now: Situation) -> Step:
        stair, (depth, _, height) = self.pose("step_on"), self.size("step_on")
        stair_from_fixed, nose = poses.invert(stair), -depth / 2 - FRONT_FEET[0, 0]

        def step(now: Situation) -> Next:
            x, y, _ = poses.transform(stair_from_fixed, now.body[:3, 3])
            in_line = abs(y) < 0.25 and abs(poses.heading(stair_from_fixed @ now.body)) < 0.25
            stance = stair @ poses.from_parts((nose + 0.2 if in_line or x > nose - 0.1 else nose - 0.15, 0, 0))
            action, after = moves.walk(now, stance, kinematics.LOOK_POSE)
            x = poses.transform(stair_from_fixed, after.body[:3, 3])[0]
            rise = height * float(np.clip((x - nose + 0.2) / 0.3, 0, 1))
            position = *after.body[:2, 3], stair[2, 3] + kinematics.STANDING_HEIGHT_M + rise / 2
            tilt = -math.asin(rise / (2 * FRONT_FEET[0, 0]))
            body = poses.from_euler(position, pitch=tilt, yaw=poses.heading(after.body))
            return moves.carry_hand(now, body, kinematics.LOOK_POSE, action.done and bool(x > nose))

        return step
