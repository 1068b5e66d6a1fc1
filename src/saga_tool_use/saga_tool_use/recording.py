"""Leads an operator through a lab's own trials, and stores them in the paper's layout."""

import random
import sys
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from saga_core.errors import SagaError
from saga_tool_use import datasets
from saga_tool_use.events import Event
from saga_tool_use.labels import Labels

MAX_TRIALS = 100_000

Watch = Callable[[Callable[[], None]], Event]
"""Calls its argument once the view is still, and returns the next event."""


def plan(
    root: Path,
    objects: Sequence[str],
    tools: Sequence[str],
    actions: Sequence[str],
    repetitions: int,
    cameras: Sequence[str],
) -> list[Path]:
    """The OBJECT/TOOL/ACTION folder of each trial that is missing, in shuffled rounds.

    Recorded in blocks, trials would give their labels away by the light and the creases of the hour.
    """
    if len(objects) * len(tools) * len(actions) * repetitions > MAX_TRIALS:
        raise SagaError(f"that is more than {MAX_TRIALS} trials; ask for fewer repetitions")
    root.mkdir(parents=True, exist_ok=True)
    if datasets.holds_trials(root) and datasets.Dataset.open(root, cameras).labels.viewpoint != "operator":
        raise SagaError(
            f"the directions in {root} are the robot's, and recordings use the operator's; name a new folder"
        )
    cells = [root.joinpath(*names) for names in product(objects, tools, actions)]
    missing = [(turn, cell) for cell in cells for turn in range(len(datasets.repetitions_in(cell)), repetitions)]
    random.shuffle(missing)
    return [cell for _, cell in sorted(missing, key=lambda trial: trial[0])]


def conduct(cells: Sequence[Path], cameras: Sequence[str], watch: Watch) -> int:
    """Ask for each trial and store it, until all are done or the operator stops. Returns how many were stored."""
    stored: list[list[Path]] = []
    try:
        while len(stored) < len(cells) or _ask("Enter finishes; r takes the last trial back.", stored):
            cell = cells[len(stored)]
            thing, tool, action = cell.parts[-3:]
            task = f"{tool}, {Labels((), (), 'operator').spell(action)}"
            prompt = f"[{len(stored) + 1}/{len(cells)}] {thing}: {task}. Put the tool out of view, then press Enter"
            if _ask(f"{prompt} (r takes the last trial back).", stored):
                continue
            event = watch(lambda: _say("Go. Lay the tool down in view, and take your hand away."))
            images = {camera: (p.before.image, p.after.image) for camera, p in zip(cameras, event.pairs, strict=True)}
            stored.append(datasets.add_trial(cell, images))
            _say(f"Saved {stored[-1][0]}")
    except (EOFError, KeyboardInterrupt):
        pass
    return len(stored)


def _ask(prompt: str, stored: list[list[Path]]) -> bool:
    """Wait for Enter. Returns whether the operator took the last trial back instead."""
    _say(prompt)
    if input().strip().lower() != "r":
        return False
    for path in stored.pop() if stored else ():
        path.unlink()
    return True


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
