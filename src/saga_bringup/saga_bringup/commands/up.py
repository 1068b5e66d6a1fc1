"""`saga up`: start a graph, and keep it running until Ctrl-C."""

import argparse
import signal
import sys
import time
from contextlib import suppress

from saga_bringup import description, runner
from saga_core.commands import Outcome
from saga_core.errors import SagaError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", choices=description.modules_of("graphs"))
    parser.add_argument("assignments", nargs="*", metavar="name:=value", help="the arguments of its launch file")
    parser.add_argument("--show-args", action="store_true", help="list those arguments and start nothing")


def run(args: argparse.Namespace) -> Outcome:
    if args.show_args:
        arguments = description.load(args.graph).arguments
        lines = [f"{f'{argument.name}:={argument.default}':30} {argument.description}" for argument in arguments]
        return Outcome("\n".join(lines), {"arguments": {argument.name: argument.default for argument in arguments}})
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), runner.start(args.graph, _assigned(args.assignments)) as graph:
        if domain_id := graph.environment.get("ROS_DOMAIN_ID"):
            print(description.PRIVATE_NOTICE.format(domain_id), file=sys.stderr)
        graph.wait_until_ready()
        print(f"graph {args.graph} is up; Ctrl-C stops it", file=sys.stderr)
        while not graph.has_ended():
            time.sleep(0.2)
    return Outcome("")


def _assigned(assignments: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        name, separator, value = assignment.partition(":=")
        if not separator:
            raise SagaError(f"{assignment!r} is no launch argument; write name:=value, such as sim:=true")
        if values.setdefault(name, value) != value:
            raise SagaError(f"{name} is given twice; give it once")
    return values
