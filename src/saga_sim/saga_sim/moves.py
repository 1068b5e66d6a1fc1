"""The motions that the scripted experts are made of. Each takes one step of a chunk, from a situation to the next."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import Action
from saga_core.poses import Pose
from saga_spot import kinematics

HAND_STEP_M, HAND_STEP_RAD, BODY_STEP_M, BODY_STEP_RAD, GRIPPER_STEP = 0.06, 0.26, 0.045, 0.08, 0.45
SHUT, WIDE_OPEN = 0.04, 0.9
UP = np.array([0.0, 0.0, 1.0])
_SHOULDER = np.array(kinematics.ARM[0].offset)


@dataclass(frozen=True, eq=False)
class Situation:
    body: Pose
    hand: Pose
    gripper_open: float
    holding: bool
    delivered: bool = False


Next = tuple[Action, Situation]
Step = Callable[[Situation], Next]


@dataclass(frozen=True)
class Reach:
    """Where a goal should lie from the shoulder, in metres. The body walks to bring it there."""

    nearest: float
    farthest: float
    sideways: float


FROM_ABOVE, FROM_THE_FRONT = Reach(0.3, 0.5, 0.2), Reach(0.62, 0.74, 0.04)


def level(pose: Pose) -> Pose:
    return poses.from_euler(pose[:3, 3], yaw=poses.heading(pose))


def downwards(position: Floats, yaw: float) -> Pose:
    """A hand that points down, whose finger opens towards `yaw`."""
    return poses.from_euler(position, pitch=np.pi / 2, yaw=yaw)


def opening_yaw(hand: Pose) -> float:
    return math.atan2(-hand[0, 1], hand[1, 1])


def stay(now: Situation, closed: bool, done: bool = False) -> Next:
    return _step(now, now.body, now.hand, closed, done)


def press(now: Situation, hand: Pose) -> Next:
    return _step(now, now.body, hand, closed=False, done=True)


def release(now: Situation) -> Next:
    return stay(replace(now, holding=False, delivered=True), closed=False, done=now.gripper_open >= WIDE_OPEN)


def pick(now: Situation, grasp: Pose, reach: Reach = FROM_ABOVE, back: Floats = UP) -> Next:
    """Approach and close. After closing on nothing, it backs off and opens again.

    Once it is low and roughly in line it goes through with the grasp: a learner that cannot see so small an error would
    otherwise learn to bob up and down.
    """
    distance, turn = poses.distance(now.hand, grasp), poses.angle(now.hand, grasp)
    behind, wide_open = float((now.hand[:3, 3] - grasp[:3, 3]) @ back), now.gripper_open >= WIDE_OPEN
    committed = wide_open and behind < 0.1 and distance**2 - behind**2 < 0.025**2 and turn < 0.6
    closing = SHUT < now.gripper_open < WIDE_OPEN and distance < 0.04
    if closing or (committed and behind < 0.012):
        hand = poses.step_towards(now.hand, grasp, 0.014, 0.1)
        return Action(now.body, hand, gripper_closed=True), replace(now, hand=hand, gripper_open=0.5, holding=closing)
    if committed:
        in_line = poses.from_parts(0.5 * behind * back * (distance**2 - behind**2 > 0.01**2)) @ grasp
        return glide(now, in_line, False, 0.015 + 0.3 * distance, reach, grasp[:3, 3])
    misaligned = max(turn - 0.2, 0) * 0.05 + (0 if wide_open else 0.03)
    return funnel(now, grasp, 0.16, closed=False, misaligned=misaligned, reach=reach, back=back)


def funnel(
    now: Situation,
    goal: Pose,
    clearance: float,
    closed: bool,
    misaligned: float = 0.0,
    reach: Reach = FROM_ABOVE,
    back: Floats = UP,
) -> Next:
    """The hand stays `clearance` back from its goal, along the unit vector `back`, until it is in line with it."""
    here, there = now.hand[:3, 3], goal[:3, 3]
    behind = float((here - there) @ back)
    across = there + behind * back - here
    apart = float(np.linalg.norm(across))
    safe = min(clearance, 7 * max(apart + misaligned - 0.012, 0))
    freedom = float(np.clip(1 - (safe - behind - 0.02) / 0.06, 0, 1))
    climb = 0 if closed else min(0.5 * max(apart - 0.05, 0), 0.08)
    aim = here + freedom * across + (safe + climb - behind) * back
    step = min(HAND_STEP_M, 0.015 + 0.3 * math.dist(here, there) + max(safe + climb - behind, 0))
    return glide(now, poses.from_parts(aim, goal[:3, :3]), closed, step, reach, there, max(freedom, 0.1))


def glide(
    now: Situation,
    goal: Pose,
    closed: bool,
    step_m: float = HAND_STEP_M,
    reach: Reach = FROM_ABOVE,
    stand_for: Floats | None = None,
    turning: float = 1.0,
) -> Next:
    """Straight towards a goal, while the body walks to where it can reach `stand_for`, or else that goal."""
    here, aim, stance = now.hand[:3, 3], goal[:3, 3].copy(), level(now.body)
    wanted = ((aim if stand_for is None else stand_for) - poses.transform(now.body, _SHOULDER)) @ stance[:3, :2]
    stride = wanted - np.clip(wanted, (reach.nearest, -reach.sideways), (reach.farthest, reach.sideways))
    body, length = now.body, float(np.linalg.norm(stride))
    if length > 0.02:
        body = poses.from_parts(stance[:3, :2] @ stride * min(1, BODY_STEP_M / length)) @ body
    shoulder = poses.transform(body, _SHOULDER)[:2]
    aim[:2] = shoulder + (aim[:2] - shoulder) * min(1, (reach.farthest + 0.07) / math.dist(aim[:2], shoulder))
    if abs(goal[2, 0]) < 0.8:  # A hand that points ahead stays in the arm's plane, where a straight wrist is harmless.
        goal = poses.from_euler((0, 0, 0), yaw=math.atan2(*(here[:2] - shoulder)[::-1]) - poses.heading(goal)) @ goal
    turned = poses.step_towards(now.hand, poses.from_parts(here, goal[:3, :3]), 1.0, HAND_STEP_RAD * turning)
    position = here + (aim - here) * min(1, step_m / max(math.dist(here, aim), 1e-9))
    return _step(now, body, poses.from_parts(position, turned[:3, :3]), closed)


def walk(now: Situation, stance: Pose, body_from_hand: Pose, obstacle: "Obstacle | None" = None) -> Next:
    """To a level stance, carrying the hand along. It is done once near, as a learner cannot place it exactly."""
    here = level(now.body)
    there = np.r_[stance[:2, 3], here[2, 3]]
    ahead, aside = np.abs((there - here[:3, 3]) @ stance[:3, :2])
    way = (there if obstacle is None else obstacle.around(here[:3, 3], there)) - here[:3, 3]
    turned = poses.step_towards(here, poses.from_parts(here[:3, 3], stance[:3, :3]), 1.0, BODY_STEP_RAD)
    body = poses.from_parts(
        here[:3, 3] + way * min(1, BODY_STEP_M / max(float(np.linalg.norm(way)), 1e-9)), turned[:3, :3]
    )
    return carry_hand(
        now, body, body_from_hand, bool(ahead < 0.07 and aside < 0.25 and poses.angle(here, stance) < 0.25)
    )


def carry_hand(now: Situation, body: Pose, body_from_hand: Pose, done: bool) -> Next:
    """Move the body, and ease the hand towards its place on it."""
    held = poses.step_towards(poses.invert(now.body) @ now.hand, body_from_hand, 0.01, 0.05)
    return _step(now, body, body @ held, closed=False, done=done)


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A circle on the ground plan. `habit` is the side to pass on when it lies straight ahead: 1 for the left."""

    centre: Floats
    radius: float
    habit: int

    def around(self, here: Floats, goal: Floats) -> Floats:
        """A point to head for instead of `goal`, as far away: along the tangent, where the circle is in the way."""
        way, offset = (goal - here)[:2], (self.centre - here)[:2]
        length, distance = max(float(np.linalg.norm(way)), 1e-9), float(np.linalg.norm(offset))
        ahead, left = float(offset @ way) / length, float(way[0] * offset[1] - way[1] * offset[0]) / length
        if ahead <= 0 or math.hypot(max(ahead - length, 0), left) >= self.radius:
            return goal
        side = self.habit if abs(left) < 0.1 * self.radius else -math.copysign(1, left)
        swerve = math.asin(min(1, self.radius / distance)) + 2 * max(1 - distance / self.radius, 0)
        bearing = math.atan2(offset[1], offset[0]) + side * swerve
        return np.array([here[0] + length * math.cos(bearing), here[1] + length * math.sin(bearing), goal[2]])


def _step(now: Situation, body: Pose, hand: Pose, closed: bool, done: bool = False) -> Next:
    opening = (
        now.gripper_open if now.holding else float(np.clip(now.gripper_open + GRIPPER_STEP * (1 - 2 * closed), 0, 1))
    )
    action = Action(body, hand, closed, walk=body is not now.body, done=done)
    return action, replace(now, body=body, hand=hand, gripper_open=opening)
