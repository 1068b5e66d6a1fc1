"""`saga stop`: halt the running task. The robot holds still and its gripper stays as it is."""

import argparse

from saga_core.commands import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--namespace", default="", help="the graph's, which is its spot_name; needed only if there are several"
    )


def run(args: argparse.Namespace) -> Outcome:
    from saga_executive.clients import tasks
    from saga_ros.clients.session import Session

    with Session("saga_stop", args.namespace) as session:
        answer = tasks.stop(session, or_the_only_one=not args.namespace)
    return Outcome(f"{answer.capitalize()}.", {"message": answer})
