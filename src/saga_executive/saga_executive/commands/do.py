"""`saga do`: send a task to a running graph."""

import argparse
import math
import signal
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from saga_core.commands import Outcome
from saga_core.errors import Code, SagaError
from saga_core.subtasks import Subtask, parse_prompt
from saga_executive.parser import parse

if TYPE_CHECKING:
    from saga_ros.clients.session import Session

Request = Callable[["Session"], list[Subtask]]
"""Gives the subtasks. All that needs no graph has been checked before it is called."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    task = parser.add_argument_group("the task, in one of these ways")
    task.add_argument("instruction", nargs="*", help='such as "put the mug in the basket"')
    task.add_argument("--role", action="append", default=[], metavar="ROLE=TEXT", help="grasp=mug, grasp=@hand:320,240")
    task.add_argument("--click", action="append", default=[], metavar="ROLE", help="a role to click in RViz")
    task.add_argument("--motion", default="", metavar="PHRASE", help="how to move, with --role or --click")
    task.add_argument("--file", type=Path, metavar="YAML", help="a task file")
    task.add_argument("--tuned", type=Path, metavar="FILE", help="a task that `saga tune` learnt")
    task.add_argument("--like-icub", metavar="THING", help="offer to do to THING what the iCub next sees a tool do")
    task.add_argument("--look", action="store_true", help="only raise the arm to the look pose")
    parser.add_argument("--server", metavar="URL", help="a vision-language server to split the instruction")
    parser.add_argument("--model", default="", help="the server's model, if it has several")
    parser.add_argument("--fsd", action="store_true", help="have the fsd graph's reasoner plan the instruction")
    parser.add_argument("--fsd-clicks", action="store_true", help="have its points prompt the policy instead")
    parser.add_argument("--dry-run", action="store_true", help="ground on the present view, save heatmaps, never move")
    parser.add_argument("--yes", action="store_true", help="do not ask first")
    parser.add_argument("--timeout", type=float, metavar="SEC", help="for acting; 30 unless the graph sets another")
    parser.add_argument("--namespace", default="", help="the graph's, which is its spot_name")
    parser.add_argument("--icub-namespace", default="", help="the iCub graph's")


def run(args: argparse.Namespace) -> Outcome:
    _check(args)
    request = _request(args)

    from saga_executive.clients import operator
    from saga_executive.clients.tasks import Goal, TaskClient
    from saga_ros.clients.session import Session
    from saga_ros.nodes import messages

    mode = Goal.DRY_RUN if args.dry_run else Goal.LOOK_ONLY if args.look else Goal.RUN
    goal = Goal(mode=mode, confirm=not args.yes, timeout_sec=args.timeout or 0.0)
    if args.fsd or args.fsd_clicks:
        goal.fsd, goal.instruction = Goal.FSD_PLAN if args.fsd else Goal.FSD_CLICKS, " ".join(args.instruction)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # These too cancel the task.
    with Session("saga_do", args.namespace) as session, TaskClient(session) as client:
        subtasks = request(session)
        if args.server or args.like_icub:
            operator.say("\n".join(f"{number}. {operator.spelled(one)}" for number, one in enumerate(subtasks, 1)))
        if args.like_icub and not (args.yes or args.dry_run or operator.ask(session, "The robot can do the same.")):
            return Outcome("Declined.", {"code": Code.CANCELLED.name, "message": "declined"}, False)
        goal.subtasks = [messages.from_subtask(subtask) for subtask in subtasks]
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
    return Outcome(text, {**data, "subtasks": [*map(operator.spelled, subtasks)]}, error is None)


def _check(args: argparse.Namespace) -> None:
    ways = (args.instruction, args.role or args.click, args.file, args.tuned, args.like_icub, args.look)
    faults = {
        'give one of: "put the mug in the basket" or the like, --role, --file, --tuned, --like-icub or --look': (
            sum(map(bool, ways)) != 1
        ),
        "--motion goes with --role or --click": args.motion and not (args.role or args.click),
        "--server goes with an instruction": args.server and not args.instruction,
        "--fsd or --fsd-clicks goes with an instruction alone; name a server with `saga up fsd server:=URL`": (
            args.fsd + args.fsd_clicks > (bool(args.instruction) and not args.server)
        ),
        "--model goes with --server": args.model and not args.server,
        "--look moves the arm, and --dry-run never moves; give one": args.look and args.dry_run,
        "--timeout takes seconds above 0": args.timeout is not None and not 0 < args.timeout < math.inf,
    }
    for message, is_fault in faults.items():
        if is_fault:
            raise SagaError(message)


def _request(args: argparse.Namespace) -> Request:
    instruction = " ".join(args.instruction)
    if args.server or args.like_icub or args.click:
        return _from_graph(args, instruction)
    if args.file:
        from saga_executive import documents

        subtasks = documents.read(args.file.expanduser())
    elif args.tuned:
        from saga_core.tuned import load_tuned

        subtasks = [load_tuned(args.tuned.expanduser())]
    elif args.role:
        subtasks = [Subtask.from_assignments(args.role, args.motion)]
    else:
        subtasks = [] if args.look or args.fsd or args.fsd_clicks else parse(instruction)
    return lambda _: subtasks


def _from_graph(args: argparse.Namespace, instruction: str) -> Request:
    from saga_executive.clients import inputs

    if args.server:
        from saga_executive.splitting import split
        from saga_vlm.client import Server

        server = Server(args.server, args.model)
        return lambda session: split(instruction, inputs.picture(session), server)
    if args.like_icub:
        thing = parse_prompt(args.like_icub)
        return lambda session: [inputs.watched(session, args.icub_namespace, thing)]
    typed = Subtask.from_assignments([*args.role, *(f"{role}=clicked" for role in args.click)], args.motion)
    clicks = list(typed.roles)[len(args.role) :]
    return lambda session: [
        Subtask({**typed.roles, **{role: inputs.clicked(session, role) for role in clicks}}, args.motion)
    ]
