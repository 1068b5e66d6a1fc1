"""Runs the whole spot graph on one task after another, and prints each process's memory and load, and missed periods.

commands  The driver's, at 10 Hz. A period is missed when its command is over half a period late.
chunks    The policy's, one for each depth snapshot. A period is missed when the gap between two rounds up to one more.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from saga_interfaces.msg import ActionChunk

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_core.chunks import STEP_SEC
from saga_core.errors import Code
from saga_executive.clients.tasks import Goal, TaskClient
from saga_ros import domains, names
from saga_ros.clients.session import Session
from saga_ros.topics import CAMERAS
from saga_sim.server import referee

SETTLE_SEC = 1.0
STAND_IN, STAND_IN_PERIOD_SEC = Path(__file__).parents[1] / "tests/spot/spot_ros2.py", 1 / 3


def missed(done: int, periods: int) -> dict[str, float]:
    return {"sent": done, "missed_periods": periods, "missed_percent": round(100 * periods / max(1, done + periods), 2)}


def memory(minutes: list[float], megabytes: list[float]) -> dict[str, object]:
    """The slope is that of the second half, by when caches and shared memory have filled."""
    half = len(minutes) // 2
    slope = round(60 * np.polyfit(minutes[half:], megabytes[half:], 1)[0], 1) if half > 1 else None
    first, middle, last = (round(megabytes[index]) for index in (0, half, -1))
    return {"first_mb": first, "middle_mb": middle, "last_mb": last, "mb_per_hour": slope}


def soak(seed: int, minutes: float, driver: str) -> dict[str, object]:
    outcomes: Counter[str] = Counter()
    figures: dict[str, str] = {}
    samples: list[list[float]] = []
    arrivals: dict[str, float] = {}
    gaps: Counter[int] = Counter()

    def count(chunk: Any) -> None:
        if chunk.goal_id.endswith("acting"):
            now, period_sec = time.monotonic(), STEP_SEC if driver == "saga" else STAND_IN_PERIOD_SEC
            gaps[max(0, round((now - arrivals.get(chunk.goal_id, now)) / period_sec) - 1)] += 1
            arrivals[chunk.goal_id] = now

    def note(report: Any) -> None:
        if report.status[0].name == "/driver":
            figures.update({entry.key: entry.value for entry in report.status[0].values})

    with (
        runner.start("spot", {"sim": "true", "seed": str(seed), "driver": driver}, quiet=True) as graph,
        ExitStack() as stack,
        Session("soak") as session,
        TaskClient(session) as client,
    ):

        def settle() -> None:
            end = time.monotonic() + SETTLE_SEC
            session.wait(lambda: time.monotonic() > end)

        if driver == "spot_ros2":
            command = [sys.executable, str(STAND_IN), str(graph.folder / "robot"), "", *CAMERAS]
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        graph.wait_until_ready()
        processes = {child.process.executable: psutil.Process(child.popen.pid) for child in graph.children}
        for process in processes.values():
            process.cpu_percent()
        truth, began = referee.connect(graph.folder / REFEREE), time.monotonic()
        session.node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, note, 10)
        session.node.create_subscription(ActionChunk, names.CHUNKS, count, 10)
        while time.monotonic() - began < 60 * minutes:
            client.send(Goal(instruction=truth.instruction()))
            result = client.result()
            settle()
            graph.check()
            outcome = Code(result.code).name if result.code else "succeeded" if truth.succeeded() else "missed"
            outcomes[outcome] += 1
            samples.append([(time.monotonic() - began) / 60, *(p.memory_info().rss / 1e6 for p in processes.values())])
            print(f"{samples[-1][0]:.1f} min: {outcome} ({result.message})", file=sys.stderr)
            truth.reset()
            settle()
        load = {name: round(process.cpu_percent()) for name, process in processes.items()}

    times, *sizes = np.transpose(samples).tolist()
    return {
        "minutes": round(times[-1], 1),
        "tasks": outcomes,
        "commands": missed(int(figures["commands"]), int(figures["missed periods"])),
        "chunks": missed(gaps.total(), sum(gaps.elements())),
        "memory": {name: memory(times, mb) for name, mb in zip(processes, sizes, strict=True)},
        "percent_of_a_core": load,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30.0, help="no task is begun after this long")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--driver", choices=("saga", "spot_ros2"), default="saga", help="the latter is a stand-in")
    args = parser.parse_args()
    with domains.private():
        print(json.dumps(soak(args.seed, args.minutes, args.driver), indent=1))
