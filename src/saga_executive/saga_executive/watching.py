"""Notices, from depth and the robot's state alone, that a grasp cannot succeed on the scene as it was grounded."""

from itertools import product

import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame, in_range
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState, Snapshot
from saga_executive import look

POINTS = 96
SLIP_M = 0.05
"""How far the target may seem to be from where it was, as odometry slips. The policy copes with that."""
BEYOND_M, BEYOND_SHARE = 0.008, 0.006
"""A camera sees through a point when its depth is this much further, plus this share of the distance."""
MIN_SIGHTINGS = 16
GONE_SHARE = 0.75
GONE_SNAPSHOTS = 2
WITHIN_REACH_M = 0.15
"""From here on, it is the gripper that moves the target."""
HELD_SNAPSHOTS = 3
EMPTY_GRASPS = 2
"""The policy tries again by itself, so this many are left to it."""
STALLED_M, STALLED_SEC = 0.03, 4.0

_SHIFTS = np.array([(x, y, 0) for x, y in product(np.linspace(-1, 1, 7), repeat=2) if x * x + y * y <= 1.2]) * SLIP_M


class GraspWatch:
    """`target` is the (N, 3) points of the thing to grasp, in the fixed frame."""

    def __init__(self, target: Floats, name: str) -> None:
        self._name, self._target = name, target
        upper = (
            target[target[:, 2] >= np.median(target[:, 2])] if len(target) else target
        )  # Its foot is like the table.
        probes = upper[np.linspace(0, len(upper) - 1, min(POINTS, len(upper))).astype(int)]
        self._probes = (probes + _SHIFTS[:, None]).astype(np.float32)
        self._gone = self._held = self._empty = 0
        self._opening = 0.0
        self._opened = self._taken = False
        self._last_moved: RobotState | None = None

    def problem(self, snapshot: Snapshot, holding: bool = False) -> SagaError | None:
        """Call it with each snapshot, at about 5 Hz. `holding` is the robot's own word that it holds something."""
        if (state := snapshot.state) is None:
            return None
        self._follow_gripper(state, holding)
        if self._empty > EMPTY_GRASPS:
            return SagaError(f'the gripper closed on nothing {self._empty} times, missing "{self._name}"', Code.NO_PLAN)
        if self._taken or self._held or not len(self._target):
            return None
        if self._has_stalled(state):
            return SagaError(f'the hand stalled on its way to "{self._name}"', Code.NO_PLAN)
        near = np.linalg.norm(self._target - state.fixed_from_hand[:3, 3], axis=1).min() < WITHIN_REACH_M
        self._gone = self._gone + 1 if not near and self._is_gone(snapshot) else 0
        if self._gone >= GONE_SNAPSHOTS:
            return SagaError(f'"{self._name}" is no longer where it was seen', Code.NOT_FOUND)
        return None

    def left_behind(self) -> SagaError | None:
        """For when the policy says that it has delivered the thing. None unless the gripper was seen to miss it."""
        if self._empty and not self._taken:
            return SagaError(f'the gripper never held "{self._name}"', Code.NO_PLAN)
        return None

    def _has_stalled(self, state: RobotState) -> bool:
        last = self._last_moved
        if last is None or poses.distance(last.fixed_from_hand, state.fixed_from_hand) > STALLED_M:
            last = self._last_moved = state
        return state.stamp - last.stamp > STALLED_SEC

    def _follow_gripper(self, state: RobotState, holding: bool) -> None:
        at_rest, self._opening = abs(state.gripper_open - self._opening) < 0.03, state.gripper_open
        self._held = self._held + 1 if holding or (at_rest and look.is_holding(state)) else 0
        self._taken |= self._held >= HELD_SNAPSHOTS
        if state.gripper_open >= look.WIDE_OPEN:
            self._opened = True
        elif self._opened and state.gripper_open <= look.SHUT and not holding:
            self._opened, self._empty = False, self._empty + 1

    def _is_gone(self, snapshot: Snapshot) -> bool:
        """Whether the cameras see through the target, however odometry may have slipped."""
        seen, through = np.sum([_sightings(frame, self._probes) for frame in snapshot.frames], axis=(0, 3))
        judged = seen >= MIN_SIGHTINGS
        return bool(judged.mean() > 0.9 and (through[judged] >= GONE_SHARE * seen[judged]).all())


def _sightings(frame: Frame, points: Floats) -> tuple[Array, Array]:
    """For (..., 3) points: those that nothing hides from a camera, and those that it sees through."""
    local = poses.transform(poses.invert(frame.fixed_from_camera), points)
    z = local[..., 2] = np.maximum(local[..., 2], 1e-3)
    u, v = np.moveaxis(np.rint(frame.intrinsics.project(local)).astype(int), -1, 0)
    height, width = frame.depth_mm.shape
    depth_mm = frame.depth_mm[v.clip(0, height - 1), u.clip(0, width - 1)]
    beyond = (depth_mm * 0.001 - z) / (BEYOND_M + BEYOND_SHARE * z)
    seen = (u >= 0) & (u < width) & (v >= 0) & (v < height) & (z > 0.1) & in_range(depth_mm) & (beyond > -1)
    return seen, seen & (beyond > 1)
