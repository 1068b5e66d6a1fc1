"""`saga record`: a running driver's sensor topics into a rosbag2 folder, with episodes marked from the keyboard."""

import argparse
import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from saga_core.commands import Outcome, positive_int
from saga_core.errors import SagaError

if TYPE_CHECKING:
    from saga_bags.mapping import TopicMapping

CHECK_SEC = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the bag")
    parser.add_argument(
        "--role", action="append", default=[], metavar="ROLE=TEXT", help="the episodes' roles, such as grasp=mug"
    )
    parser.add_argument("--motion", default="", help="a phrase for the motion, to go with --role")
    parser.add_argument("--seconds", type=positive_int, default=math.inf, help="stop after this long")
    parser.add_argument("--namespace", help="the robot's, which is its spot_name, where the graph has several")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML mapping of topics and frames")
    parser.add_argument(
        "--wait", type=positive_int, default=10, metavar="SEC", help="for the driver (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> Outcome:
    from saga_bags.clients.recorder import Recorder, discover
    from saga_bags.mapping import TopicMapping
    from saga_bags.marking import HELP, Keyboard, Marking
    from saga_bags.writing import BagWriter
    from saga_core.subtasks import Subtask
    from saga_ros.clients.session import Session

    subtask = Subtask.from_assignments(args.role, args.motion) if args.role or args.motion else None
    mapping = TopicMapping.load(args.config) if args.config else TopicMapping()
    if args.namespace is not None:
        mapping = replace(mapping, namespace=f"/{args.namespace.strip('/')}".rstrip("/"))
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        raise SagaError(f"{args.out} already exists, and a recording is never replaced; name a new folder")

    with Session("saga_record") as session:
        selection = discover(session, mapping, args.wait)
        with _signals() as caught, BagWriter(args.out, selection.types, selection.layout.tf_static) as bag:
            marking, keyboard = Marking(Recorder(session, selection, bag, _tell).mark, subtask), Keyboard()

            def record(seconds: float, listen: bool) -> None:
                end = time.monotonic() + seconds
                while not (caught or marking.quit or time.monotonic() > end):
                    session.executor.spin_once(timeout_sec=0.05)
                    for line in keyboard.lines() if listen else ():
                        _tell(marking.enter(line))

            deadline, problem = time.monotonic() + args.wait, ""
            while not caught:
                record(CHECK_SEC, listen=False)
                if not (problem := _problem(args.out, mapping)) or time.monotonic() > deadline:
                    break
            if problem:
                _tell(f"warning: `saga dataset` could not use this so far: {problem}")
            _tell(f"recording {', '.join(camera.name for camera in selection.layout.cameras)}. {HELP}")
            record(args.seconds, listen=True)

    megabytes = sum(file.stat().st_size for file in args.out.iterdir()) / 1e6
    rates = {topic: round(bag.counts[topic] / max(bag.duration, 1), 1) for topic in bag.types}
    lines = [f"{rates[topic]:6.1f} Hz  {topic}" for one in selection.layout.cameras for topic in (one.color, one.depth)]
    lines.append(f"{bag.duration:.1f} s and {megabytes:.0f} MB are in {args.out}; episodes marked: {marking.count}")
    data = {"bag": str(args.out), "seconds": bag.duration, "episodes": marking.count, "messages": bag.counts}
    return Outcome("\n".join(lines), {**data, "rates_hz": rates, "warning": problem})


def _problem(folder: Path, mapping: "TopicMapping") -> str:
    """Why the bag so far would give no episode: better known before the demonstrations than after them."""
    from saga_bags.bag import Bag
    from saga_bags.playback import snapshots
    from saga_bags.survey import survey
    from saga_ros.assembly import Assembler

    try:
        with Bag(folder) as bag:
            found = survey(bag, mapping)
            assembler, cameras = Assembler(found.layout, color=True), len(found.layout.cameras)
            recent = snapshots(bag, assembler, max(0.0, bag.duration - 2))
            if not any(len(snapshot.frames) == cameras for _, snapshot in recent):
                raise assembler.waiting_for()
    except SagaError as error:
        return str(error)
    return "; ".join(found.notes)


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Note the signals that ask us to end, so that none falls in the middle of a write."""
    caught: list[int] = []
    ending = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in ending}
    # Otherwise a background job is suspended for looking at the keyboard.
    before[signal.SIGTTIN] = signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _tell(line: str) -> None:
    with suppress(OSError):  # A terminal that has gone must not end the recording unfinished.
        print(line, file=sys.stderr, flush=True)
