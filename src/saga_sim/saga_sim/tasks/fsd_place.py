"""The `fsd_place` task: put one thing in a spatial relation to others, and disturb nothing else.

Directions are the robot's as it starts: its left is left, and "in front of" is the side nearer to it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.poses import Pose
from saga_fsd.instructions import RELATIONS, Placing
from saga_sim import layouts
from saga_sim.layouts import Layout, Prop
from saga_sim.objects import Kind, tools
from saga_sim.tasks.placing import PickAndPlace
from saga_sim.trials import AT_REST_MPS
from saga_sim.world import World

DIRECTIONS = {"left of": (0, 1), "right of": (0, -1), "in front of": (-1, 0), "behind": (1, 0)}
NEAR_M = 0.2
"""A thing is beside a reference while its middle is this near to the circle round that reference."""
OFF_LINE_M = 0.06
"""How far a thing between two others may be from the line that joins them."""
MOVED_M, TIPPED_RAD = 0.02, math.radians(45)
"""Another thing counts as knocked over past either of these. Left alone, a ball can settle by 35 degrees."""


@dataclass(frozen=True, eq=False)
class PlaceTrial(PickAndPlace):
    """`starts` holds the pose of each free prop at the start."""

    placing: Placing
    starts: Mapping[str, Pose]

    @property
    def instruction(self) -> str:
        return str(self.placing)

    def disturbed(self) -> list[str]:
        """The other things that were pushed, tipped or knocked over."""
        now = {name: self.world.pose_of(name) for name in self.starts if name != self.placing.thing}
        return [
            name
            for name, pose in now.items()
            if poses.distance(pose, self.starts[name]) > MOVED_M
            or pose[:3, 2] @ self.starts[name][:3, 2] < math.cos(TIPPED_RAD)
        ]

    def succeeded(self) -> bool:
        """The relation holds, the thing rests on its support and touches nothing else, and nothing was disturbed."""
        world, thing, relation = self.world, self.placing.thing, self.placing.relation
        support = self.placing.references[0] if relation in ("on", "in") else "table"
        if world.touching(thing) != {support} or world.speed_of(thing) >= AT_REST_MPS or self.disturbed():
            return False
        if relation == "in":
            return self.is_inside(thing)
        world_from_fixed = world.layout.prop("table").world_from_prop @ poses.invert(world.pose_of("table"))
        middle = poses.transform(world.pose_of(thing), np.array([0, 0, world.layout.prop(thing).size[2] / 2]))
        return bool(_holds(self.placing, world.layout, poses.transform(world_from_fixed, middle)[None, :2])[0])


def build(rng: Generator, training: bool) -> PlaceTrial:
    """A scene of `table_pick_place` in which the relation does not hold yet, and there is room for it to."""
    relation = RELATIONS[rng.integers(len(RELATIONS))]
    while True:
        kinds = layouts.choose_kinds(rng, int(rng.integers(4, 6)), training)
        if relation == "on":
            kinds[-1] = SUPPORTS[rng.integers(len(SUPPORTS))]
        thing, *others = (kind.name for kind in kinds)
        anchors = {"on": others[-1:], "in": ["basket"]}.get(relation, rng.permutation([*others, "basket"]).tolist())
        placing = Placing(thing, relation, tuple(anchors[: 1 + (relation == "between")]))
        layout = layouts.tabletop(rng, kinds, training)
        if relation in ("on", "in") or (
            not _holds(placing, layout, _centre(layout.prop(thing))[None])[0] and _has_room(placing, layout)
        ):
            break
    world = World(layout)
    starts = {prop.name: world.pose_of(prop.name) for prop in layout.props if prop.mass_kg}
    return PlaceTrial(world, {"grasp": thing, "place": placing.references[0]}, tuple(others), placing, starts)


def _holds(placing: Placing, layout: Layout, spots: Floats) -> Array:
    """Whether the relation holds for a thing at each of (N, 2) spots in the world's frame."""
    first, last = (layout.prop(placing.references[index]) for index in (0, -1))
    offsets = spots - _centre(first)
    distances = np.linalg.norm(offsets, axis=1)
    if placing.relation == "on":
        return np.asarray(distances < _radius(first))
    if placing.relation == "between":
        line = _centre(last) - _centre(first)
        along = offsets @ line / (line @ line)
        return np.asarray(
            (abs(along - 0.5) < 0.3) & (np.linalg.norm(offsets - along[:, None] * line, axis=1) < OFF_LINE_M)
        )
    within_45_degrees = offsets @ DIRECTIONS[placing.relation] > distances * math.sqrt(0.5)
    return np.asarray(within_45_degrees & (distances < _radius(first) + NEAR_M))


def _has_room(placing: Placing, layout: Layout) -> bool:
    """Whether the thing could have been laid out where the relation holds: in reach, in view and clear of the rest."""
    table, radius = layout.prop("table"), _radius(layout.prop(placing.thing))
    edge = _centre(table)[0] - table.size[0] / 2
    spots = np.mgrid[edge + radius + 0.02 : edge + 0.36 : 0.01, radius - 0.45 : 0.45 - radius : 0.01].reshape(2, -1).T
    free = layouts.in_view(np.c_[spots, np.full(len(spots), table.size[2] + 0.04)], radius)
    for prop in layout.props:
        if prop.mass_kg and prop.name != placing.thing:
            free &= np.linalg.norm(spots - _centre(prop), axis=1) > radius + _radius(prop) + layouts.GAP_M
    return bool((free & _holds(placing, layout, spots)).any())


def _centre(prop: Prop) -> Floats:
    return prop.world_from_prop[:2, 3]


def _radius(prop: Prop) -> float:
    return max(prop.size[:2]) / 2


SUPPORTS = (Kind("plate", "white", tools.plate),)
