"""Writes the takes of one recording as episode files, and reports what was kept and what was dropped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from saga_core.episodes import SUFFIX
from saga_core.errors import SagaError
from saga_workflows.dataset.takes import Take


@dataclass
class Report:
    """Of one bag or store. `dropped` counts frames by cause, and `skipped` names the takes that gave no episode."""

    path: Path
    episodes: int = 0
    steps: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        details = [f"dropped {count} frames: {cause}" for cause, count in self.dropped.most_common()]
        details += [f"skipped {line}" for line in self.skipped] + self.notes
        return [f"{self.path}: {self.episodes} episodes, {self.steps} steps", *(f"  {line}" for line in details)]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "path": str(self.path)}


def convert(takes: Iterable[Take], folder: Path, report: Report) -> None:
    """Episodes that an earlier conversion left in the folder go once this one has given some."""
    stale = set(folder.glob(f"*{SUFFIX}"))
    for number, take in enumerate(takes):
        name, path = f"episode {number} ({take.name})", folder / f"{number:04d}{SUFFIX}"
        try:
            episode = take.episode()
        except SagaError as error:
            report.skipped.append(f"{name}: {error}")
        else:
            episode.save(path)
            stale.discard(path)
            report.episodes, report.steps = report.episodes + 1, report.steps + len(episode.stamps)
            report.notes += [f"{name}: {note}" for note in take.notes]
        report.dropped += take.dropped
    for path in stale if report.episodes else ():
        path.unlink()
