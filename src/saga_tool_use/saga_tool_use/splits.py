"""Which trials train, which choose, and which test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_tool_use.datasets import Trial


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of trials."""

    train: Array
    validation: Array
    test: Array

    @classmethod
    def draw(cls, trials: Sequence[Trial], by: str, seed: int) -> "Split":
        """6:2:2, either of the repetitions of each object, tool and action ("repetition"), or of the objects."""
        rng, parts = np.random.default_rng(seed), np.zeros(len(trials), int)
        if by == "object":
            names, objects = np.unique([trial.object for trial in trials], return_inverse=True)
            if len(names) < 3:
                raise SagaError(f"a split by object needs 3 objects, not {len(names)}; use --split repetition")
            parts = _deal(len(names), rng)[objects]
        else:
            cells: dict[tuple[str, str, str], list[int]] = {}
            for index, trial in enumerate(trials):
                cells.setdefault((trial.object, trial.tool, trial.action), []).append(index)
            for members in cells.values():
                if len(members) >= 3:
                    parts[members] = _deal(len(members), rng)
            if not parts.any():
                raise SagaError(
                    "a split by repetition needs 3 trials of the same object, tool and action; "
                    "record more, or use --split object"
                )
        return cls(*(np.flatnonzero(parts == part) for part in range(3)))


def _deal(count: int, rng: np.random.Generator) -> Array:
    held, order, parts = max(1, round(count / 5)), rng.permutation(count), np.zeros(count, int)
    parts[order[:held]], parts[order[held : 2 * held]] = 2, 1
    return parts
