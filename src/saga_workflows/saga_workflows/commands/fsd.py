"""`saga fsd`: its subcommands are saga_fsd's, and `export`, which needs the simulator."""

import argparse

from saga_core import commands
from saga_fsd.commands import ask, eval, parse
from saga_workflows.commands import fsd_export

run = commands.run_verb


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands.add_verbs(parser, {"ask": ask, "parse": parse, "eval": eval, "export": fsd_export})
