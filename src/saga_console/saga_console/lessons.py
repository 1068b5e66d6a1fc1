"""Demonstrations and tuned tasks on disk: `FOLDER/NAME/*.episode` and `FOLDER/NAME.task`."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from saga_core.episodes import SUFFIX, Episode
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask
from saga_executive.parser import parse

TASK_SUFFIX = ".task"
MAX_NAME_CHARS = 60
UNLABELLED = Subtask({"grasp": "unlabelled"})
"""Tuning ignores an episode's roles."""


@dataclass(frozen=True)
class Lesson:
    """One task's demonstrations. They carry its name's roles, if that is an instruction of one step."""

    folder: Path
    subtask: Subtask

    @classmethod
    def named(cls, root: Path, name: str) -> "Lesson":
        slug = "-".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).lower()))
        if not 0 < len(slug) <= MAX_NAME_CHARS:
            raise SagaError(f"name the task with 1 to {MAX_NAME_CHARS} letters and digits")
        steps = []
        with suppress(SagaError):
            steps = parse(name)
        return cls(root / slug, steps[0] if len(steps) == 1 else UNLABELLED)

    def count(self) -> int:
        return sum(not path.name.startswith(".") for path in self.folder.rglob(f"*{SUFFIX}"))

    def add(self, episode: Episode) -> Path:
        path = next(path for number in count(1) if not (path := self.folder / f"{number:04d}{SUFFIX}").exists())
        episode.save(path)
        return path

    @property
    def task(self) -> Path:
        return self.folder.with_suffix(TASK_SUFFIX)


def tuned_tasks(root: Path) -> dict[str, Path]:
    return {path.name: path for path in sorted(root.glob(f"*{TASK_SUFFIX}")) if not path.name.startswith(".")}
