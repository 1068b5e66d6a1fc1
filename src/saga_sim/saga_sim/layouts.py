"""Random scenes, as data. The world's frame has the floor at z = 0 and the robot at the origin, facing along x."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose
from saga_sim import furniture
from saga_sim.objects import KINDS, Kind
from saga_sim.shapes import Part, extent
from saga_spot import kinematics

GAP_M = 0.04
"""The least room between the circles round two things on a table."""


@dataclass(frozen=True, eq=False)
class Prop:
    """A thing in the scene. One with a mass moves, by contact alone: freely, or along its x axis within `slides_m`."""

    name: str
    parts: Sequence[Part]
    world_from_prop: Pose
    mass_kg: float | None = None
    slides_m: tuple[float, float] | None = None

    @cached_property
    def size(self) -> tuple[float, float, float]:
        length, width, height = np.ptp(extent(self.parts), axis=0).tolist()
        return length, width, height


@dataclass(frozen=True, eq=False)
class Layout:
    """`seed` sets the lighting, the sensor noise and where the fixed frame lies."""

    props: Sequence[Prop]
    seed: int

    def moved(self, by: Pose) -> "Layout":
        """With everything but the room moved, as if the robot stood elsewhere."""
        props = [
            prop if prop.name == "room" else replace(prop, world_from_prop=by @ prop.world_from_prop)
            for prop in self.props
        ]
        return replace(self, props=props)

    def adding(self, *props: Prop) -> "Layout":
        return replace(self, props=[*self.props, *props])

    def prop(self, name: str) -> Prop:
        return next(prop for prop in self.props if prop.name == name)


def choose_kinds(rng: Generator, count: int, training: bool) -> list[Kind]:
    """A target, then distractors, the first of them in its colour. Evaluation's targets are the held-out kinds."""
    pool = [KINDS[index] for index in rng.permutation(len(KINDS)) if not (training and KINDS[index].held_out)]
    target = next(kind for kind in pool if training or kind.held_out)
    look_alike = next(kind for kind in pool if kind.color == target.color and kind is not target)
    return [target, look_alike, *(kind for kind in pool if kind not in (target, look_alike))][:count]


@dataclass(frozen=True, eq=False)
class Item:
    """Something to lay on a table.

    Attributes:
        yaws: The range of its heading, in radians.
        lane_m: How much room it needs to its left and to its right, to be pushed in.
        depths_m: The range of its distance behind the table's near edge, which is within the arm's reach.
        sides_m: The range of its distance to the left of the robot.
    """

    name: str
    parts: Sequence[Part]
    mass_kg: float
    yaws: tuple[float, float] = (-np.pi, np.pi)
    lane_m: float = 0.0
    depths_m: tuple[float, float] = (0.0, 0.36)
    sides_m: tuple[float, float] = (-0.45, 0.45)

    @classmethod
    def of(cls, kind: Kind, rng: Generator) -> "Item":
        return cls(kind.name, kind.instance(rng), rng.uniform(0.06, 0.2))

    @classmethod
    def basket(cls, rng: Generator, training: bool) -> "Item":
        return cls("basket", furniture.basket(rng, training), rng.uniform(0.3, 0.5))

    def at(self, position: ArrayLike, rng: Generator) -> Prop:
        return Prop(self.name, self.parts, poses.from_euler(position, yaw=rng.uniform(*self.yaws)), self.mass_kg)

    def circles(self) -> Floats:
        """(K, 3) x, y and radius of circles that cover it and its lane. One that lies along x is covered closely."""
        length, width = np.ptp(extent(self.parts), axis=0)[:2]
        if np.ptp(self.yaws) < 1:
            return np.array([(x * length / 3, 0, max(width / 2, length / 4)) for x in (0, -1, 1)])
        sides = (0, -1, -0.5, 0.5, 1) if self.lane_m else (0,)
        return np.array([(0, y * self.lane_m, max(length, width) / 2) for y in sides])


def empty_room(rng: Generator, training: bool) -> Layout:
    return Layout([Prop("room", furniture.room(rng, training), np.eye(4))], int(rng.integers(2**32)))


def tabletop(rng: Generator, kinds: Sequence[Kind], training: bool) -> Layout:
    """A table with a "basket" and one of each kind on it."""
    return table_with(rng, [Item.basket(rng, training), *(Item.of(kind, rng) for kind in kinds)], training)


def table_with(rng: Generator, items: Sequence[Item], training: bool, left_edge: float | None = None) -> Layout:
    """A "room" and a "table" with items on it, in view from the look pose. `left_edge` fixes where the table ends."""
    circles, spots = [item.circles() for item in items], None
    while spots is None:
        height, edge = rng.uniform(0.35, 0.7), rng.uniform(0.62, 0.85)
        spots = _scatter(rng, items, circles, edge, height)
    depth, width = rng.uniform(0.6, 0.8), rng.uniform(1.05, 1.4)
    middle = rng.uniform(-1, 1) * (width - 1.05) / 2 if left_edge is None else left_edge - width / 2
    parts = furniture.table(rng, depth, width, height, training)
    table = Prop("table", parts, poses.from_parts((edge + depth / 2, middle, 0)))
    things = [item.at((*spot, height), rng) for item, spot in zip(items, spots, strict=True)]
    return empty_room(rng, training).adding(table, *things)


def _scatter(
    rng: Generator, items: Sequence[Item], circles: Sequence[Floats], edge: float, height: float
) -> list[Floats] | None:
    """A spot (x, y) for each item on a table top; None if they do not fit."""
    placed, chosen = np.empty((0, 3)), []
    for item, own in zip(items, circles, strict=True):
        along, across = (np.abs(own[:, :2]) + own[:, 2:]).max(axis=0)
        low = edge + max(item.depths_m[0], along + 0.02), max(item.sides_m[0], across - 0.45)
        spots = rng.uniform(low, (edge + item.depths_m[1], min(item.sides_m[1], 0.45 - across)), (100, 2))
        centres = spots[:, None, None] + own[:, None, :2]
        gaps = np.linalg.norm(centres - placed[:, :2], axis=3) - placed[:, 2] - own[:, 2:]
        spots = spots[
            (gaps > GAP_M).all(axis=(1, 2)) & in_view(np.c_[spots, np.full(len(spots), height + 0.04)], along)
        ]
        if not len(spots):
            return None
        placed = np.vstack([placed, own + np.r_[spots[0], 0]])
        chosen.append(spots[0])
    return chosen


def in_view(points: np.ndarray, radius: float) -> np.ndarray:
    """Whether the hand camera sees at least most of a circle round each point from the look pose."""
    camera = kinematics.CAMERAS["hand"]
    world_from_hand = poses.from_parts((0, 0, kinematics.STANDING_HEIGHT_M)) @ kinematics.LOOK_POSE
    world_from_camera = world_from_hand @ poses.invert(kinematics.WRIST_FROM_HAND) @ camera.parent_from_camera
    seen = poses.transform(poses.invert(world_from_camera), points)
    pixels, margin = camera.intrinsics.project(seen), 0.8 * radius * camera.intrinsics.fx / seen[:, 2:]
    return np.asarray(((pixels > margin) & (pixels < np.array(kinematics.IMAGE_SIZE) - margin)).all(axis=1))
