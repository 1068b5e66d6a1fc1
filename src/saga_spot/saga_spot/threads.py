"""Background work that cannot die unnoticed."""

import threading
import time
from collections.abc import Callable


class Loop:
    """Calls `step` on its own thread, at most once a period, until it is closed or `step` raises."""

    def __init__(self, step: Callable[[], object], period_sec: float, on_crash: Callable[[Exception], None]) -> None:
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(step, period_sec, on_crash), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self, step: Callable[[], object], period_sec: float, on_crash: Callable[[Exception], None]) -> None:
        due = time.monotonic()
        try:
            while not self._closing.wait(due - time.monotonic()):
                step()
                due = max(due + period_sec, time.monotonic())
        except Exception as error:
            on_crash(error)
