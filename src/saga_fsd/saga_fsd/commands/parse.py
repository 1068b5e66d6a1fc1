"""Turn a model's reply on standard input into pixels."""

import argparse
import re
import sys

from saga_core.commands import Outcome
from saga_fsd.commands.options import PROFILE_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", required=True, metavar="NAME", help=PROFILE_HELP)
    parser.add_argument("--size", required=True, type=_size, metavar="WxH", help="of the image, before any padding")


def run(args: argparse.Namespace) -> Outcome:
    from saga_fsd.parsing import MAX_REPLY_CHARS, parse
    from saga_fsd.profiles import profile_named

    profile = profile_named(args.profile)
    answer = parse(sys.stdin.buffer.read(4 * MAX_REPLY_CHARS + 4).decode("utf-8-sig", "replace"), profile, args.size)
    return Outcome(str(answer), answer.to_dict())


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX\u00d7]\s*([1-9]\d{0,4})\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and a height in pixels, such as 640x480")
    return int(sides[1]), int(sides[2])
