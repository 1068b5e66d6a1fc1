"""Asks a page again and again whether it is still there."""

import threading
from collections.abc import Callable
from contextlib import suppress

from viser import ClientHandle, ViserServer

PERIOD_SEC = 0.15


class Presence:
    """Calls `answered` on a thread of its own, until closed.

    The question goes through the page's scripts and its drawing. A browser answers a WebSocket's ping even for a page
    that hangs, whose Stop button does nothing.
    """

    def __init__(self, server: ViserServer, page: ClientHandle, answered: Callable[[], None], patience_sec: float):
        self._closed = threading.Event()
        threading.Thread(target=self._ask, args=(server, page, answered, patience_sec), daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _ask(self, server: ViserServer, page: ClientHandle, answered: Callable[[], None], patience_sec: float) -> None:
        while page.client_id in server.get_clients():
            with suppress(TimeoutError):
                with suppress(RuntimeError):  # The page has closed, or has answered that it may keep no data.
                    page.local_storage.get_item("saga", timeout=patience_sec)
                if page.client_id in server.get_clients() and not self._closed.is_set():
                    answered()
            if self._closed.wait(PERIOD_SEC):
                return
