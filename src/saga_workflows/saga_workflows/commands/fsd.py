"""`saga fsd`: its subcommands are saga_fsd's, and `export`, which needs the simulator."""

import argparse

from saga_core.commands import Outcome
from saga_fsd.commands import ask, eval, parse
from saga_workflows.commands import fsd_export

SUBCOMMANDS = {"ask": ask, "parse": parse, "eval": eval, "export": fsd_export}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="subcommand", metavar="SUBCOMMAND", required=True)
    for name, module in SUBCOMMANDS.items():
        module.add_arguments(subparsers.add_parser(name, help=module.__doc__, description=module.__doc__))


def run(args: argparse.Namespace) -> Outcome:
    outcome: Outcome = SUBCOMMANDS[args.subcommand].run(args)
    return outcome
