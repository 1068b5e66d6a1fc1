"""Runs a world in step with the wall clock, on the one thread that may touch it."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from saga_core.arrays import Floats
from saga_core.robot import RobotState
from saga_sim.server.motion import Motion
from saga_sim.server.power import Power
from saga_sim.server.referee import LOG_LENGTH
from saga_sim.world import World

STEP_SEC = 0.02
MAX_LAG_SEC = 0.3
"""Time that a starved simulator loses beyond this is skipped, as if the robot had paused."""
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Reading:
    """The state, in local time, with the angles of the arm's joints and the finger."""

    state: RobotState
    joints: Floats
    holding: bool


class Realtime:
    """Any thread may read `reading`. `lock` guards `motion` and power."""

    def __init__(self, world: World, power: Power, lock: threading.Lock) -> None:
        self.world, self.floor_z = world, world.floor_z
        self.motion = Motion(world.state())
        self.log: deque[RobotState] = deque(maxlen=LOG_LENGTH)
        self._power, self._lock = power, lock
        # Not a SimpleQueue, whose `get` can wait for ever when its timeout is short.
        self._jobs: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue()
        self._time, self._closed = time.time(), False
        self.reading = self._read()

    def call(self, job: Callable[[], T]) -> T:
        """From any other thread: run `job` on the world's, once the world has caught up with the clock."""
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                future.cancel()
            self._jobs.put((job, future))
        return future.result()

    def begin_anew(self) -> None:
        """On the world's thread, after something else has moved the world: forget its commands and its past."""
        with self._lock:
            self.motion.rest_at(self.world.state())
        self._time = time.time()
        self.reading = self._read()
        self.log.clear()

    def close(self) -> None:
        """Cancel the calls that wait, and all later ones."""
        with self._lock:
            self._closed = True
        while not self._jobs.empty():
            self._jobs.get()[1].cancel()

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            try:
                job, future = self._jobs.get(timeout=min(STEP_SEC, max(0.0, self._time + STEP_SEC - time.time())))
            except queue.Empty:
                self._catch_up()
                continue
            self._catch_up()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    def _catch_up(self) -> None:
        now, motion = time.time(), self.motion
        self._time = min(now, max(self._time, now - MAX_LAG_SEC))
        while self._time + STEP_SEC <= now:
            with self._lock:
                self._power.enforce()
                if not self._power.motors_on:
                    motion.halt()
                motion.step(self._time, STEP_SEC)
            self.world.drive(motion.fixed_from_body, motion.fixed_from_hand, motion.gripper_open, STEP_SEC)
            self._time += STEP_SEC
            self.reading = self._read()
            self.log.append(self.reading.state)

    def _read(self) -> Reading:
        world = self.world
        state = replace(world.state(), stamp=self._time)
        squeezing = state.gripper_open > self.motion.gripper_open + 0.02
        return Reading(state, world.joints(), squeezing and bool(world.touching("finger") & world.touching("arm_wr1")))
