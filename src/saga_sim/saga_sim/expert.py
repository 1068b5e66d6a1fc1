"""The scripted demonstrator of picking and placing. It reads the simulator's truth, and never drives an evaluation.

It keeps no state, so it can label any situation that a learner gets into. It grasps from above, across the object's
length, with the object 2 cm clear of the fixed jaw; the finger then sweeps it onto that jaw.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import Action, Chunk
from saga_core.poses import Pose
from saga_sim.model import JAW_PAD_M, JAW_TIP_M
from saga_sim.shapes import solid_vertices
from saga_sim.trials import Trial
from saga_spot import kinematics

HORIZON = 8
HAND_STEP_M, HAND_STEP_RAD, BODY_STEP_M = 0.06, 0.26, 0.045
GRIPPER_STEP = 0.45
JAW_CLEARANCE_M = 0.02
FINGER_SWEEP_M = 0.125
RELEASE_HEIGHT_M = 0.14
_SHOULDER = np.array(kinematics.ARM[0].offset)
_COMFORT = np.array([0.3, -0.2]), np.array([0.5, 0.2])
"""Where goals should lie from the shoulder, forwards and leftwards. The body walks to bring them there."""


@dataclass(frozen=True, eq=False)
class _Situation:
    body: Pose
    hand: Pose
    gripper_open: float
    holding: bool
    delivered: bool


def plan(trial: Trial, goal_id: str = "") -> Chunk:
    """The next actions from the world as it is now."""
    world, target, state = trial.world, trial.entities["grasp"], trial.world.state()
    hand = state.fixed_from_hand
    release = world.pose_of(trial.entities["place"])[:3, 3] + (0, 0, RELEASE_HEIGHT_M + JAW_TIP_M)
    holding = {"arm_wr1", "finger"} <= world.touching(target)
    falling = math.dist(world.pose_of(target)[:2, 3], release[:2]) < 0.08
    now = _Situation(state.fixed_from_body, hand, state.gripper_open, holding, falling or trial.is_inside(target))
    grasp = _grasp_pose(trial, now)
    actions = []
    for _ in range(HORIZON):
        action, now = _carry(now, release) if now.holding else _finish(now) if now.delivered else _pick(now, grasp)
        actions.append(action)
    return Chunk.from_actions(goal_id, state.stamp, actions)


def _downwards(position: Floats, yaw: float) -> Pose:
    """A hand that points down, whose finger opens towards `yaw`."""
    return poses.from_euler(position, pitch=np.pi / 2, yaw=yaw)


def _yaw(hand: Pose) -> float:
    return math.atan2(-hand[0, 1], hand[1, 1])


def _grasp_pose(trial: Trial, now: _Situation) -> Pose:
    name = trial.entities["grasp"]
    vertices = poses.transform(trial.world.pose_of(name), solid_vertices(trial.world.layout.prop(name).parts))
    yaw = _grasp_yaw(trial, now, vertices[:, :2])
    fixed_from_aim = poses.from_euler((0, 0, 0), yaw=yaw)
    seen = vertices @ fixed_from_aim[:3, :3]
    low, high = seen.min(axis=0), seen.max(axis=0)
    tips = max(low[2] + 0.01, high[2] - 0.06)
    aim = np.array([low[0] - JAW_CLEARANCE_M + JAW_PAD_M, (low[1] + high[1]) / 2, tips + JAW_TIP_M])
    return _downwards(poses.transform(fixed_from_aim, aim), yaw)


def _grasp_yaw(trial: Trial, now: _Situation, outline: Floats) -> float:
    """Across a long object, with the least turn of the wrist, and with the open finger clear of the basket's rim."""
    heading, basket = poses.heading(now.body), trial.entities["place"]
    turn = math.remainder(_yaw(now.hand) - heading, math.tau)
    turns = turn + np.radians(np.arange(-270, 271, 2))
    turns = turns[np.abs(turns) < 2.3]
    directions = np.stack([np.cos(heading + turns), np.sin(heading + turns)], axis=1)
    widths = np.ptp(outline @ directions.T, axis=0)
    fingers = (outline.min(axis=0) + outline.max(axis=0)) / 2 + FINGER_SWEEP_M * directions
    room = np.linalg.norm(fingers - trial.world.pose_of(basket)[:2, 3], axis=1)
    cost = 0.4 * np.abs(turns - turn) + 40 * np.maximum(trial.world.layout.prop(basket).size[0] / 2 - room, 0)
    if widths.max() > 1.45 * widths.min():
        cost += 4 * widths / widths.min()
    return heading + float(turns[cost.argmin()])


def _pick(now: _Situation, grasp: Pose) -> tuple[Action, _Situation]:
    distance, turn = poses.distance(now.hand, grasp), poses.angle(now.hand, grasp)
    closing = 0.1 < now.gripper_open < 0.9 and distance < 0.04
    if closing or (now.gripper_open >= 0.9 and distance < 0.014 and turn < 0.2):
        hand = poses.step_towards(now.hand, grasp, 0.014, 0.1)
        return Action(now.body, hand, gripper_closed=True), replace(now, hand=hand, gripper_open=0.5, holding=closing)
    misaligned = max(turn - 0.1, 0) * 0.05 + (0.03 if now.gripper_open < 0.9 else 0)
    return _move(now, grasp, 0.16, misaligned, gripper_closed=False)


def _carry(now: _Situation, release: Floats) -> tuple[Action, _Situation]:
    if math.dist(now.hand[:3, 3], release) < 0.025:
        return _finish(replace(now, holding=False, delivered=True))
    return _move(now, _downwards(release, _yaw(now.hand)), 0.07, 0, gripper_closed=True)


def _finish(now: _Situation) -> tuple[Action, _Situation]:
    action = Action(now.body, now.hand, gripper_closed=False, done=now.gripper_open >= 0.9)
    return action, replace(now, gripper_open=min(now.gripper_open + GRIPPER_STEP, 1))


def _move(
    now: _Situation, goal: Pose, clearance: float, misaligned: float, gripper_closed: bool
) -> tuple[Action, _Situation]:
    """One step down a funnel: the hand stays `clearance` above its goal until it is right over it."""
    from_shoulder = (poses.transform(poses.invert(now.body), goal[:3, 3]) - _SHOULDER)[:2]
    stride = from_shoulder - np.clip(from_shoulder, *_COMFORT)
    length = float(np.linalg.norm(stride))
    walk = length > 0.02
    body = now.body @ poses.from_parts((*(stride * min(1, BODY_STEP_M / length)), 0)) if walk else now.body

    here, there = now.hand[:3, 3], goal[:3, 3]
    apart = math.dist(here[:2], there[:2])
    safe_z = there[2] + min(clearance, 7 * max(apart + misaligned - 0.012, 0))
    sideways = float(np.clip(1 - (safe_z - here[2] - 0.02) / 0.06, 0, 1))
    climb = 0 if gripper_closed else min(0.5 * max(apart - 0.05, 0), 0.08)
    aim = np.r_[here[:2] + sideways * (there[:2] - here[:2]), safe_z + climb]
    shoulder = poses.transform(body, _SHOULDER)[:2]
    aim[:2] = shoulder + (aim[:2] - shoulder) * min(1, 0.57 / math.dist(aim[:2], shoulder))
    remaining = max(math.dist(here, aim), 1e-9)
    step = min(remaining, HAND_STEP_M, 0.015 + 0.3 * math.dist(here, there) + max(aim[2] - here[2], 0))
    hand = poses.step_towards(now.hand, poses.from_parts(here, goal[:3, :3]), 1.0, HAND_STEP_RAD * max(sideways, 0.1))
    hand = poses.from_parts(here + (aim - here) * step / remaining, hand[:3, :3])
    opening = now.gripper_open if gripper_closed else min(now.gripper_open + GRIPPER_STEP, 1)
    after = replace(now, body=body, hand=hand, gripper_open=opening)
    return Action(body, hand, gripper_closed, walk), after
