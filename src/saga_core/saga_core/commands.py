"""What a package provides to add a subcommand to `saga`.

A command is a module with `add_arguments(parser)` and `run(args) -> Outcome`. It imports heavy libraries inside `run`,
writes progress to standard error, and raises `SagaError` for bad input.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """`text` is printed for people and `data` under `--json`. The exit status is 1 unless `success`."""

    text: str
    data: Mapping[str, Any] = field(default_factory=dict)
    success: bool = True


def add_verbs(parser: argparse.ArgumentParser, modules: Mapping[str, ModuleType]) -> None:
    """For a command that is a group of commands, such as `saga tool train`. `run_verb` is then its `run`."""
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, module in modules.items():
        verb = verbs.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(verb)
        verb.set_defaults(run=module.run)


def run_verb(args: argparse.Namespace) -> Outcome:
    outcome: Outcome = args.run(args)
    return outcome


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)
