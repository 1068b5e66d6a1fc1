"""From bags to folders that hold their reports."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from saga_bags.bag import Bag
from saga_bags.episodes import find_episodes
from saga_bags.mapping import TopicMapping
from saga_bags.survey import survey
from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_core.subtasks import Subtask
from saga_workflows.replay.report import render
from saga_workflows.replay.run import Models, Replay
from saga_workflows.replay.summary import summarise
from saga_workflows.replay.table import chunk_table
from saga_workflows.workers import Workers

Summary = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """With no `subtask`, each marked episode has its own. `start` and `end` are seconds into a bag."""

    models: Models
    subtask: Subtask | None = None
    mapping: TopicMapping | None = None
    start: float = 0.0
    end: float = math.inf
    seed: int = 0


def replay_one(path: Path, out: Path, request: Request, draft: Path | None = None) -> Summary:
    """Writes into `out`; or else, with no progress bar, into a `draft` folder that is to be moved there."""
    folder = draft or out
    with Bag(path) as bag:
        found = survey(bag, request.mapping)
        episodes = find_episodes(bag, request.subtask, request.start, request.end, found.markers)
        layout = "{l_bar}{bar}| {n:.0f} s of the bag"
        bar = tqdm(total=bag.duration, bar_format=layout, leave=False, disable=True if draft else None)
        with bar, chunk_table(folder / "chunks.csv") as write:
            replay = Replay(bag, found.layout, request.models, request.seed, write, lambda at: bar.update(at - bar.n))
            results = replay.run(episodes)
    summary = summarise(replay, found) | {"report": str(out / "report.html")}
    for name, text in ("report.html", render(summary, results)), ("summary.json", json.dumps(summary, indent=1)):
        with atomically(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="replace")
    return summary


def replay_many(paths: Sequence[Path], out: Path, request: Request, workers: Workers) -> list[Summary]:
    """A folder for each bag, named after it. One that is refused has only `bag` and `error`, and stops no other."""
    repeated = Counter(path.resolve().name for path in paths)
    homes = [
        out / (name if repeated[name := path.resolve().name] == 1 else f"{name}-{number}")
        for number, path in enumerate(paths, 1)
    ]
    checkpoint = request.models.checkpoint
    request = replace(request, models=replace(request.models, checkpoint=checkpoint and checkpoint.resolve()))
    summaries = {}
    jobs = [(path.absolute(), home) for path, home in zip(paths, homes, strict=True)]
    for (_, home), (summary, files) in workers.map(_drafting(request), jobs, "bags"):
        summaries[home] = summary
        for name, content in files.items():
            with atomically(home / name) as temporary:
                temporary.write_bytes(content)
    return [summaries[home] for home in homes]


def _drafting(request: Request) -> Callable[[tuple[Path, Path]], tuple[Summary, dict[str, bytes]]]:
    """A worker may be on another machine, so it hands its files back."""

    def draft(job: tuple[Path, Path]) -> tuple[Summary, dict[str, bytes]]:
        with tempfile.TemporaryDirectory() as folder:
            try:
                summary = replay_one(*job, request, Path(folder))
            except SagaError as error:
                return {"bag": str(job[0]), "error": str(error)}, {}
            return summary, {file.name: file.read_bytes() for file in Path(folder).iterdir()}

    return draft
