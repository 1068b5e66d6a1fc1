"""The task that a user is putting together from words and clicks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from saga_core.arrays import Floats
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.scenes import Match
from saga_core.subtasks import Click, Subtask
from saga_executive.clicks import click_at


@dataclass(frozen=True, eq=False)
class Draft:
    """The subtasks that are still to do. Clicks belong to the first.

    Attributes:
        points: By role, where each click lies in the fixed frame. Its pixel holds only until the cameras move.
    """

    steps: tuple[Subtask, ...] = ()
    points: Mapping[str, Floats] = field(default_factory=dict)

    def clicked(self, role: str, point: Floats, snapshot: Snapshot | None, motion: str = "") -> "Draft":
        """`motion` is for a click that begins a task."""
        roles, phrase = (self.steps[0].roles, self.steps[0].motion) if self.steps else ({}, motion)
        first = Subtask({**roles, role: _click(role, point, snapshot)}, phrase)
        return Draft((first, *self.steps[1:]), {**self.points, role: point})

    def without(self, role: str) -> "Draft":
        roles = {name: prompt for name, prompt in self.steps[0].roles.items() if name != role}
        points = {name: point for name, point in self.points.items() if name != role}
        return Draft((replace(self.steps[0], roles=roles), *self.steps[1:]), points)

    def with_motion(self, motion: str) -> "Draft":
        return replace(self, steps=(replace(self.steps[0], motion=motion), *self.steps[1:])) if self.steps else self

    def seen_in(self, snapshot: Snapshot | None) -> "Draft":
        """With each click at the pixel that shows its point now."""
        draft = self
        for role, point in self.points.items():
            draft = draft.clicked(role, point, snapshot)
        return draft

    def reached(self, index: int, subtask: Subtask, matches: Mapping[str, Match]) -> "Draft":
        """What is left once the executive has come to a subtask, which it may have put in other terms."""
        found = {role: np.array(match.point) for role, match in matches.items() if match.found}
        known = {**found, **({} if index else self.points)}
        points = {role: at for role, at in known.items() if isinstance(subtask.roles.get(role), Click)}
        return Draft((subtask, *self.steps[index + 1 :]), points)


def _click(role: str, point: Floats, snapshot: Snapshot | None) -> Click:
    with suppress(SagaError):
        if snapshot:
            return click_at(snapshot, point)
    raise SagaError(f"no camera sees the place that was clicked for {role} now; click it again", Code.NOT_FOUND)
