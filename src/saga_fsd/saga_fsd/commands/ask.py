"""Ask where and how to move a thing in one image; with depth, plan the grasp and the path too. Moves nothing."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_core.files import PICTURE_SUFFIXES, atomically, check_output
from saga_fsd.commands.options import add_server_arguments, served_reasoner
from saga_grounding.files import parse_intrinsics, read_color, read_frame
from saga_vlm.errors import UnusableReply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("color", type=Path, help="an image")
    parser.add_argument("depth", type=Path, nargs="?", help="aligned with it, as for `saga ground`")
    parser.add_argument("--instruction", required=True, metavar="TEXT", help='such as "put the mug left of the bowl"')
    parser.add_argument(
        "--intrinsics", type=parse_intrinsics, metavar="FX,FY,CX,CY", help="in pixels; needed with depth"
    )
    parser.add_argument("--query", choices=["trace", "place", "point"], help="ask only this, and plan nothing")
    parser.add_argument("--out", type=Path, metavar="FILE", help="save a drawing")
    parser.add_argument("--overwrite", action="store_true", help="let --out replace a file")
    add_server_arguments(parser)


def run(args: argparse.Namespace) -> Outcome:
    check_output(args.out, args.overwrite, PICTURE_SUFFIXES, [args.color, args.depth])
    if (args.depth is None) != (args.intrinsics is None):
        raise SagaError("a depth image and --intrinsics go together")
    if args.depth is None and args.server is None:
        raise SagaError("the geometric reasoner needs a depth image and --intrinsics; or name a model with --server")

    from PIL import Image

    from saga_fsd.asking import consult

    served = served_reasoner(args)
    view = read_frame(args.color, args.depth, args.intrinsics) if args.depth else read_color(args.color)
    try:
        advice = consult(view, args.instruction, args.query, served)
    except UnusableReply as error:
        return Outcome(f"{error}\nIt said: {error.raw!r}", {"message": str(error), "raw": error.raw}, success=False)
    if args.out:
        with atomically(args.out) as temporary:
            Image.fromarray(advice.picture).save(temporary)
    return Outcome(str(advice), advice.to_dict(), advice.refusal is None)
