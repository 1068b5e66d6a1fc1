"""`saga stop`: halt the running task. The robot holds still and its gripper stays as it is."""

import argparse

from saga_core.commands import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the graph's, which is its spot_name")


def run(args: argparse.Namespace) -> Outcome:
    from saga_executive.clients import tasks
    from saga_ros.clients.session import Session

    with Session("saga_stop", args.namespace) as session:
        answer = tasks.stop(session)
    return Outcome(f"{answer.capitalize()}.", {"message": answer})
