"""The robot's newest state and images, and whether they are fresh enough to act on."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from saga_core.errors import Code, SagaError
from saga_spot.cameras import Cameras, Shot, Source
from saga_spot.connection import Connection
from saga_spot.state import SpotState, read_state


class Monitor:
    """Call `poll_state` and `poll_images` in a loop each. Neither raises when the robot is gone; `check_*` do.

    Attributes:
        counts: How many readings each source, and "state", has delivered.
    """

    def __init__(
        self,
        connection: Connection,
        cameras: Sequence[str],
        on_state: Callable[[SpotState], None] = lambda state: None,
    ) -> None:
        self.cameras = Cameras(connection, cameras)
        self.state = read_state(connection)
        self.counts: Counter[str] = Counter()
        self._connection, self._on_state = connection, on_state
        self._depth_stamps = {Source(camera, is_depth=True): -math.inf for camera in cameras}
        self._state_lock = threading.Lock()
        self._state_error: SagaError | None = None
        self._image_error: SagaError | None = None

    def poll_state(self) -> None:
        """`on_state` gets each new reading once, in order."""
        with self._state_lock:
            try:
                state = read_state(self._connection, timeout_sec=1.0)
            except SagaError as error:
                self._state_error = error
                return
            is_new = abs(state.stamp - self.state.stamp) > 1e-4
            self.state, self._state_error = state, None
            if is_new:
                self.counts["state"] += 1
                self._on_state(state)

    def poll_images(self, color: Collection[str] = ()) -> list[Shot]:
        """New depth from every camera, and colour from those named. The state is brought up to their time."""
        try:
            shots = self.cameras.fetch([*self._depth_stamps, *(Source(camera, is_depth=False) for camera in color)])
        except SagaError as error:
            self._image_error = error
            return []
        self._image_error = None
        self._depth_stamps.update({shot.source: shot.stamp for shot in shots if shot.source.is_depth})
        self.counts.update(shot.source.name for shot in shots)
        if any(shot.stamp > self.state.stamp for shot in shots):
            self.poll_state()
        return shots

    def check_state(self, max_age_sec: float) -> SpotState:
        state = self.state
        age = time.time() - state.stamp
        if abs(age) > max_age_sec:
            stale = f"the robot's state is {age:.1f} s old; check the network and this machine's clock"
            raise _again(self._state_error) or SagaError(stale, Code.NO_SENSOR_DATA)
        return state

    def check_depth(self, max_age_sec: float) -> None:
        """A source that is known to be frozen or failing gets half the time of one that may be merely slow."""
        for source, stamp in self._depth_stamps.items():
            problem, age = self.cameras.problems.get(source), time.time() - stamp
            if abs(age) > max_age_sec / (2 if problem else 1):
                late = f"the newest image of {source.name} is {age:.1f} s old; check the network and the load"
                raise _again(self._image_error) or SagaError(problem or late, Code.NO_SENSOR_DATA)


def _again(error: SagaError | None) -> SagaError | None:
    """A copy, because an exception's traceback grows each time it is raised."""
    return error and SagaError(str(error), error.code)
