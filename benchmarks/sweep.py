"""Times the commands and the nodes' starts, each on a small input and on one ten times larger. It prints tables.

Each command runs in a new process, as a user starts it. Processor time and peak memory are the kernel's count.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import inputs
from saga_interfaces.msg import ActionChunk

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_ros import domains, names
from saga_ros.clients.session import Session
from saga_sim.icub.dataset import WEIGHTS
from saga_sim.icub.network import YarpNetwork
from saga_sim.server import referee

SAGA = [sys.executable, "-m", "saga_bringup.cli"]
_MEASURE = """
import os, sys, time
began, to_stderr = time.monotonic(), [(os.POSIX_SPAWN_DUP2, 2, 1)]
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_stderr), 0)
print(f"{time.monotonic() - began:.2f} s, {used.ru_utime + used.ru_stime:.2f} s, {used.ru_maxrss / 1024:.0f} MB")
sys.exit(status != 0)
"""
"""A child's peak memory starts at its parent's, so a small process stands between."""


def timed(words: Sequence[object], text: str = "") -> str:
    command = [sys.executable, "-S", "-c", _MEASURE, *SAGA, *map(str, words)]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    return f"failed: {done.stderr.strip()[-1000:]}" if done.returncode else done.stdout.strip()


def commands(folder: Path, scale: int) -> Iterator[tuple[str, Sequence[object], str]]:
    """Each with its small input's size, its words and its standard input. Later ones read what earlier ones wrote."""
    (files, thing, instruction), bag = inputs.frame(folder, scale), inputs.bag(folder / "bag", 2 * scale)
    trials, model, role = inputs.trials(folder / "trials", 5 * scale), folder / "model", ["--role", inputs.BAG_ROLE]
    reply = f"<Answer><point>{[[index, 500] for index in range(5 * scale)]}</point></Answer>"
    yield "ground: 640x480", ["ground", *files, "--text", thing, "--out", folder / "heat.png"], ""
    yield "replay: 2 s of three cameras", ["replay", bag, *role, "--out", folder / "report"], ""
    yield "dataset: the same", ["dataset", bag, *role, "--out", folder / "episodes"], ""
    yield "tool train: 60 trials", ["tool", "train", trials, "--out", model], ""
    yield "tool eval: the same", ["tool", "eval", model, trials], ""
    yield "tool predict: 320x240", ["tool", "predict", model, *inputs.pair(folder, scale)], ""
    yield "fsd ask: 640x480", ["fsd", "ask", *files, "--instruction", instruction], ""
    yield "fsd parse: 5 points", ["fsd", "parse", "--profile", "fsd", "--size", "640x480"], reply
    yield "fsd eval: 300 traces", ["fsd", "eval", inputs.traces(folder / "log.jsonl", 300 * scale)], ""
    yield "fsd export: 1 episode", ["fsd", "export", "--episodes", scale, "--out", folder / "export"], ""


def offline(folders: Sequence[Path], only: str) -> None:
    for words in ["--help"], ["download"]:
        if only in words[0]:
            print(f"| {words[0]} | {timed(words)} | |", flush=True)
    for small, large in zip(commands(folders[0], 1), commands(folders[1], 10), strict=True):
        if only in small[0]:
            print(f"| {small[0]} | {timed(*small[1:])} | {timed(*large[1:])} |", flush=True)


def starts(graph: runner.Running, seen: set[str]) -> None:
    """A row for each node that was not seen before, as it becomes active."""
    began = time.monotonic()
    waiting = [child for child in graph.children if child.process.is_node and child.process.executable not in seen]
    seen.update(child.process.executable for child in waiting)
    while waiting and not graph.has_ended():
        for child in [child for child in waiting if child.ready]:
            process = Path(f"/proc/{child.popen.pid}")
            ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
            peak_kb = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
            figures = f"{time.monotonic() - began:.2f} s, {ticks / os.sysconf('SC_CLK_TCK'):.2f} s"
            print(f"| {child.process.executable} starts | {figures}, {peak_kb / 1024:.0f} MB | |", flush=True)
            waiting.remove(child)
        time.sleep(0.02)


def live(folder: Path) -> None:
    seen: set[str] = set()
    with runner.start("fsd", {"sim": "true", "seed": str(inputs.SEED)}, quiet=True) as graph:
        starts(graph, seen)
        record = ["record", "--role", "grasp=mug", "--seconds"]
        small, large = (timed([*record, seconds, "--out", folder / f"recorded{seconds}"]) for seconds in (3, 30))
        print(f"| record: 3 s | {small} | {large} |")
        for words in ["stop"], ["do", "--look"], ["doctor"]:
            print(f"| {' '.join(words)} | {timed(words)} | |", flush=True)
    with YarpNetwork() as network:
        playing = {"bag": str(inputs.bag(folder / "live", 2)), "model": str(WEIGHTS)}
        others = {
            "icub": {"model": str(WEIGHTS), "yarp_python": network.python, "console": "true", "console_port": "0"},
            "icub_replay": {**playing, "topics": "/camera/hand/compressed"},
            "replay": {"bag": playing["bag"]},
        }
        for name, arguments in others.items():
            with runner.start(name, arguments, quiet=True) as graph:
                starts(graph, seen)


def first_chunk(namespace: str, began: float, has_ended: Callable[[], object]) -> str:
    with Session("sweep", namespace) as session:
        chunks = session.record(ActionChunk, names.CHUNKS)
        session.wait(lambda: has_ended() or any(chunk.simulation_only for chunk in chunks))
    return f"{time.monotonic() - began:.2f} s" if any(chunk.simulation_only for chunk in chunks) else "failed"


def replayed(bag: Path) -> str:
    began = time.monotonic()
    with (
        runner.start("replay", {"bag": str(bag), "roles": inputs.BAG_ROLE}, quiet=True) as graph,
        patch.dict(os.environ, graph.environment),
    ):
        return first_chunk("replay", began, graph.has_ended)


def first_chunks(folders: Sequence[Path]) -> None:
    """Until the policy's first chunk: from `saga do` on a running graph, and from the start of a replay graph."""
    with runner.start("spot", {"sim": "true", "seed": str(inputs.SEED)}, quiet=True) as graph:
        graph.wait_until_ready()
        instruction, began = referee.connect(graph.folder / REFEREE).instruction(), time.monotonic()
        with subprocess.Popen([*SAGA, "do", instruction], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as do:
            print(f"| do, to the first chunk | {first_chunk('', began, do.poll)} | |", flush=True)
            do.terminate()
    small, large = (
        replayed(inputs.bag(folder / "played", 2 * scale)) for folder, scale in zip(folders, (1, 10), strict=True)
    )
    print(f"| up replay, to the first chunk: 2 s | {small} | {large} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="offline, live or chunks (default: all)")
    parser.add_argument("--only", default="", metavar="TEXT", help="the offline commands that have this in their name")
    args = parser.parse_args()
    print("| | small: wall, processor, memory | ten times larger |\n|---|---|---|")
    with TemporaryDirectory() as small, TemporaryDirectory() as large, domains.private():
        folders = Path(small), Path(large)
        parts = {
            "offline": lambda: offline(folders, args.only),
            "live": lambda: live(folders[0]),
            "chunks": lambda: first_chunks(folders),
        }
        for part in args.parts or parts:
            parts[part]()


if __name__ == "__main__":
    main()
