"""The console node: serves the page, and listens to the robot only while one is open."""

import os
from functools import partial
from typing import Any, Protocol

from viser import ClientHandle

from saga_console.access import TOKEN_VARIABLE
from saga_console.nodes.cockpit import Cockpit
from saga_console.nodes.desk import Desk
from saga_console.nodes.health_view import HealthView
from saga_console.nodes.icub_view import ICubView
from saga_console.nodes.settings import Parameters
from saga_console.server import Server
from saga_ros.nodes.base import OK, Health, SagaNode, run

TICK_SEC = 0.5


class Part(Protocol):
    """Opened with the first page, ticked meanwhile, and closed with the last."""

    def open(self) -> None: ...

    def tick(self) -> None: ...

    def close(self) -> None: ...


class Console(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("console", Parameters(), **options)

    def activate(self) -> None:
        server = Server(self.params.host, self.params.port, os.environ.get(TOKEN_VARIABLE, ""))
        self.url, self._desk, self._pages = server.url, Desk(self, server), set[int]()
        icub = ICubView(self._desk)
        self._cockpit = None if self.params.icub_only else Cockpit(self._desk, icub)
        self._parts: list[Part] = [HealthView(self._desk), icub, *filter(None, [self._cockpit])]
        self._timer = self.every(TICK_SEC, self._tick)
        self._timer.cancel()

        @server.on_client_connect
        async def _(page: ClientHandle) -> None:
            self._desk.post(partial(self._arrive, page))

        @server.on_client_disconnect
        async def _(page: ClientHandle) -> None:
            self._desk.post(partial(self._depart, page))

        print(f"the console is at {self.url}", flush=True)  # The log would publish its token on /rosout.

    def deactivate(self) -> None:
        if self._cockpit:
            self._cockpit.shut_down()
        for part in self._parts if self._pages else ():
            part.close()
        self._desk.close()

    def health(self) -> Health:
        return OK, "serving", {"pages": len(self._pages)}

    def _arrive(self, page: ClientHandle) -> None:
        self._pages.add(page.client_id)
        if len(self._pages) == 1:
            for part in self._parts:
                part.open()
            self._timer.reset()
        self._tick()

    def _depart(self, page: ClientHandle) -> None:
        self._pages.discard(page.client_id)
        if self._cockpit:
            self._cockpit.goals.lose(page)
        if not self._pages:
            self._timer.cancel()
            for part in self._parts:
                part.close()

    def _tick(self) -> None:
        for part in self._parts:
            part.tick()


def main() -> None:
    run(Console)


if __name__ == "__main__":
    main()
