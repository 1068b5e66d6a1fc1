"""The safety gate: the one place that decides whether a motion may reach the robot."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import ACTION_SIZE, Action, Chunk
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState

MAX_CHUNK_ACTIONS = 1000


class UnsafeMotion(SagaError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"motion refused: {reason}", Code.UNSAFE_MOTION)


@dataclass(frozen=True)
class Limits:
    """Slow by default. The reach is that of Spot's arm."""

    hand_speed_mps: float = 0.4
    hand_turn_rps: float = 1.6
    body_speed_mps: float = 0.3
    body_turn_rps: float = 0.6
    chunk_age_sec: float = 1.0
    state_age_sec: float = 0.5
    jump_m: float = 0.5
    hand_tracking_m: float = 0.15
    body_tracking_m: float = 0.3
    body_tilt_rad: float = 0.4
    body_height_m: tuple[float, float] = (0.3, 0.85)
    floor_clearance_m: float = 0.02
    avoid_clearance_m: float = 0.08
    body_radius_m: float = 0.3
    geofence_m: float = 3.0
    shoulder_in_body: tuple[float, float, float] = (0.292, 0.0, 0.188)
    reach_m: float = 0.984


@dataclass(frozen=True, eq=False)
class Gate:
    """Limits, and the surroundings of one goal in the fixed frame.

    Attributes:
        origin: (3,) centre of the geofence: where the body stood when the goal began.
        avoid: (N, 3) points that the hand and the body keep clear of.
    """

    limits: Limits
    floor_z: float
    origin: Floats
    avoid: Floats = field(default_factory=lambda: np.empty((0, 3)))

    def check_chunk(self, chunk: Chunk, state: RobotState, now: float) -> None:
        """Refuse a chunk that is malformed, old, or not about where the robot is."""
        vectors = chunk.vectors
        if vectors.ndim != 2 or vectors.shape[1] != ACTION_SIZE or not 0 < len(vectors) <= MAX_CHUNK_ACTIONS:
            raise UnsafeMotion(f"a chunk holds 1 to {MAX_CHUNK_ACTIONS} actions of {ACTION_SIZE} numbers")
        if not (np.isfinite(vectors).all() and math.isfinite(chunk.stamp) and 0 < chunk.step_sec < math.inf):
            raise UnsafeMotion("the chunk holds a number that is not finite, or a step that is not positive")
        axes = vectors[:, :18].reshape(-1, 3, 3)
        if np.abs(axes[:, 1:]).max() > 10 or np.linalg.norm(np.cross(axes[:, 1], axes[:, 2]), axis=1).min() < 0.5:
            raise UnsafeMotion("the chunk holds an orientation that is no rotation")
        if abs(now - chunk.stamp) > self.limits.chunk_age_sec:
            raise UnsafeMotion(f"the chunk's observation is {now - chunk.stamp:.1f} s old; check load and clocks")
        measured = np.stack([state.fixed_from_body[:3, 3], state.fixed_from_hand[:3, 3]])
        with np.errstate(over="ignore"):
            jump = np.linalg.norm(np.diff(axes[:, 0].reshape(-1, 2, 3), axis=0, prepend=measured[None]), axis=2).max()
        if not jump <= self.limits.jump_m:
            raise UnsafeMotion(f"the chunk jumps {jump:.3g} m in one step")

    def check_tracking(self, setpoint: Action, state: RobotState, now: float) -> None:
        """Refuse to go on when the state is old, or the robot is not where it was told to be."""
        if not abs(now - state.stamp) <= self.limits.state_age_sec:
            raise SagaError(f"the robot's state is {now - state.stamp:.1f} s old", Code.NO_SENSOR_DATA)
        for part, wanted, measured, limit in (
            ("hand", setpoint.fixed_from_hand, state.fixed_from_hand, self.limits.hand_tracking_m),
            ("body", setpoint.fixed_from_body, state.fixed_from_body, self.limits.body_tracking_m),
        ):
            if not (error := poses.distance(wanted, measured)) <= limit:
                raise UnsafeMotion(f"the {part} is {error:.2f} m from its target; something may be in its way")

    def advance(self, start: Action, target: Action, seconds: float) -> Action:
        """The action that leads from `start` towards `target` within the speed limits, if the robot may go there."""
        limits = self.limits
        body = poses.step_towards(
            start.fixed_from_body,
            target.fixed_from_body,
            limits.body_speed_mps * seconds,
            limits.body_turn_rps * seconds,
        )
        hand = poses.step_towards(
            start.fixed_from_hand,
            target.fixed_from_hand,
            limits.hand_speed_mps * seconds,
            limits.hand_turn_rps * seconds,
        )
        action = replace(target, fixed_from_body=body, fixed_from_hand=hand)
        self._check_place(start, action)
        self._check_avoid(start, action)
        return action

    def _check_place(self, start: Action, action: Action) -> None:
        """A hand that is already too low may rise."""
        limits, body, hand = self.limits, action.fixed_from_body, action.fixed_from_hand[:3, 3]
        if not (np.isfinite(body).all() and np.isfinite(action.fixed_from_hand).all()):
            raise UnsafeMotion("the target holds a number that is not finite")
        if (reach := math.dist(hand, poses.transform(body, np.array(limits.shoulder_in_body)))) > limits.reach_m:
            raise UnsafeMotion(f"the hand's target is {reach:.2f} m from the shoulder, out of reach")
        if hand[2] < min(self.floor_z + limits.floor_clearance_m, start.fixed_from_hand[2, 3] - 1e-9):
            raise UnsafeMotion("the hand's target is at or below the floor")
        low, high = limits.body_height_m
        if not low <= body[2, 3] - self.floor_z <= high or body[2, 2] < math.cos(limits.body_tilt_rad):
            raise UnsafeMotion("the body's target is too low, too high or too steep")
        if max(math.dist(point[:2], self.origin[:2]) for point in (body[:3, 3], hand)) > limits.geofence_m:
            raise UnsafeMotion(f"the target is outside the geofence of {limits.geofence_m:g} m")

    def _check_avoid(self, start: Action, action: Action) -> None:
        """The body and the hand are each allowed to move away from what is already too near."""
        if not len(self.avoid):
            return
        here, there = start.fixed_from_hand[:3, 3], action.fixed_from_hand[:3, 3]
        for part, before, after in (
            ("hand", self._hand_gap(here, here), self._hand_gap(here, there)),
            ("body", self._body_gap(start.fixed_from_body), self._body_gap(action.fixed_from_body)),
        ):
            if not after >= min(self.limits.avoid_clearance_m, before - 1e-6):
                raise UnsafeMotion(f"the {part}'s target is too near something to avoid")

    def _hand_gap(self, here: Floats, there: Floats) -> float:
        """Metres from the nearest point to avoid to the straight way between two places."""
        way, offsets = there - here, self.avoid - here
        along = np.clip(offsets @ way / max(float(way @ way), 1e-18), 0, 1)
        return float(np.linalg.norm(offsets - along[:, None] * way, axis=1).min())

    def _body_gap(self, fixed_from_body: poses.Pose) -> float:
        """Metres from the nearest point to avoid, at any height, to the body's footprint."""
        radius = self.limits.body_radius_m
        in_body = poses.transform(poses.invert(fixed_from_body), self.avoid.astype(float, copy=False))
        return float(np.hypot(np.maximum(np.abs(in_body[:, 0]) - radius, 0), in_body[:, 1]).min()) - radius
