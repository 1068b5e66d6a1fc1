"""What the console's parts share: the node, the page, and the one thread that they all run on."""

import asyncio
import queue
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from viser import ClientHandle

from saga_console import markup
from saga_console.controls import Controls
from saga_console.markup import Tone
from saga_console.monitors import Monitors
from saga_console.nodes.settings import Parameters
from saga_console.server import Server
from saga_console.stage import Stage
from saga_core.errors import SagaError

Job = Callable[[], object]


class Desk:
    """viser's threads only post jobs, which the node's thread runs in order."""

    def __init__(self, node: Any, server: Server) -> None:
        self.node, self.server = node, server
        self.params: Parameters = node.params
        self.folder = Path(self.params.folder).expanduser()
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._wake = node.create_guard_condition(self._work)
        self._closed = False
        gui = server.gui
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False, brand_color=(51, 140, 230))
        gui.add_html(markup.STYLE)
        self.stage = Stage(server)
        self.monitors = Monitors(gui, beside_stage=not self.params.icub_only)

    @cached_property
    def controls(self) -> Controls:
        """Laid out on first use, as the iCub's graphs have none."""
        return Controls(self.server.gui)

    def post(self, job: Job) -> None:
        """From any thread."""
        if not self._closed:
            self._jobs.put(job)
            self._wake.trigger()

    def on(
        self, register: Callable[[Any], Any], handler: Callable[[ClientHandle], object], after_sec: float = 0
    ) -> None:
        """Handle a control's events that come from a page, and not from our own changes to it."""

        async def posted(event: Any) -> None:
            if event.client is not None and after_sec:
                asyncio.get_running_loop().call_later(after_sec, self.post, partial(handler, event.client))
            elif event.client is not None:
                self.post(partial(handler, event.client))

        register(posted)

    def attempt(self, job: Job) -> None:
        """A refusal goes to the page, and the node lives on."""
        try:
            job()
        except (SagaError, OSError) as error:
            self.controls.say(Tone.FAULT, "That did not work", str(error))

    def close(self) -> None:
        self._closed = True
        self.server.stop()
        self.node.destroy_guard_condition(self._wake)

    def _work(self) -> None:
        while not (self._closed or self._jobs.empty()):
            self.attempt(self._jobs.get())
