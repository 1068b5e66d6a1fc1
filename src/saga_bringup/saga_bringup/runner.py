"""Starts a graph's processes where `launch` is not installed."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from saga_bringup import configuration, description
from saga_bringup.description import Process
from saga_core import extras
from saga_core.errors import Code, SagaError
from saga_ros import domains

STOP_SEC = 15.0
_EXTRA_OF = {"saga_console": "console", "saga_sim": "sim", "saga_spot": "spot"}
_PR_SET_PDEATHSIG = 1
_PRCTL = ctypes.CDLL(None).prctl
_LOGGING = {
    "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{severity}] [{name}] {message}",
    "RCUTILS_COLORIZED_OUTPUT": "0",
    "RCUTILS_LOGGING_USE_STDOUT": "1",
    "RCUTILS_LOGGING_BUFFERED_STREAM": "0",
}


def _detach() -> None:
    os.setpgrp()  # Ctrl-C then reaches us alone, and we stop things in order.
    _PRCTL(_PR_SET_PDEATHSIG, signal.SIGTERM)


class Child:
    """A running process, which is stopped even if ours is killed."""

    def __init__(self, process: Process, environment: Mapping[str, str], quiet: bool) -> None:
        self.process, self.ready, self.cause = process, not process.is_node, ""
        if not process.module and not shutil.which(process.executable):
            raise SagaError(f"{process.executable} is not installed")
        program = [sys.executable, "-m", process.module] if process.module else [process.executable]
        self.popen = subprocess.Popen(
            [*program, *process.arguments],
            env={**process.environment, **os.environ, **environment, **_LOGGING},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
            preexec_fn=_detach,
        )
        self._reader = threading.Thread(target=self._read, args=(quiet,), daemon=True)
        self._reader.start()

    def has_ended(self) -> bool:
        """Whether it has ended well. Raises its last words if it has failed."""
        if status := self.popen.poll():
            self._reader.join(1.0)
            name = self.process.executable
            raise SagaError(f"{name}: {self.cause or f'ended with status {status}'}", Code.NODE_SILENT)
        return status == 0

    def _read(self, quiet: bool) -> None:
        for line in self.popen.stdout or ():
            if line.startswith("[FATAL]"):
                self.cause = line.split("] ", 2)[-1].strip()
            elif line.startswith("[INFO]") and line.endswith("] ready\n"):
                self.ready = True
            elif not (quiet and line.startswith(("[INFO]", "[WARN]"))):
                print(line, end="", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Running:
    """`folder` is the graph's private one. `environment` holds what a process needs to join a private graph."""

    children: Sequence[Child]
    folder: Path
    environment: Mapping[str, str]

    def has_ended(self) -> bool:
        """Raises if a process has failed."""
        return any([child.has_ended() for child in self.children])  # noqa: C419

    def check(self) -> None:
        if self.has_ended():
            raise SagaError("a process of the graph has ended", Code.NODE_SILENT)

    def wait_until_ready(self) -> None:
        """Until every node is active, or a process ends. A first run downloads models, so there is no time limit."""
        while not self.has_ended() and not all(child.ready for child in self.children):
            time.sleep(0.05)


@contextmanager
def start(name: str, arguments: Mapping[str, str], quiet: bool = False) -> Iterator[Running]:
    """Run a graph for the length of the block. With `quiet`, only its errors are shown."""
    graph = description.load(name)
    values = graph.values(arguments)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="saga-")))
        processes = configuration.prepare(graph, values, folder)
        extras.require("ros", *(_EXTRA_OF[each.package] for each in processes if each.package in _EXTRA_OF))
        environment: Mapping[str, str] = {}
        if graph.private:
            domain_id, reservation = domains.reserve()
            stack.enter_context(reservation)
            environment = domains.localhost_settings(domain_id)
        children: list[Child] = []
        stack.callback(_stop, children)
        children.extend(Child(process, environment, quiet) for process in processes)
        yield Running(children, folder, environment)


def _stop(children: Sequence[Child]) -> None:
    """Nodes go first, so that a driver can still stop the simulated robot and return its lease."""
    for is_node in (True, False):
        group = [child.popen for child in children if child.process.is_node == is_node]
        for popen in group:
            popen.terminate()
        for popen in group:
            try:
                popen.wait(STOP_SEC)
            except subprocess.TimeoutExpired:
                popen.kill()
                popen.wait()
