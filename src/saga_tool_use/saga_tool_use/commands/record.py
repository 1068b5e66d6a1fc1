"""collect labelled trials from the live cameras"""

import argparse
from pathlib import Path

from saga_core import commands
from saga_core.commands import Outcome
from saga_tool_use.commands import options

_ACTIONS = "left_to_right,pull,push,right_to_left"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder to add trials to; a stopped session goes on where it was")
    parser.add_argument("--objects", type=options.names, required=True, help="such as cube,can,ball")
    parser.add_argument("--tools", type=options.names, required=True, help="such as ruler,spatula")
    parser.add_argument("--actions", type=options.names, default=_ACTIONS, help=f"(default: {_ACTIONS})")
    parser.add_argument("--repetitions", type=commands.positive_int, default=5, help="of each (default: 5)")
    parser.add_argument("--camera", type=options.cameras, default="left", help="color, left or right (default: left)")
    parser.add_argument("--namespace", default="", help="that of the camera bridge")


def run(args: argparse.Namespace) -> Outcome:
    from saga_tool_use import recording

    plan = recording.plan(args.data, args.objects, args.tools, args.actions, args.repetitions, args.camera)
    if not plan:
        return Outcome(f"{args.data} has all of these trials already.", {"recorded": 0, "remaining": 0})

    from saga_ros.clients.session import Session
    from saga_tool_use.clients.trials import LiveTrials

    with Session("tool_record", args.namespace) as session:
        recorded = recording.conduct(plan, args.camera, LiveTrials(session, args.camera).watch)
    remaining = len(plan) - recorded
    advice = (
        "run this again for the rest" if remaining else f"next: saga tool train {args.data} --out model.safetensors"
    )
    return Outcome(
        f"Recorded {recorded} of {len(plan)} trials; {advice}", {"recorded": recorded, "remaining": remaining}
    )
