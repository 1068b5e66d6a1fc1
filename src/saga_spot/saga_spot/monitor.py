"""The robot's newest state and images, and whether they are fresh enough to act on."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from saga_core.errors import Code, SagaError
from saga_spot.cameras import Cameras, Kind, Shot, Source
from saga_spot.connection import Connection
from saga_spot.freshness import DepthWatch
from saga_spot.state import SpotState, read_state


class Monitor:
    """Call `poll_state` and `poll_images` in a loop each. Neither raises when the robot is gone; `check_state` does.

    Attributes:
        depth: Kept up by `poll_images`, or by whoever gets the images in another way.
        counts: How many readings each source, and "state", has delivered.
    """

    def __init__(
        self,
        connection: Connection,
        cameras: Iterable[str],
        on_state: Callable[[SpotState], None] = lambda state: None,
    ) -> None:
        self.state = read_state(connection)
        self.depth = DepthWatch(cameras)
        self.counts: Counter[str] = Counter()
        self._connection, self._on_state = connection, on_state
        self._state_lock = threading.Lock()
        self._state_error: tuple[str, Code] | None = None

    def poll_state(self) -> None:
        """`on_state` gets each new reading once, in order."""
        with self._state_lock:
            try:
                state = read_state(self._connection, timeout_sec=1.0)
            except SagaError as error:
                self._state_error = str(error), error.code
                return
            is_new = abs(state.stamp - self.state.stamp) > 1e-4
            self.state, self._state_error = state, None
            if is_new:
                self.counts["state"] += 1
                self._on_state(state)

    def poll_images(self, cameras: Cameras, color: Collection[str] = ()) -> list[Shot]:
        """New depth from every camera, and colour from those named. The state is brought up to their time."""
        try:
            shots = cameras.fetch([*cameras.depth_sources, *(Source(camera, Kind.COLOR) for camera in color)])
        except SagaError as error:
            for source in cameras.depth_sources:
                self.depth.failed(source.camera, str(error), error.code)
            return []
        stamps = {shot.source: shot.stamp for shot in shots}
        for source in cameras.depth_sources:
            if source in stamps:
                self.depth.delivered(source.camera, stamps[source])
            else:
                self.depth.failed(source.camera, cameras.problems[source])
        self.counts.update(source.name for source in stamps)
        if any(stamp > self.state.stamp for stamp in stamps.values()):
            self.poll_state()
        return shots

    def check_state(self, max_age_sec: float) -> SpotState:
        state = self.state
        age = time.time() - state.stamp
        if abs(age) > max_age_sec:
            stale = f"the robot's state is {age:.1f} s old; check the network, and whether a clock has jumped"
            if age < 0:
                stale = f"the robot's state is stamped {-age:.1f} s ahead; its clock or this machine's has jumped"
            raise SagaError(*self._state_error or (stale, Code.NO_SENSOR_DATA))
        self._connection.clock.check()
        return state
