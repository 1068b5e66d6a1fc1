"""One demonstration, from snapshots to an episode, with a count of what was left out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from saga_core.chunks import STEP_SEC
from saga_core.episodes import Episode, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.observations import Observation, observe
from saga_core.robot import RobotState, Snapshot
from saga_core.subtasks import Subtask
from saga_workflows.recorded import Track

HORIZON = 8
DONE_STEPS = 3
"""Of the stillness after the last motion, this many frames are kept to teach `done`."""

IDLE, SURPLUS = "idle", "faster than the policy's rate"
NO_DEPTH, NO_FUTURE = "without depth near the hand", "without recorded motion after them"


@dataclass
class Take:
    """A source sets `first`, and adds states and snapshots in the order of time.

    Attributes:
        name: Where in its source it is.
        first: The frames to ground in.
        finished: False where the recording broke off before the demonstration was over.
        dropped: By cause, the frames that give no step.
        error: Why its source could give nothing.
    """

    name: str
    subtask: Subtask
    source: str
    first: PackedSnapshot | None = None
    states: list[RobotState] = field(default_factory=list)
    finished: bool = True
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    error: SagaError | None = None
    _observations: list[Observation] = field(default_factory=list)
    _rng: Generator = field(default_factory=lambda: np.random.default_rng(0))

    def add(self, snapshot: Snapshot) -> bool:
        """Returns whether the policy would have had something to observe."""
        try:
            self._observations.append(observe(snapshot, self._rng))
        except SagaError:
            self.dropped[NO_DEPTH] += 1
            return False
        return True

    def episode(self) -> Episode:
        """Call it once. Raises if there is nothing to learn from."""
        if self.first is None:
            raise self.error or SagaError("no frame has depth within 1 m of the hand")
        track = Track.through(self.states)
        if len(track.stamps) < 2:
            self.dropped[IDLE] += len(self._observations)
            raise SagaError("the robot never moves")
        stamps = np.array([each.stamp for each in self._observations])
        actions, known = track.actions(stamps, HORIZON, self.finished)
        idle = track.idle(stamps) | (track.at_end(stamps).cumsum() > DONE_STEPS)
        self.dropped += Counter({IDLE: int(idle.sum()), NO_FUTURE: int((~idle & ~known).sum())})
        (kept,) = np.nonzero(known & ~idle)
        if not len(kept):
            raise SagaError(f"no frame is followed by {HORIZON * STEP_SEC:g} s of recorded motion")
        states = np.array([self._observations[index].state for index in kept])
        clouds = np.array([self._observations[index].cloud for index in kept])
        return Episode(self.first, self.subtask, self.source, STEP_SEC, stamps[kept], states, clouds, actions[kept])
