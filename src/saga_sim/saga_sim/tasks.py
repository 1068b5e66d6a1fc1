"""Tasks, by name. Each gives a trial for each seed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core.errors import SagaError
from saga_sim import fsd_place, layouts
from saga_sim.trials import Trial
from saga_sim.world import World


@dataclass(frozen=True)
class Task:
    build: Callable[[Generator, bool], Trial]

    def trial(self, seed: int, training: bool = False) -> Trial:
        """Training and evaluation draw from separate random streams, so no seed gives both the same scene."""
        return self.build(np.random.default_rng([seed, training]), training)


def _table_pick_place(rng: Generator, training: bool) -> Trial:
    kinds = layouts.choose_kinds(rng, int(rng.integers(4, 6)), training)
    target, *distractors = (kind.name for kind in kinds)
    return Trial(World(layouts.tabletop(rng, kinds)), {"grasp": target, "place": "basket"}, tuple(distractors))


TASKS = {"table_pick_place": Task(_table_pick_place), "fsd_place": Task(fsd_place.build)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise SagaError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
