"""Slow work beside a single-threaded executor, which rclpy runs much faster than its multi-threaded one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from rclpy.task import Future

T = TypeVar("T")


class Worker:
    """One thread, so that a model stays on it. Jobs run in order.

    A callback that awaits a job keeps its callback group busy, so give it a group of its own.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=node.get_name())

    async def run(self, job: Callable[[], T]) -> T:
        """Await this in an `async` callback: it returns or raises what the job does, while other callbacks go on."""
        finished = Future()
        result = self._thread.submit(job)
        result.add_done_callback(lambda _: self._wake(finished))
        await finished
        return result.result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _wake(self, finished: Any) -> None:
        finished.set_result(None)
        if executor := self._node.executor:
            executor.wake()
