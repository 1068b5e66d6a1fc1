"""Runs the whole spot graph on one task after another, and prints each node's memory and the missed control periods."""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_core.errors import Code
from saga_executive.clients.tasks import Goal, TaskClient
from saga_ros import domains, names
from saga_ros.clients.session import Session
from saga_sim.server import referee

SETTLE_SEC = 1.0


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def memory(minutes: list[float], megabytes: list[float]) -> dict[str, object]:
    """The slope is that of the second half, by when caches and shared memory have filled."""
    half = len(minutes) // 2
    slope = round(60 * np.polyfit(minutes[half:], megabytes[half:], 1)[0], 1) if half > 1 else None
    first, middle, last = (round(megabytes[index]) for index in (0, half, -1))
    return {"first_mb": first, "middle_mb": middle, "last_mb": last, "mb_per_hour": slope}


def soak(seed: int, minutes: float) -> dict[str, object]:
    outcomes: Counter[str] = Counter()
    figures: dict[str, str] = {}
    samples: list[list[float]] = []

    def note(report: Any) -> None:
        if report.status[0].name == "/driver":
            figures.update({entry.key: entry.value for entry in report.status[0].values})

    with (
        runner.start("spot", {"sim": "true", "seed": str(seed)}, quiet=True) as graph,
        Session("soak") as session,
        TaskClient(session) as client,
    ):

        def settle() -> None:
            end = time.monotonic() + SETTLE_SEC
            session.wait(lambda: time.monotonic() > end)

        graph.wait_until_ready()
        truth, began = referee.connect(graph.folder / REFEREE), time.monotonic()
        session.node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, note, 10)
        while time.monotonic() - began < 60 * minutes:
            client.send(Goal(instruction=truth.instruction()))
            result = client.result()
            settle()
            graph.check()
            outcome = Code(result.code).name if result.code else "succeeded" if truth.succeeded() else "missed"
            outcomes[outcome] += 1
            samples.append([(time.monotonic() - began) / 60, *(resident_mb(c.popen.pid) for c in graph.children)])
            print(f"{samples[-1][0]:.1f} min: {outcome} ({result.message})", file=sys.stderr)
            truth.reset()
            settle()

    times, *sizes = np.transpose(samples).tolist()
    commands, missed = int(figures["commands"]), int(figures["missed periods"])
    return {
        "minutes": round(times[-1], 1),
        "tasks": outcomes,
        "commands": commands,
        "missed_periods": missed,
        "missed_percent": round(100 * missed / max(1, commands + missed), 2),
        "memory": {c.process.executable: memory(times, mb) for c, mb in zip(graph.children, sizes, strict=True)},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30.0, help="no task is begun after this long")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with domains.private():
        print(json.dumps(soak(args.seed, args.minutes), indent=1))
