"""Where the body may step to bring a place within the arm's reach. It keeps its heading and never backs up blind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.cameras import Frame
from saga_core.robot import RobotState
from saga_spot import kinematics

REACH_M = (0.28, 0.68)
"""How far from the shoulder, horizontally, an upright hand can work."""
COMFORT_M = (0.36, 0.52)
NOSE_M, FLANK_M = 0.48, 0.3
"""The room that the body needs from its centre."""
UNSEEN_M = 0.1
"""A surface that runs out of the image is taken to come this much nearer."""
_STEP_M, _AHEAD, _ASIDE = 0.025, 24, 16
_SHOULDER = np.array(kinematics.ARM[0].offset)


@dataclass(frozen=True, eq=False)
class Stances:
    """`steps` is (N, 3) moves of the body in the fixed frame that are clear all the way; the first is no move."""

    state: RobotState
    steps: Floats

    @classmethod
    def around(cls, state: RobotState, frames: Sequence[Frame], looking: Frame) -> "Stances":
        body = state.fixed_from_body
        fixed_from_level = poses.from_euler(body[:3, 3], yaw=poses.heading(body))
        level_from_fixed = poses.invert(fixed_from_level)
        clouds = [poses.transform(level_from_fixed, _sample(frame, 0)) for frame in frames]
        clouds.append(poses.transform(level_from_fixed, _sample(looking, 0.97)) - (UNSEEN_M, 0, 0))
        x, y, z = np.concatenate(clouds).T
        in_the_way = (z > 0.15 - kinematics.STANDING_HEIGHT_M) & (z < 0.4) & (x > NOSE_M)

        # For each sideways step, the room ahead; then the least room over all the smaller steps on the way to it.
        aside = np.arange(-_ASIDE, _ASIDE + 1) * _STEP_M
        passing = np.abs(y[in_the_way] - aside[:, None]) < FLANK_M
        room = np.where(passing, x[in_the_way] - NOSE_M, np.inf).min(axis=1, initial=np.inf)
        beside = (z > 0.15 - kinematics.STANDING_HEIGHT_M) & (z < 0.1) & (x <= NOSE_M) & (np.abs(y) > FLANK_M)
        room[(np.abs(y[beside] - aside[:, None]) < FLANK_M).any(axis=1)] = -1
        room = np.r_[np.minimum.accumulate(room[_ASIDE::-1])[:0:-1], np.minimum.accumulate(room[_ASIDE:])]
        ahead, lateral = np.nonzero(np.arange(_AHEAD + 1)[:, None] * _STEP_M <= room)
        steps = np.r_[np.zeros((1, 3)), np.c_[ahead * _STEP_M, aside[lateral], np.zeros(len(ahead))]]
        return cls(state, steps @ fixed_from_level[:3, :3].T)

    @property
    def shoulder(self) -> Floats:
        return poses.transform(self.state.fixed_from_body, _SHOULDER)

    def strain(self, places: Floats) -> Floats:
        """(N,) metres by which (N, 2 or 3) places lie beyond a comfortable reach from the best stance."""
        shoulders = self.shoulder[:2] + self.steps[:, :2]
        apart = KDTree(shoulders).query(places[:, :2])[0]
        return np.asarray(np.maximum(apart - COMFORT_M[1], 0))

    def step_for(self, place: Floats, start: Floats) -> Floats | None:
        """The step that brings a place into reach with the least walking from step `start`; None if none does."""
        apart = np.linalg.norm(place[:2] - self.shoulder[:2] - self.steps[:, :2], axis=1)
        cost = np.linalg.norm(self.steps - start, axis=1) + 4 * np.abs(apart - apart.clip(*COMFORT_M))
        best = cost.argmin()
        return self.steps[best] if REACH_M[0] <= apart[best] <= REACH_M[1] else None


def _sample(frame: Frame, from_share: float) -> Floats:
    """A few thousand points from the rows below a share of the image's height."""
    height = len(frame.depth_mm)
    stride, top = max(height // 60, 1), int(from_share * height)
    v, u = np.nonzero(frame.valid()[top::stride, ::stride])
    return frame.points_at(u * stride, v * stride + top)
