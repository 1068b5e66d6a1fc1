"""A subtask, grounded in 3D: what grounding hands to the policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from saga_core.arrays import Floats
from saga_core.errors import Code, SagaError
from saga_core.subtasks import ROLES

HOT = 0.5
"""Points with more heat than this belong to the role's entity."""


@dataclass(frozen=True)
class Match:
    """Where a prompt fits best. The place is only a guess unless `found` is true.

    Attributes:
        prompt: As a user would write it.
        confidence: From 0 to 1.
        pixel: (u, v) in `camera`.
        point: Metres in the fixed frame.
    """

    prompt: str
    found: bool
    confidence: float
    camera: str
    pixel: tuple[int, int]
    point: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class GroundedScene:
    """The fused cloud of one snapshot, with heat.

    Attributes:
        stamp: The snapshot's, in seconds.
        points: (N, 3) float32 metres in the fixed frame.
        heat: (N, 8) float32 from 0 to 1, in the order of `ROLES`; 0 for roles that the subtask leaves out.
        motion: (D,) float32 unit embedding of the motion phrase; (0,) when there is none.
        encoder: The Hugging Face id of the model that `motion` comes from.
        matches: By role.
    """

    stamp: float
    points: Floats
    heat: Floats
    motion: Floats
    encoder: str
    matches: Mapping[str, Match]

    def points_of(self, role: str) -> Floats:
        return self.points[self.heat[:, ROLES.index(role)] > HOT]

    def require_found(self) -> None:
        missing = [f'"{match.prompt}" ({role})' for role, match in self.matches.items() if not match.found]
        if missing:
            raise SagaError(f"could not find {' or '.join(missing)}; bring it into view or click it", Code.NOT_FOUND)
