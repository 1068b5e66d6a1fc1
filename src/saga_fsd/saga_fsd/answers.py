"""What every reasoner answers with: a relation graph, reasoning, and marks in pixels."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from saga_core.arrays import Floats
from saga_fsd.coordinates import PADDED_SQUARE, Size

Query = Literal["trace", "place", "point"]
"""What is asked for: the path of the thing to move, where it ends up, or where it is now."""
QUERIES: tuple[Query, ...] = ("trace", "place", "point")
TRACE_POINTS = 8


@dataclass(frozen=True, eq=False)
class Entity:
    """`box` is (4,) pixels: left, top, right, bottom."""

    name: str
    box: Floats


@dataclass(frozen=True, eq=False)
class Relation:
    """Reads as: `subject` is `predicate` `object`."""

    subject: Entity
    predicate: str
    object: Entity


@dataclass(frozen=True, eq=False)
class Answer:
    """Only `points` and `boxes` are acted on; the rest explains them.

    Attributes:
        points: (N, 2) pixels (x, y); in order, where they are a trace.
        boxes: (M, 4) pixels: left, top, right, bottom.
        raw: The reply as it arrived.
    """

    points: Floats = field(default_factory=lambda: np.empty((0, 2)))
    boxes: Floats = field(default_factory=lambda: np.empty((0, 4)))
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    reasoning: str = ""
    raw: str = ""

    def spot(self) -> Floats:
        """The one pixel that stands for the marks: the most central point, or else the first box's centre."""
        if not len(self.points):
            return np.asarray(self.boxes[0].reshape(2, 2).mean(axis=0))
        return np.asarray(self.points[np.linalg.norm(self.points - self.points.mean(axis=0), axis=1).argmin()])

    def scaled(self, x: float, y: float) -> "Answer":
        """For the same view in an image that is x times as wide and y times as high."""

        def moved(entity: Entity) -> Entity:
            return Entity(entity.name, entity.box * (x, y, x, y))

        return replace(
            self,
            points=self.points * (x, y),
            boxes=self.boxes * (x, y, x, y),
            entities=tuple(map(moved, self.entities)),
            relations=tuple(Relation(moved(r.subject), r.predicate, moved(r.object)) for r in self.relations),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "points": self.points.round(2).tolist(),
            "boxes": self.boxes.round(2).tolist(),
            "entities": [{"name": entity.name, "box": entity.box.round(2).tolist()} for entity in self.entities],
            "relations": [[r.subject.name, r.predicate, r.object.name] for r in self.relations],
            "reasoning": self.reasoning,
            "raw": self.raw,
        }

    def __str__(self) -> str:
        lines = [f"thing: {entity.name} {entity.box.round(1).tolist()}" for entity in self.entities]
        lines += [f"relation: {r.subject.name} {r.predicate} {r.object.name}" for r in self.relations]
        lines += [f"reasoning: {' '.join(self.reasoning.split())}"] if self.reasoning else []
        marks = {"points": self.points, "boxes": self.boxes}
        return "\n".join(lines + [f"{name}: {each.round(1).tolist()}" for name, each in marks.items() if len(each)])

    def to_fsd(self, size: Size) -> str:
        """As FSD would write it about an image of this size."""
        things = ", ".join(write_entity(entity, size) for entity in self.entities)
        description = [f"In view: {things}."] if things else []
        description += [write_relation(relation, size) for relation in self.relations]
        marks = [write_marks("box", box, size) for box in self.boxes]
        marks += [write_marks("point", self.points, size)] if len(self.points) else []
        return (
            f"<Description>{' '.join(description)}</Description>\n<Reasoning>{self.reasoning}</Reasoning>\n"
            f"<Answer>{' '.join(marks)}</Answer>"
        )


def write_marks(tag: Literal["point", "box"], pixels: Floats, size: Size) -> str:
    """Points or a box in FSD's syntax and frame."""
    numbers = PADDED_SQUARE.from_pixels(pixels.reshape(-1, 2), size).round().clip(0, 999).astype(int)
    return f"<{tag}>{numbers.reshape(-1, 4 if tag == 'box' else 2).tolist()}</{tag}>"


def write_entity(entity: Entity, size: Size) -> str:
    return f"<ref>{entity.name}</ref>{write_marks('box', entity.box, size)}"


def write_relation(relation: Relation, size: Size) -> str:
    boxes = "".join(write_marks("box", entity.box, size) for entity in (relation.subject, relation.object))
    return f"The {relation.subject.name} is <pred>{relation.predicate}</pred>{boxes} the {relation.object.name}."
