"""Serve one simulated scene as a Spot, on loopback, until interrupted."""

import argparse
import os
import signal
import sys
import threading
from itertools import takewhile
from pathlib import Path

from saga_core import commands
from saga_core.errors import SagaError
from saga_sim.server import referee
from saga_sim.server.robot import SimulatedSpot
from saga_sim.tasks import TASKS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m saga_sim.server", description=__doc__)
    parser.add_argument("--run-dir", type=Path, required=True, help="folder for the port, certificate and credentials")
    parser.add_argument("--task", choices=TASKS, default="table_pick_place")
    parser.add_argument("--seed", type=commands.seed, default=0)
    parser.add_argument("--referee", type=Path, help="Unix socket at which to serve the simulator's truth")
    args = parser.parse_args(list(takewhile(lambda word: word != "--ros-args", sys.argv[1:])))

    os.umask(0o077)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        robot = SimulatedSpot(TASKS[args.task].trial(args.seed))
        if args.referee:
            referee.serve(referee.Referee(robot), args.referee)
        print(f'simulated Spot, seed {args.seed}: try "{robot.trial.instruction}"', file=sys.stderr, flush=True)
        robot.serve(args.run_dir, stop)
    except (SagaError, OSError) as error:
        parser.exit(2, f"simulator: {error}\n")


if __name__ == "__main__":
    main()
