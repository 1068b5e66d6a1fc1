"""`saga tool`: record trials, train a classifier on them, evaluate it, and run it on files."""

import argparse

from saga_core import commands
from saga_tool_use.commands import evaluate, predict, record, train

run = commands.run_verb


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands.add_verbs(parser, {"record": record, "train": train, "eval": evaluate, "predict": predict})
