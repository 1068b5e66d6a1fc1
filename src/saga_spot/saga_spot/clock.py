"""The robot's clock as seen from ours.

The SDK's own thread synchronises once a minute, which is too seldom for clocks that drift as those of virtual machines
do. It also ends at its first failed call, and goes on claiming to be in sync. So we ask for the estimates ourselves.
"""

import math
import time
from collections.abc import Callable

from saga_core.errors import Code, SagaError
from saga_spot.threads import Loop

RESYNC_SEC, RETRY_SEC = 2.0, 0.1
FAILURES = 3
"""Fewer failures in a row are passed over."""
MAX_AGE_SEC = 20.0


class Clock:
    """Calls `synchronise` now, and again in the background until it is closed."""

    def __init__(self, synchronise: Callable[[], float]) -> None:
        """`synchronise` returns the robot's clock minus ours, or raises `SagaError`."""
        self._synchronise = synchronise
        self.skew_sec = synchronise()
        self._synchronised = time.monotonic()
        self._due = self._synchronised + RESYNC_SEC
        self._failures, self._cause = 0, ("", Code.NONE)
        self._loop = Loop(self._step, RETRY_SEC, on_crash=lambda error: None)  # `check` notices that by the age.

    def hurry(self) -> None:
        self._due = -math.inf

    def check(self) -> None:
        """Raise unless `skew_sec` can be trusted with a motion."""
        if self._failures >= FAILURES:
            raise SagaError(*self._cause)
        if (age := time.monotonic() - self._synchronised) > MAX_AGE_SEC:
            raise SagaError(f"the robot's clock was last read {age:.0f} s ago; check the network", Code.ROBOT_FAULT)

    def close(self) -> None:
        self._loop.close()

    def _step(self) -> None:
        if time.monotonic() < self._due:
            return
        try:
            self.skew_sec = self._synchronise()
        except SagaError as error:
            self._cause, self._failures = (str(error), error.code), self._failures + 1
        else:
            self._synchronised, self._failures = time.monotonic(), 0
            self._due = self._synchronised + RESYNC_SEC
