"""Distances to remembered trials, and the guard that says when a trial is unlike all of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saga_core.arrays import Array, Floats
from saga_tool_use import cues as cue_tables
from saga_tool_use.cues import Cues

MARGIN = 1.3
"""How many times as far from the training data as nearly all of its own held-out trials a trial may lie."""


@dataclass(frozen=True, eq=False)
class Memory:
    """(M, D) rows of one cue, in half precision to keep checkpoints small."""

    stored: Array

    @classmethod
    def of(cls, rows: Array) -> "Memory":
        return cls(rows.astype(np.float16))

    @cached_property
    def _centred(self) -> tuple[Floats, Floats, Floats]:
        rows = self.stored.astype(np.float32)
        mean = rows.mean(axis=0)
        return mean, rows - mean, np.square(rows - mean).sum(axis=1)

    def squared_distances(self, rows: Array) -> Floats:
        """(N, M) for (N, D) rows."""
        mean, remembered, norms = self._centred
        rows = rows.astype(np.float16) - mean
        return np.asarray(np.maximum(np.square(rows).sum(axis=1)[:, None] + norms - 2 * rows @ remembered.T, 0))


def folds(objects: Array) -> list[Array]:
    """Indices to leave out together: an object's trials, or single trials where there are too few objects."""
    names = np.unique(objects)
    if len(names) < 3:
        return list(np.arange(len(objects))[:, None])
    return [np.flatnonzero(objects == name) for name in names]


@dataclass(frozen=True, eq=False)
class Familiarity:
    """By cue: the training trials, and the squared distance from the nearest beyond which a trial is strange."""

    memories: Mapping[str, Memory]
    limits: Mapping[str, float]

    @classmethod
    def fit(cls, cues: Cues, objects: Array, relied_on: Iterable[str] = ()) -> "Familiarity":
        """Watches the scene, and the cues that the model relies on."""
        watched = [name for name in cues if name.partition("/")[2] in cue_tables.SCENE or name in relied_on]
        memories, limits = {name: Memory.of(cues[name]) for name in watched}, {}
        for name, memory in memories.items():
            distances = memory.squared_distances(cues[name])
            floor = float(distances.mean()) / 20
            for fold in folds(objects):
                distances[np.ix_(fold, fold)] = np.inf
            nearest = float(np.quantile(distances.min(axis=1), 0.97, method="lower"))
            limits[name] = max(MARGIN**2 * nearest, floor, 1e-6)
        return cls(memories, limits)

    def strange(self, cues: Cues) -> Array:
        """For each trial, the first cue that is out of range, or an empty string."""
        names = np.full(len(next(iter(cues.values()))), "", object)
        for name in reversed(list(self.limits)):
            far = self.memories[name].squared_distances(cues[name]).min(axis=1) > self.limits[name]
            names[far] = name.partition("/")[2]
        return names
