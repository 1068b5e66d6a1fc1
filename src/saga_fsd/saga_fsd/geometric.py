"""The reasoner that needs no server. It is grounding and geometry, with no language model: it is not FSD-13B."""

import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from saga_core.arrays import Floats
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_fsd.answers import TRACE_POINTS, Answer, Entity, Query, Relation
from saga_fsd.instructions import Placing, read_instruction
from saga_fsd.moves import Move
from saga_fsd.sight import NoPlan, Sight, Thing
from saga_fsd.spaces import free_spot, relation_between
from saga_spot import kinematics

if TYPE_CHECKING:
    from saga_grounding.grounder import Grounder

LIFT_M = 0.04
_ROLES = ("grasp", "place", "indirect_contact")
"""The heat channels that carry the thing and its references."""
_ARCH = np.array([(0, 0), (0, 0.6), (0.12, 1), (0.37, 1), (0.63, 1), (0.88, 1), (1, 0.6), (1, 0)])
"""A trace: for each point, its share of the way and of the lift."""


@dataclass(frozen=True, eq=False)
class GeometricReasoner:
    """`ground` grounds a subtask in the scene that the sight is of: in process, or by asking the grounding node."""

    ground: Callable[[Subtask], GroundedScene]
    name: str = "geometric"

    @classmethod
    def in_process(cls, grounder: "Grounder", snapshot: Snapshot) -> "GeometricReasoner":
        robot = kinematics.arm_capsules(snapshot.state) if snapshot.state else None
        return cls(partial(grounder.ground, grounder.features(snapshot, robot)))

    def move(self, sight: Sight, instruction: str, cancel: threading.Event | None = None) -> Move:
        return Move.from_trace(self.answer(sight, instruction, "trace"))

    def answer(self, sight: Sight, instruction: str, query: Query) -> Answer:
        placing = read_instruction(instruction)
        names = dict(zip(_ROLES, (placing.thing, *placing.references), strict=False))
        scene = self.ground(Subtask(names))
        clouds = [sight.in_view(scene.points_of(role)) for role in names]
        for (role, name), cloud in zip(names.items(), clouds, strict=True):
            if not scene.matches[role].found or len(cloud) < 3:
                message = f'could not find "{name}"; bring it into view of camera {sight.frame.camera}'
                raise SagaError(f"{message}, or call it otherwise", Code.NOT_FOUND)
        return reason(sight, placing, clouds, query)


def reason(sight: Sight, placing: Placing, clouds: Sequence[Floats], query: Query) -> Answer:
    """The answer, given (N, 3) points of the thing and of each reference."""
    names = placing.thing, *placing.references
    boxes = [sight.box(cloud) for cloud in clouds]
    for first, second in itertools.combinations(range(len(names)), 2):
        if np.abs(boxes[first] - boxes[second]).max() < 0.15 * np.ptp(boxes[first].reshape(2, 2), axis=0).max():
            raise SagaError(f'"{names[first]}" and "{names[second]}" seem to be the same thing', Code.NOT_FOUND)
    entities = tuple(map(Entity, names, boxes))
    relations = tuple(
        Relation(entities[a], relation_between(clouds[a], clouds[b], sight.heading), entities[b])
        for a, b in itertools.combinations(range(len(names)), 2)
    )
    pixels = sight.pixels(clouds[0])
    pick = pixels[np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1).argmin()]
    now = f"The {placing.thing} is {relations[0].predicate} the {names[1]} now."
    answer = Answer(pick[None], boxes[0][None], entities, relations, now)
    if query != "point":
        thing = sight.thing_at(pick)
        spot = free_spot(sight, thing, placing.relation, clouds[1:])
        goal = f"{placing.relation} the {' and the '.join(placing.references)}"
        if spot is None:
            raise NoPlan(f"no free space for the {placing.thing} is seen {goal}")
        trace, lift = _trace(sight, thing, spot)
        box = sight.box(thing.points + spot - thing.base)
        answer = replace(
            answer,
            points=trace if query == "trace" else _ring(sight.pixels(np.add(spot, (0, 0, thing.height / 2))), box),
            boxes=np.empty((0, 4)) if query == "trace" else box[None],
            reasoning=f"{now} There is free space {goal}, {np.linalg.norm(spot - thing.base) * 100:.0f} cm from it. "
            f"Lift it by {lift * 100:.0f} cm to clear what lies between, carry it over, and set it down.",
        )
    answer = replace(answer, points=answer.points.clip(0, np.subtract(sight.size, 1)))
    return replace(answer, raw=answer.to_fsd(sight.size))


def _trace(sight: Sight, thing: Thing, spot: Floats) -> tuple[Floats, float]:
    """The pixels of the thing's marked point on an arch over whatever lies between, and the arch's height."""
    way = np.linspace(thing.base, spot, 40)
    top = thing.others.rest(thing.sole, way, np.zeros(len(way))).max() + LIFT_M
    points = thing.base + _ARCH[:, :1] * (spot - thing.base)
    points[:, 2] += _ARCH[:, 1] * (top - points[:, 2])
    return sight.pixels(points + thing.marked - thing.base), float(top - thing.base_z)


def _ring(centre: Floats, box: Floats) -> Floats:
    """The centre, and points round it well inside the box."""
    turns = np.linspace(0, 2 * np.pi, TRACE_POINTS - 1, endpoint=False)
    return np.asarray(centre + np.r_[[[0, 0]], np.c_[np.cos(turns), np.sin(turns)]] * (box[2:] - box[:2]) / 6)
