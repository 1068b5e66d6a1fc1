"""Trials from the live topics, one at a time."""

from collections.abc import Callable, Sequence

from saga_core.errors import Code, SagaError
from saga_ros.clients.session import Session
from saga_tool_use.events import Event, Watcher
from saga_tool_use.nodes.feed import Feed, Frames

SILENCE_SEC = 10.0


class LiveTrials:
    def __init__(self, session: Session, cameras: Sequence[str]) -> None:
        self._session, self._cameras = session, cameras

    def watch(self, ready: Callable[[], None]) -> Event:
        """Subscribes anew each time, so that setting up a trial is never taken for one."""
        watcher, events = Watcher(), []

        def add(frames: Frames) -> None:
            events.append(watcher.add(frames.stamp, frames.images))

        def wait(condition: Callable[[], Event | bool | None]) -> None:
            self._session.wait(lambda: condition() or feed.silent_sec > SILENCE_SEC)
            if not condition():
                raise SagaError(f"{feed.trouble()}; is `saga up icub` running?", Code.NO_SENSOR_DATA)

        feed = Feed(self._session.node, self._cameras, add)
        try:
            wait(lambda: watcher.at_rest)
            ready()
            wait(lambda: any(events))
            return next(filter(None, events))
        finally:
            feed.close()
