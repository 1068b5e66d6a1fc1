"""Random scenes, as data. The world's frame has the floor at z = 0 and the robot at the origin, facing along x."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.poses import Pose
from saga_sim import furniture
from saga_sim.objects import KINDS, Kind
from saga_sim.shapes import Part, extent
from saga_spot import kinematics

GAP_M = 0.04
"""The least room between the circles round two things on a table."""


@dataclass(frozen=True, eq=False)
class Prop:
    """A thing in the scene. One with a mass is free, and moves by contact alone."""

    name: str
    parts: Sequence[Part]
    world_from_prop: Pose
    mass_kg: float | None = None

    @property
    def size(self) -> tuple[float, float, float]:
        length, width, height = np.ptp(extent(self.parts), axis=0).tolist()
        return length, width, height


@dataclass(frozen=True, eq=False)
class Layout:
    """`seed` sets the lighting, the sensor noise and where the fixed frame lies."""

    props: Sequence[Prop]
    seed: int

    def prop(self, name: str) -> Prop:
        return next(prop for prop in self.props if prop.name == name)


def choose_kinds(rng: Generator, count: int, training: bool) -> list[Kind]:
    """A target, then distractors, the first of them in its colour. Evaluation's targets are the held-out kinds."""
    pool = [KINDS[index] for index in rng.permutation(len(KINDS)) if not (training and KINDS[index].held_out)]
    target = next(kind for kind in pool if training or kind.held_out)
    look_alike = next(kind for kind in pool if kind.color == target.color and kind is not target)
    return [target, look_alike, *(kind for kind in pool if kind not in (target, look_alike))][:count]


def tabletop(rng: Generator, kinds: Sequence[Kind], basket: bool = True) -> Layout:
    """A "room" and a "table", with a "basket" and one of each kind on it, in view from the look pose."""
    things = [("basket", furniture.basket(rng), 0.6)] if basket else []
    things += [(kind.name, kind.instance(rng), rng.uniform(0.06, 0.2)) for kind in kinds]
    radii = [float(np.ptp(extent(parts), axis=0)[:2].max()) / 2 for _, parts, _ in things]
    spots = None
    while spots is None:
        height, edge = rng.uniform(0.35, 0.7), rng.uniform(0.62, 0.85)
        depth, width = rng.uniform(0.6, 0.8), rng.uniform(0.95, 1.4)
        spots = _scatter(rng, radii, edge, height)
    stand = poses.from_parts((edge + depth / 2, rng.uniform(-1, 1) * (width - 0.95) / 2, 0))
    props = [
        Prop("room", furniture.room(rng), np.eye(4)),
        Prop("table", furniture.table(rng, depth, width, height), stand),
    ]
    for (name, parts, mass_kg), (x, y) in zip(things, spots, strict=True):
        props.append(Prop(name, parts, poses.from_euler((x, y, height), yaw=rng.uniform(-np.pi, np.pi)), mass_kg))
    return Layout(props, int(rng.integers(2**32)))


def _scatter(rng: Generator, radii: Sequence[float], edge: float, height: float) -> list[tuple[float, float]] | None:
    """Centres for circles on a table top, within the arm's reach of its near edge; None if they do not fit."""
    placed = np.empty((0, 3))
    for radius in radii:
        spots = rng.uniform((edge + radius + 0.02, radius - 0.45), (edge + 0.36, 0.45 - radius), (200, 2))
        gaps = np.linalg.norm(spots[:, None] - placed[:, :2], axis=2) - placed[:, 2] - radius
        spots = spots[(gaps > GAP_M).all(axis=1) & in_view(np.c_[spots, np.full(len(spots), height + 0.04)], radius)]
        if not len(spots):
            return None
        placed = np.vstack([placed, [*spots[0], radius]])
    return [(x, y) for x, y, _ in placed.tolist()]


def in_view(points: np.ndarray, radius: float) -> np.ndarray:
    """Whether the hand camera sees at least most of a circle round each point from the look pose."""
    camera = kinematics.CAMERAS["hand"]
    world_from_hand = poses.from_parts((0, 0, kinematics.STANDING_HEIGHT_M)) @ kinematics.LOOK_POSE
    world_from_camera = world_from_hand @ poses.invert(kinematics.WRIST_FROM_HAND) @ camera.parent_from_camera
    seen = poses.transform(poses.invert(world_from_camera), points)
    pixels, margin = camera.intrinsics.project(seen), 0.8 * radius * camera.intrinsics.fx / seen[:, 2:]
    return np.asarray(((pixels > margin) & (pixels < np.array(kinematics.IMAGE_SIZE) - margin)).all(axis=1))
