"""`saga download`: fetch the models ahead, for a network with no internet."""

import argparse

from saga_core.commands import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("encoders", nargs="*", metavar="ID", help="SigLIP or CLIP model ids (default: SigLIP 2 base)")


def run(args: argparse.Namespace) -> Outcome:
    from saga_grounding.encoder import DEFAULT_ENCODER, Encoder

    folders = {name: str(Encoder(name).folder) for name in args.encoders or [DEFAULT_ENCODER]}
    return Outcome("\n".join(f"{name} loads from {folder}" for name, folder in folders.items()), {"models": folders})
