"""`saga demo`: a whole graph against the simulator, where it cannot reach a robot."""

import argparse
from pathlib import Path

from saga_bringup import description
from saga_core import commands, extras
from saga_core.commands import Outcome
from saga_executive.outputs import unused_path
from saga_ros import domains


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="spot", choices=description.modules_of("demos"))
    parser.add_argument("--seed", type=commands.seed, help="the scene (default: 3 for spot, else 0)")
    parser.add_argument("--console", action="store_true", help="try it yourself in a browser, until Ctrl-C")


def run(args: argparse.Namespace) -> Outcome:
    if args.seed is None:
        args.seed = 3 if args.name == "spot" else 0
    extras.require("ros", "sim", *["console"] * args.console)
    if args.console:
        with domains.private():
            description.module_of("demos", args.name).attend(args.seed)
        return Outcome("")
    video = unused_path(Path("outputs") / f"demo-{args.name}-seed{args.seed}.mp4")
    with domains.private():
        outcome: Outcome = description.module_of("demos", args.name).run(args.seed, video)
    return outcome
