"""A session in front of the iCub: trials, and everything that must not be taken for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from saga_core.arrays import Array
from saga_sim.icub.table import COMBINATIONS, Table

REST_SEC = 1.1
_AWAY_RAD = 0.9


@dataclass(frozen=True, eq=False)
class Act:
    """`frames` come at `table.RATE_HZ`. `truth` is the tool and the action, and None where there is no event."""

    title: str
    frames: Iterator[Array]
    truth: tuple[str, str] | None = None


def acts(seed: int, trials: int = len(COMBINATIONS), stillness_sec: float = 60.0) -> Iterator[Act]:
    """Each tool with each action in shuffled order, each time in a new room that is set up while the robot looks away.

    Use up an act's frames before taking the next.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(COMBINATIONS))
    for number in range(trials):
        tool, action = COMBINATIONS[order[number % len(order)]]
        table = Table(tool, action, int(rng.integers(2**62)))
        list(table.turn_head(_AWAY_RAD))
        yield _act("the head turns to the table", table, table.turn_head(-_AWAY_RAD))
        yield _act(f"{tool}, {action}", table, table.use_tool(), (tool, action))
        if number == trials - 1:
            yield from _distractions(table, stillness_sec)
        else:
            yield _act("the head turns away", table, table.turn_head(_AWAY_RAD))


def _distractions(table: Table, stillness_sec: float) -> Iterator[Act]:
    yield _act("somebody walks past", table, table.walk_past())
    yield _act("the head moves a little", table, table.turn_head(0.06))
    yield _act("the light dims at once", table, table.change_light((0.6, 0.55, 0.45), 0))
    yield _act("the light slowly grows", table, table.change_light((1.25, 1.25, 1.3), 2))
    yield _act("the lamp is moved", table, table.move_lamp((0.7, -0.7, -1)))
    yield _act(f"{stillness_sec:g} s of stillness", table, table.rest(stillness_sec))


def _act(title: str, table: Table, steps: Iterator[None], truth: tuple[str, str] | None = None) -> Act:
    return Act(title, (table.image() for _ in chain(steps, table.rest(REST_SEC))), truth)
