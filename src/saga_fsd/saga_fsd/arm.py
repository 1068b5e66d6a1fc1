"""What Spot's arm can do with an upright hand, and the check of a whole motion against its joints and the cloud."""

import math
from collections.abc import Sequence

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import Action
from saga_core.robot import RobotState
from saga_fsd.heights import Heights
from saga_fsd.sight import NoPlan
from saga_spot import kinematics

ARM_RADIUS_M = 0.05
MAX_YAW_RAD = 2.5
"""How far an upright hand may turn from the direction in which the arm points."""
MAX_JOINT_STEP_RAD = 0.6

_UPPER_M, _FORE_M = kinematics.ARM[2].offset[0], math.hypot(*kinematics.ARM[3].offset)
_FORE_RISE_RAD = (
    kinematics.ARM[4].limits[1] - math.pi / 2 + math.atan2(kinematics.ARM[3].offset[2], kinematics.ARM[3].offset[0])
)
"""With the forearm any steeper, the wrist cannot point the hand straight down."""


def ceiling(apart: Floats) -> Floats:
    """How far above the shoulder an upright hand can be, at horizontal distances from it."""
    elbow = (apart - _FORE_M * math.cos(_FORE_RISE_RAD)).clip(None, _UPPER_M)
    bent = np.sqrt(np.maximum(_UPPER_M**2 - elbow**2, 0)) + _FORE_M * math.sin(_FORE_RISE_RAD)
    stretched = np.sqrt(np.maximum((_UPPER_M + _FORE_M) ** 2 - apart**2, 0))
    return np.asarray(np.minimum(bent, stretched) - kinematics.WRIST_FROM_HAND[0, 3] - 0.01)


def check_arm(actions: Sequence[Action], state: RobotState, obstacles: Heights, loose: int) -> None:
    """Refuse a motion that the arm cannot follow smoothly, or that takes it into the cloud.

    The first `loose` actions cross free space and may fall a little short, as the look pose itself does.
    """
    joints = kinematics.inverse(poses.invert(state.fixed_from_body) @ state.fixed_from_hand)
    bones = []
    for index, action in enumerate(actions):
        wanted = poses.invert(action.fixed_from_body) @ action.fixed_from_hand
        before, joints = joints, kinematics.inverse(wanted, joints)
        links = kinematics.link_poses(joints)
        if poses.distance(links[-1] @ kinematics.WRIST_FROM_HAND, wanted) > (0.04 if index < loose else 0.005):
            raise NoPlan("the path leaves the arm's reach")
        if np.abs(joints - before).max() > MAX_JOINT_STEP_RAD:
            raise NoPlan("the path would swing the wrist round")
        bones.append([(action.fixed_from_body @ links[joint])[:3, 3] for joint in (2, 5)])
    elbows, wrists = np.array(bones).transpose(1, 0, 2)
    forearms = np.linspace(elbows, wrists, 12)
    if (forearms[..., 2] - ARM_RADIUS_M < obstacles.grown(ARM_RADIUS_M).at(forearms)).any():
        raise NoPlan("the forearm would hit something")
