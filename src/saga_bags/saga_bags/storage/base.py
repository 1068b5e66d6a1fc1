"""What every kind of storage file provides."""

from abc import ABC, abstractmethod
from array import array
from dataclasses import dataclass
from pathlib import Path


class DamageError(Exception):
    """Part of a file cannot be read; the rest may be fine."""


@dataclass(frozen=True)
class Channel:
    """`type` is spelled as in ROS 2, and `encoding` is "cdr" or "ros1" for messages that we can decode."""

    topic: str
    type: str
    encoding: str


class Storage(ABC):
    """One open file.

    Attributes:
        rows: For each message its channel, the nanosecond of its recording, and the two numbers that `read` takes.
        lost: At least this many messages are missing from `rows`.
        damage: What is wrong with the file, to follow its name; empty if nothing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[int, Channel] = {}
        self.rows = array("q")
        self.lost = 0
        self.damage = ""

    @abstractmethod
    def read(self, block: int, offset: int) -> memoryview:
        """One serialised message. Raises DamageError."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the file and of caches. A later `read` takes them again."""
