"""A graph with its console, for as long as someone wants to try a demo by hand."""

import os
import signal
import socket
import sys
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from saga_bringup import runner
from saga_console.access import TOKEN_VARIABLE, Access

HOST, USUAL_PORT = "127.0.0.1", 8080


@contextmanager
def attended(graph_name: str, arguments: Mapping[str, str]) -> Iterator[runner.Running]:
    """Ctrl-C ends the block quietly. The page is opened where there is a screen."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("starting the graph; a first run also downloads the vision models", file=sys.stderr)
    port = _free_port()
    with_console = {**arguments, "console": "true", "console_port": str(port)}
    with runner.start(graph_name, with_console, quiet=True) as graph:
        graph.wait_until_ready()
        graph.check()
        url = f"http://{HOST}:{port}{Access.at(HOST, os.environ.get(TOKEN_VARIABLE, '')).root}"
        print(f"ready: open {url} in a browser; Ctrl-C ends the demo", file=sys.stderr, flush=True)
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            webbrowser.open(url)
        with suppress(KeyboardInterrupt):
            yield graph


def _free_port() -> int:
    with suppress(OSError), socket.create_server((HOST, USUAL_PORT)):
        return USUAL_PORT
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])
