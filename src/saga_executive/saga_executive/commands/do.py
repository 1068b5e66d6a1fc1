"""`saga do`: send a task to a running graph."""

import argparse
import math
import signal
from dataclasses import asdict

from saga_core.commands import Outcome
from saga_core.errors import Code, SagaError
from saga_core.subtasks import Subtask
from saga_executive.parser import parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="*", help='such as "put the mug in the basket"')
    parser.add_argument(
        "--role", action="append", default=[], metavar="ROLE=TEXT", help="instead: grasp=mug, or grasp=@hand:320,240"
    )
    parser.add_argument("--motion", default="", metavar="PHRASE", help="how to move, with --role")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="ground on the present view, save heatmaps, never move")
    mode.add_argument("--look", action="store_true", help="only raise the arm to the look pose")
    parser.add_argument("--yes", action="store_true", help="do not ask before a real robot moves")
    parser.add_argument("--timeout", type=float, metavar="SEC", help="for acting; 30 unless the graph sets another")
    parser.add_argument("--namespace", default="", help="the graph's, which is its spot_name")


def run(args: argparse.Namespace) -> Outcome:
    subtasks = _subtasks(args)
    if args.timeout is not None and not 0 < args.timeout < math.inf:
        raise SagaError("--timeout takes seconds above 0")

    from saga_executive.clients import operator
    from saga_executive.clients.tasks import Goal, TaskClient
    from saga_ros.clients.session import Session
    from saga_ros.nodes import messages

    mode = Goal.DRY_RUN if args.dry_run else Goal.LOOK_ONLY if args.look else Goal.RUN
    goal = Goal(mode=mode, confirm=not args.yes, timeout_sec=args.timeout or 0.0)
    goal.subtasks = [messages.from_subtask(subtask) for subtask in subtasks]
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # These too cancel the task.
    with Session("saga_do", args.namespace) as session, TaskClient(session) as client:
        client.send(goal)
        result = operator.follow(client)

    error = messages.to_error(result)
    if error and error.code is Code.BAD_REQUEST:
        raise error
    matches = {role: asdict(match) for role, match in messages.to_matches(result.matches).items()}
    data = {"code": Code(result.code).name, "message": result.message, "matches": matches}
    text = f"Failed with {error.code.name}: {error}" if error else "Done."
    if args.dry_run and result.matches:
        data["heatmaps"] = str(operator.save_heatmaps(result.heatmaps))
        text = f"{operator.describe_matches(result.matches)}\nHeatmaps: {data['heatmaps']}\n{text}"
    return Outcome(text, data, error is None)


def _subtasks(args: argparse.Namespace) -> list[Subtask]:
    if sum(map(bool, (args.instruction, args.role, args.look))) != 1:
        raise SagaError('give one of: an instruction such as "put the mug in the basket", --role ROLE=TEXT, or --look')
    if args.role:
        return [Subtask.from_assignments(args.role, args.motion)]
    if args.motion:
        raise SagaError("--motion goes with --role")
    return [] if args.look else parse(" ".join(args.instruction))
