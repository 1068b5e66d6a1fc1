"""What a reasoner asks of the robot, in pixels: which thing, to where, and by which way."""

import threading
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from saga_core.arrays import Floats
from saga_core.subtasks import Click, Subtask
from saga_fsd.answers import Answer
from saga_fsd.sight import Sight
from saga_vlm.errors import UnusableReply

MIN_TRACE_PX = 5.0


@dataclass(frozen=True, eq=False)
class Move:
    """Made from one answer with a trace, or from two that mark its ends.

    Attributes:
        pick: (2,) a pixel of the thing.
        shows: What pixel `place` shows afterwards: the picked point ("trace"), the middle of the "thing", or the
            "surface" under it.
        via: (N, 2) the whole trace, or nothing.
    """

    answers: tuple[Answer, ...]
    pick: Floats
    place: Floats
    shows: Literal["trace", "thing", "surface"]
    via: Floats = field(default_factory=lambda: np.empty((0, 2)))

    @classmethod
    def from_trace(cls, answer: Answer) -> "Move":
        if len(answer.points) < 2 or np.ptp(answer.points, axis=0).max() < MIN_TRACE_PX:
            raise UnusableReply("the reply cannot be used: it holds no trace that leads anywhere", answer.raw)
        return cls((answer,), answer.points[0], answer.points[-1], "trace", answer.points)

    @classmethod
    def from_ends(cls, point: Answer, place: Answer, marks_thing: bool) -> "Move":
        return cls((point, place), point.spot(), place.spot(), "thing" if marks_thing else "surface")

    def clicks(self, camera: str) -> Subtask:
        """The same move as prompts for SAGA's policy, which closes the loop that a plan leaves open."""
        pixels = {"grasp": self.pick, "place": self.place}
        return Subtask(
            {role: Click(camera, *np.ceil(at - 1).clip(0).astype(int).tolist()) for role, at in pixels.items()}
        )


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def move(self, sight: Sight, instruction: str, cancel: threading.Event | None = None) -> Move: ...
