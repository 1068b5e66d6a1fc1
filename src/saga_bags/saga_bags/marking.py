"""What an operator types during a recording, as episode markers."""

import os
import re
import select
from collections.abc import Callable
from dataclasses import dataclass

from saga_bags.episodes import discard_marker, end_marker, start_marker
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask

HELP = "Enter starts and ends an episode, ROLE=TEXT... starts one with new roles, d discards the latest, q quits"
_BEFORE_ROLE = re.compile(r"\s+(?=\w+\s*=)")
_PUNCTUATION = " ,;\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"


@dataclass
class Marking:
    """`mark` gets each marker.

    Attributes:
        subtask: That of the next episode.
        count: Episodes that were started and not discarded.
    """

    mark: Callable[[str], None]
    subtask: Subtask | None = None
    count: int = 0
    running: bool = False
    quit: bool = False
    _can_discard: bool = False

    def enter(self, line: str) -> str:
        """Act on a line, and say what was done. A line that makes no sense changes nothing."""
        line = line.strip()
        if line.lower() in ("q", "quit"):
            self.quit = True
            return "finishing"
        if line.lower() in ("d", "discard"):
            return self._discard()
        if not line and self.running:
            self.mark(end_marker())
            self.running = False
            return f"episode {self.count} ended"
        if line:
            try:
                self.subtask = _parse(line)
            except SagaError as error:
                return str(error) if "=" in line else HELP
        self.mark(start_marker(self.subtask))
        self.count, self.running, self._can_discard = self.count + 1, True, True
        return f"episode {self.count} started: {self.subtask or 'no roles'}"

    def _discard(self) -> str:
        if not self._can_discard:
            return "there is no episode to discard"
        self.mark(discard_marker())
        self.count, self.running, self._can_discard = self.count - 1, False, False
        return f"episode {self.count + 1} discarded"


class Keyboard:
    """The lines that have come in on a file descriptor, without waiting for any. Its end is no reason to stop."""

    def __init__(self, descriptor: int = 0) -> None:
        self._open, self._pending = [descriptor], b""

    def lines(self) -> list[str]:
        try:
            if not select.select(self._open, [], [], 0)[0]:
                return []
            typed = os.read(self._open[0], 4096)
        except OSError:
            typed = b""
        if not typed:
            self._open = []
        *lines, self._pending = (self._pending + typed).split(b"\n")
        return [line.decode(errors="replace") for line in lines]


def _parse(line: str) -> Subtask:
    """From such as `grasp=red mug place=basket motion=slowly`, with or without quotes."""
    parts = [part.partition("=") for part in _BEFORE_ROLE.split(line)]
    texts = [(name.strip().lower() + equals, text.strip(_PUNCTUATION)) for name, equals, text in parts]
    motion = next((text for name, text in texts if name == "motion="), "")
    return Subtask.from_assignments([name + text for name, text in texts if name != "motion="], motion)
