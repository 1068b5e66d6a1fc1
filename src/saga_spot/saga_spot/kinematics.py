"""Spot's arm and cameras. Joint offsets and limits are those of bdaiinstitute/spot_description (MIT).

Camera poses are one real robot's calibration, as published in RussTedrake/manipulation (BSD).
"""

import math
from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.cameras import Intrinsics
from saga_core.poses import Pose
from saga_core.robot import RobotState


@dataclass(frozen=True)
class Joint:
    """A hinge, `offset` metres from its parent, about axis 0, 1 or 2 (x, y or z), with limits in radians."""

    name: str
    offset: tuple[float, float, float]
    axis: int
    limits: tuple[float, float]
    effort_nm: float


ARM = (
    Joint("arm_sh0", (0.292, 0, 0.188), 2, (-2.618, 3.1416), 90.9),
    Joint("arm_sh1", (0, 0, 0), 1, (-3.1416, 0.5236), 181.8),
    Joint("arm_el0", (0.3385, 0, 0), 1, (0, 3.1416), 90.9),
    Joint("arm_el1", (0.4033, 0, 0.075), 0, (-2.7925, 2.7925), 30.3),
    Joint("arm_wr0", (0, 0, 0), 1, (-1.8326, 1.8326), 30.3),
    Joint("arm_wr1", (0, 0, 0), 0, (-2.8798, 2.8798), 30.3),
)
FINGER = Joint("arm_f1x", (0.11745, 0, 0.01482), 1, (-1.5708, 0), 15.32)
FINGER_SPEED_RPS = 4.0
"""What we ask of the gripper. At Spot's default of 10, the finger can fling what it lets go of."""
STOWED = np.array([0, -3.1147, 3.1305, 1.5696, 0.0023, -1.5694])
WRIST_FROM_HAND = poses.from_parts((0.19557, 0, 0))
STANDING_HEIGHT_M = 0.52

LOOK_POSE = poses.from_euler((0.57, 0, 0.64), pitch=math.radians(64))
"""body_from_hand from which the open hand's camera sees table tops up to 0.75 m high."""
FAR_LOOK_POSE = poses.from_euler((0.57, 0, 0.64), pitch=math.radians(35))
"""body_from_hand from which it sees the room, from 1.6 m ahead to the horizon."""

_LOW, _HIGH = np.array([joint.limits for joint in ARM]).T
_STRAIGHT_WRIST_RAD = 0.3
_UPPER_ARM_M = ARM[2].offset[0]
_FOREARM_M = math.hypot(*ARM[3].offset)
_FOREARM_RAD = math.atan2(ARM[3].offset[2], ARM[3].offset[0])


@dataclass(frozen=True, eq=False)
class Camera:
    """A colour camera of 640x480 pixels, fixed to the "body" or the "wrist"."""

    parent: str
    parent_from_camera: Pose
    intrinsics: Intrinsics


IMAGE_SIZE = (640, 480)
CAMERAS = {
    "hand": Camera(
        "wrist",
        poses.from_xyzw((0.13806, 0.0202, 0.0245), (-0.4592, 0.4592, -0.5377, 0.5377)),
        Intrinsics(552.03, 552.03, 320, 240),
    ),
    "frontleft": Camera(
        "body",
        poses.from_xyzw((0.3847, 0.0352, -0.0465), (0.1389, 0.8117, -0.2210, 0.5225)),
        Intrinsics(329.44, 328.49, 317.08, 242.35),
    ),
    "frontright": Camera(
        "body",
        poses.from_xyzw((0.3877, -0.0363, -0.0463), (-0.1454, 0.8095, 0.2280, 0.5212)),
        Intrinsics(327.80, 326.88, 316.29, 239.02),
    ),
}


def finger_angle(gripper_open: float) -> float:
    return gripper_open * FINGER.limits[0]


def gripper_opening(finger_rad: float) -> float:
    return min(1.0, max(0.0, finger_rad / FINGER.limits[0]))


def link_poses(joints: Floats) -> list[Pose]:
    """body_from_link after each of the six arm joints; the last is the wrist."""
    links: list[Pose] = [np.eye(4)]
    for joint, radians in zip(ARM, joints, strict=True):
        links.append(links[-1] @ poses.from_euler(joint.offset, *(radians * (axis == joint.axis) for axis in range(3))))
    return links[1:]


def forward(joints: Floats) -> Pose:
    """body_from_hand for six joint angles."""
    return link_poses(joints)[-1] @ WRIST_FROM_HAND


def inverse(body_from_hand: Pose, near: Floats = STOWED) -> Floats:
    """The elbow-up joint angles for a hand pose that are nearest to `near`, in closed form.

    Where the pose is out of reach or past a joint limit, the arm stops short of it; `forward` tells by how much.
    """
    x, y, z = body_from_hand[:3, 3] - body_from_hand[:3, 0] * WRIST_FROM_HAND[0, 3] - ARM[0].offset
    radius = math.hypot(x, y)
    sh0 = math.atan2(y, x) if radius > 0.01 else float(near[0])
    cosine = (radius**2 + z**2 - _UPPER_ARM_M**2 - _FOREARM_M**2) / (2 * _UPPER_ARM_M * _FOREARM_M)
    bend = math.acos(min(1.0, max(-1.0, cosine)))
    sh1 = -math.atan2(z, radius) - math.atan2(_FOREARM_M * math.sin(bend), _UPPER_ARM_M + _FOREARM_M * math.cos(bend))
    el0 = bend + _FOREARM_RAD

    # What is left is a turn about x, y and x again, which has two solutions, or any number when the wrist is straight.
    wrist = poses.from_euler((0, 0, 0), pitch=sh1 + el0, yaw=sh0)[:3, :3].T @ body_from_hand[:3, :3]
    wr0 = math.acos(min(1.0, max(-1.0, wrist[0, 0])))
    if wr0 < 0.02:
        el1 = float(near[3])
        candidates = [(el1, wr0, math.atan2(wrist[2, 1], wrist[1, 1]) - el1)]
    else:
        el1, wr1 = math.atan2(wrist[1, 0], -wrist[2, 0]), math.atan2(wrist[0, 1], wrist[0, 2])
        candidates = [(el1, wr0, wr1), (el1 + math.pi, -wr0, wr1 + math.pi)]
    solutions = np.array([[sh0, sh1, el0, *(math.remainder(a, math.tau) for a in turn)] for turn in candidates])
    clipped = np.clip(solutions, _LOW, _HIGH)
    cost = np.abs(clipped - near).sum(axis=1) + 100 * np.abs(clipped - solutions).sum(axis=1)
    if wr0 < _STRAIGHT_WRIST_RAD:  # Bend on through straight, instead of rolling the forearm into its limit.
        cost += 10 * np.abs(clipped[:, 3])
    return np.asarray(clipped[cost.argmin()])


def arm_capsules(state: RobotState) -> Floats:
    """(K, 7) capsules around the arm and gripper: both ends in the fixed frame, then the radius, in metres."""
    body, hand = state.fixed_from_body, state.fixed_from_hand
    links = link_poses(inverse(poses.invert(body) @ hand))
    shoulder, elbow = (poses.transform(body, links[index][:3, 3]) for index in (0, 2))
    fixed_from_wrist = hand @ poses.invert(WRIST_FROM_HAND)
    finger = fixed_from_wrist @ poses.from_euler(FINGER.offset, pitch=finger_angle(state.gripper_open))
    wrist, palm, jaw, jaw_tip = poses.transform(
        fixed_from_wrist, np.array([[0, 0, 0], [0.08, 0, 0], [0.12, 0, -0.04], [0.22, 0, -0.035]])
    )
    knuckle, finger_tip = poses.transform(finger, np.array([[0.02, 0, 0.02], [0.1, 0, -0.01]]))
    parts = [(shoulder, elbow, 0.08), (elbow, wrist, 0.1), (wrist, palm, 0.07), (jaw, jaw_tip, 0.04)]
    return np.array([[*start, *end, radius] for start, end, radius in [*parts, (knuckle, finger_tip, 0.045)]])
