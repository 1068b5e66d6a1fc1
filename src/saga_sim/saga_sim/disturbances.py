"""Things that go wrong between the policy and the world, for training on recovery and for measuring it."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.cameras import Frame
from saga_core.chunks import GRIPPER_CLOSED, Action, Chunk
from saga_core.robot import RobotState, Snapshot
from saga_sim.layouts import GAP_M, in_view
from saga_sim.world import World

Disturbance = Callable[[Chunk, RobotState], Chunk]


def worn_cameras(snapshot: Snapshot, rng: Generator) -> Snapshot:
    """As real robots' body cameras often are: grey, and with depth at only 15% of their pixels, in patches."""

    def worn(frame: Frame) -> Frame:
        patches = cv2.resize(
            rng.random((30, 40), np.float32), frame.depth_mm.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        share = min(1.0, 0.15 / max(float(frame.valid().mean()), 1e-6))
        depth_mm = frame.depth_mm * (patches < np.quantile(patches[::4, ::4], share))
        grey = (
            None if frame.color is None else cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
        )
        return replace(frame, depth_mm=depth_mm, color=grey)

    return replace(
        snapshot, frames=tuple(frame if frame.camera == "hand" else worn(frame) for frame in snapshot.frames)
    )


def shove(world: World, name: str, metres: float, rng: Generator) -> None:
    """Slide a prop along the table, by force, the way in which it is clearest of the others and stays in view."""
    layout, bearings = world.layout, rng.uniform(0, 2 * np.pi, 64)
    prop, table = layout.prop(name), layout.prop("table")
    ways = metres * np.c_[np.cos(bearings), np.sin(bearings), 0 * bearings]
    start, radius = prop.world_from_prop[:3, 3], max(prop.size[:2]) / 2
    paths = start + ways[:, None] * np.linspace(0.3, 1, 6)[:, None]
    others = [other for other in layout.props if other.mass_kg and other is not prop]
    gaps = [
        np.linalg.norm(paths - other.world_from_prop[:3, 3], axis=2).min(axis=1) - max(other.size[:2]) / 2
        for other in others
    ]
    depth = paths[:, -1, 0] - (table.world_from_prop[0, 3] - table.size[0] / 2)
    usable = in_view(paths[:, -1], radius) & (depth > radius + 0.02) & (depth < 0.4) & (abs(paths[:, -1, 1]) < 0.45)
    best = (np.minimum(np.min(gaps, axis=0), radius + GAP_M) + usable).argmax()
    world.drag(name, (world.pose_of("table") @ poses.invert(table.world_from_prop))[:3, :3] @ ways[best])


class EmptyGrasp:
    """Takes over once, as the gripper is first about to close: draws the open hand back, and shuts it on air."""

    def __init__(self, back_m: float = 0.12) -> None:
        self._back = poses.from_parts((-back_m, 0, 0))
        self._remaining: list[Action] | None = None

    @property
    def finished(self) -> bool:
        return self._remaining == []

    def __call__(self, chunk: Chunk, state: RobotState) -> Chunk:
        if self._remaining is None and chunk.vectors[:2, GRIPPER_CLOSED].any():
            drawn = Action(state.fixed_from_body, state.fixed_from_hand @ self._back, gripper_closed=False)
            self._remaining = [drawn] * 2 + [replace(drawn, gripper_closed=True)] * 4
        if not self._remaining:
            return chunk
        return Chunk.from_actions(chunk.goal_id, chunk.stamp, [self._remaining.pop(0)] * 3, chunk.step_sec)


class Tremor:
    """Now and then sends the hand, or a walking body, a little off its course; less so with the gripper closing."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng

    def __call__(self, chunk: Chunk, state: RobotState) -> Chunk:
        if self._rng.random() > 0.3:
            return chunk
        size = 0.4 if chunk.vectors[:3, GRIPPER_CLOSED].any() else 1.0
        shift = poses.from_parts(size * self._rng.normal(0, (0.02, 0.02, 0.01)))
        turn = poses.from_euler((0, 0, 0), *(size * self._rng.normal(0, (0.15, 0.04, 0.04))))
        actions = map(chunk.action, range(len(chunk.vectors)))
        shaken = [replace(action, fixed_from_hand=shift @ action.fixed_from_hand @ turn) for action in actions]
        if shaken[0].walk and self._rng.random() < 0.5:
            body, (x, y, yaw) = state.fixed_from_body, self._rng.normal(0, (0.03, 0.03, 0.05))
            stumble = body @ poses.from_euler((x, y, 0), yaw=yaw) @ poses.invert(body)
            shaken = [
                replace(
                    each, fixed_from_body=stumble @ each.fixed_from_body, fixed_from_hand=stumble @ each.fixed_from_hand
                )
                for each in shaken
            ]
        return Chunk.from_actions(chunk.goal_id, chunk.stamp, shaken, chunk.step_sec)
