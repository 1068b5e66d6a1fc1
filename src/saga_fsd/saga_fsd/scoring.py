"""Scores replies on VABench. An answer that cannot be used is a failure, and is never left out."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from saga_core.arrays import Floats
from saga_core.errors import SagaError
from saga_fsd import prompts
from saga_fsd.answers import Answer
from saga_fsd.coordinates import PADDED_SQUARE, Coordinates
from saga_fsd.drawing import draw_trace
from saga_fsd.metrics import TraceError, point_accuracy, trace_error
from saga_fsd.served import said
from saga_fsd.vabench import Item
from saga_vlm.errors import UnusableReply

if TYPE_CHECKING:  # Importing the client takes half a second.
    from saga_vlm.client import Server

FRAMES = {"padded_square": PADDED_SQUARE, "per_axis": Coordinates(999)}
"""FSD reports trace errors in the first frame, and Embodied-R1 in the second."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """`answer` is None where the reply could not be used."""

    item: Item
    answer: Answer | None

    @property
    def failed(self) -> bool:
        return self.answer is None or (self.item.query == "trace" and len(self.answer.points) < 2)

    def trace(self) -> Floats:
        """A failure gets the worst trace that an answer could hold: the corner furthest from each true point."""
        if self.answer is None or self.failed:
            return np.where(self.item.truth < np.divide(self.item.size, 2), self.item.size, 0.0)
        return self.answer.points


def summarise(attempts: Sequence[Attempt]) -> dict[str, Any]:
    figures: dict[str, Any] = {"items": len(attempts), "failures": sum(attempt.failed for attempt in attempts)}
    if places := [attempt for attempt in attempts if attempt.item.query == "place"]:
        shares = [point_accuracy(each.answer, each.item.truth) if each.answer else 0.0 for each in places]
        figures["point_accuracy"] = 100 * float(np.mean(shares))
    if traces := [attempt for attempt in attempts if attempt.item.query == "trace"]:
        for name, frame in FRAMES.items():
            errors = [
                trace_error(*(frame.from_pixels(trace, each.item.size) for trace in (each.trace(), each.item.truth)))
                for each in traces
            ]
            figures[name] = _mean(errors)
            if any(each.failed for each in traces) and not all(each.failed for each in traces):
                answered = [error for error, each in zip(errors, traces, strict=True) if not each.failed]
                figures[f"{name}_answered_only"] = _mean(answered)
    return figures


def judge(server: "Server", attempt: Attempt, cancel: threading.Event | None = None) -> float | None:
    """From 1 to 10 for a trace drawn on its image: 1 for a failure, and None where the judge gives no score."""
    if attempt.failed:
        return 1.0
    picture = draw_trace(attempt.item.image(), attempt.trace())
    try:
        verdict = said(server.ask(picture, prompts.fill(prompts.JUDGE, attempt.item.instruction), cancel))
    except UnusableReply:
        return None
    score = re.search(r"score\W{0,6}(\d+(?:\.\d+)?)", verdict, re.IGNORECASE)
    return float(score[1]) if score and 1 <= float(score[1]) <= 10 else None


def summarise_log(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """For the pairs of traces that Embodied-R1's code logs, which are already in its frame."""
    errors, failures, gaps = [], 0, []
    for number, row in enumerate(rows, 1):
        try:
            predicted, true = (np.array(row[key] or np.empty((0, 2)), float) for key in ("pred_traj", "ans_traj"))
            if not len(true) or any(t.shape[1:] != (2,) or not np.isfinite(t).all() for t in (predicted, true)):
                raise ValueError
            failures += len(predicted) < 2
            errors.append(trace_error(predicted if len(predicted) > 1 else np.where(true < 500, 999.0, 0.0), true))
            if row.get("rmse") is not None and row.get("mae") is not None:
                gaps += [abs(errors[-1].rmse - row["rmse"]), abs(errors[-1].mae_per_axis - row["mae"])]
        except (KeyError, TypeError, ValueError):
            raise SagaError(f"record {number} needs pred_traj and ans_traj, each a list of [x, y]") from None
    agreement = {"largest_difference_from_log": max(gaps)} if gaps else {}
    return {"items": len(rows), "failures": failures, "per_axis": _mean(errors), **agreement}


def read_records(path: Path) -> list[dict[str, Any]]:
    """The objects of a file with one in each line."""
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                records.append({**json.loads(line)})
        except (TypeError, ValueError):
            raise SagaError(f"line {number} of {path} is not a JSON object in UTF-8") from None
    return records


def _mean(errors: Sequence[TraceError]) -> dict[str, float]:
    return {name: float(np.mean([getattr(error, name) for error in errors])) for name in asdict(errors[0])}
