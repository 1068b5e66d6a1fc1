"""`saga tool`: record trials, train a classifier on them, evaluate it, and run it on files."""

import argparse

from saga_core.commands import Outcome
from saga_tool_use.commands import evaluate, predict, record, train

_VERBS = {"record": record, "train": train, "eval": evaluate, "predict": predict}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, module in _VERBS.items():
        module.add_arguments(verbs.add_parser(name, help=module.__doc__, description=module.__doc__))


def run(args: argparse.Namespace) -> Outcome:
    outcome: Outcome = _VERBS[args.verb].run(args)
    return outcome
