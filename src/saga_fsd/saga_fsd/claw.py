"""Spot's claw: a fixed jaw, and a hooked finger that swings down onto it.

Shapes are points in the hand's frame, whose x axis leads out through the tips and whose z axis is the side that the
finger opens to. Plans hold the hand upright, pointing down: their yaw is the direction in which the finger opens.
"""

import math

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose
from saga_spot import kinematics

TIP_M = 0.032
"""How far the tips reach beyond the hand's origin."""
PAD_M = 0.03
"""How far the fixed jaw's pad lies from the hand's axis."""
HALF_WIDTH_M = 0.028
MAX_WIDTH_M = 0.085
"""The finger meets anything wider from above, and not from the side."""
DEPTH_M = 0.058
"""How much of a thing fits between the tips and the open finger."""

_STEP_M = 0.007
_HINGE = poses.invert(kinematics.WRIST_FROM_HAND) @ poses.from_parts(kinematics.FINGER.offset)
_FINGER_OUTLINE = np.array([(0, 0.017), (0.062, 0.023), (0.108, -0.038), (0.1, -0.043), (0.058, 0.013)])


def _span(low: float, high: float) -> Floats:
    return np.linspace(low, high, math.ceil((high - low) / _STEP_M) + 1)


def _block(x: tuple[float, float], y: float, z: tuple[float, float]) -> Floats:
    return np.stack(np.meshgrid(_span(*x), _span(-y, y), _span(*z)), axis=-1).reshape(-1, 3)


_FIXED = np.concatenate(
    [_block((-0.078, TIP_M), HALF_WIDTH_M, (-PAD_M - 0.012, -PAD_M)), _block((-0.166, -0.066), 0.04, (-0.04, 0.04))]
)
_FINGER = np.array(
    [
        (x, y, z)
        for x, z in np.linspace(_FINGER_OUTLINE[:-1], _FINGER_OUTLINE[1:], 11).reshape(-1, 2)
        for y in _span(-0.025, 0.025)
    ]
)


def shape(*openings: float) -> Floats:
    """(N, 3) points of the palm, the jaw, and the finger at each opening from 0 to 1."""
    hinges = (_HINGE @ poses.from_euler((0, 0, 0), pitch=kinematics.finger_angle(opening)) for opening in openings)
    return np.concatenate([_FIXED, *(poses.transform(hinge, _FINGER) for hinge in hinges)])


def opening_for(width_m: float) -> float:
    """How far the gripper is open when its tips are this far apart."""
    along, across = _FINGER_OUTLINE[3]
    angle = math.asin(min((width_m - PAD_M - _HINGE[2, 3]) / math.hypot(along, across), 1)) - math.atan2(across, along)
    return kinematics.gripper_opening(-angle)


def upright(position: Floats, yaw: float) -> Pose:
    return poses.from_euler(position, pitch=math.pi / 2, yaw=yaw)


def hanging(points: Floats) -> Floats:
    """Points in the hand's frame as offsets from an upright hand with a yaw of 0."""
    return poses.transform(upright(np.zeros(3), 0), points)
