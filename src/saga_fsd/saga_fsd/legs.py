"""Legs of a motion, and their timing. Each leg starts and ends at rest, so no corner between legs is cut."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import STEP_SEC, Action
from saga_core.gate import Limits
from saga_core.poses import Pose

PACE = 0.75
"""The share of the gate's default speeds that a leg reaches, which leaves room to catch up."""
RAMP_SEC = 0.4
GRIP_SEC = 0.8


@dataclass(frozen=True, eq=False)
class Leg:
    """The hand passes through (N, 4, 4) poses while the body moves evenly from one step (3,) to another."""

    name: str
    hands: Floats
    steps: tuple[Floats, Floats]
    gripper_closed: bool
    pace: float = PACE

    def actions(self, fixed_from_body: Pose) -> list[Action]:
        """One every `STEP_SEC`, the last at the leg's end. A leg of one pose waits there for the gripper."""
        first, last = self.steps
        if len(self.hands) == 1:
            wait = Action(poses.from_parts(last) @ fixed_from_body, self.hands[0], self.gripper_closed)
            return [wait] * round(GRIP_SEC / STEP_SEC)
        limits, shares = Limits(), np.linspace(0, 1, len(self.hands))
        rotations, positions = Rotation.from_matrix(self.hands[:, :3, :3]), self.hands[:, :3, 3]
        seconds = np.maximum(
            np.linalg.norm(np.diff(positions, axis=0), axis=1) / limits.hand_speed_mps,
            (rotations[:-1].inv() * rotations[1:]).magnitude() / limits.hand_turn_rps,
        ).clip(max(math.dist(first, last) * shares[1] / limits.body_speed_mps, 1e-6))
        cruising = np.r_[0, seconds.cumsum()] / self.pace
        speeds = np.arange(math.ceil((cruising[-1] + RAMP_SEC) / STEP_SEC)) + 0.5
        speeds = np.minimum(np.minimum(speeds, speeds[::-1]) * STEP_SEC / RAMP_SEC, 1)
        at = np.interp(speeds.cumsum() / speeds.sum() * cruising[-1], cruising, shares)
        hands = zip(
            make_interp_spline(shares, positions, k=1)(at), Slerp(shares, rotations)(at).as_matrix(), strict=True
        )
        walk = math.dist(first, last) > 0
        return [
            Action(
                poses.from_parts(first + share * (last - first)) @ fixed_from_body,
                poses.from_parts(*hand),
                self.gripper_closed,
                walk,
            )
            for share, hand in zip(at, hands, strict=True)
        ]
