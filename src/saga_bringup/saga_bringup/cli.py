"""The `saga` command. A subcommand's module is imported only when that subcommand is asked for."""

import argparse
import atexit
import gc
import importlib
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NoReturn

from saga_core import extras
from saga_core.commands import Outcome
from saga_core.errors import Code, SagaError

COMMANDS = {
    "demo": ("saga_bringup", "run a whole graph against the simulator and save a video"),
    "up": ("saga_bringup", "start a graph of nodes, with its launch file's arguments"),
    "do": ("saga_executive", "send a task to a running graph"),
    "stop": ("saga_executive", "halt the running task"),
    "ground": ("saga_grounding", "find things in one RGB-D frame"),
    "replay": ("saga_workflows", "run grounding and the policy over a bag and write a report"),
    "record": ("saga_bags", "record a robot's sensors into a bag, and mark episodes"),
    "dataset": ("saga_workflows", "turn bags and zarr stores into training episodes"),
    "collect": ("saga_workflows", "record expert demonstrations in the simulator"),
    "train": ("saga_policy", "train the policy"),
    "tune": ("saga_policy", "learn a task from about ten demonstrations, with the policy frozen"),
    "eval": ("saga_workflows", "measure closed-loop success in the simulator"),
    "tool": ("saga_tool_use", "train and run the classifier of tools and actions"),
    "fsd": ("saga_workflows", "ask a vision-language model where and how to move things"),
    "download": ("saga_grounding", "fetch the models ahead, for a network with no internet"),
    "doctor": ("saga_bringup", "check this installation, a robot and its topics"),
    "test": ("saga_bringup", "run lint, type checks and tests; other arguments go to pytest"),
}
"""By name: the package that holds `commands/<name>.py`, and a summary."""

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SagaError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Collecting torch's objects on the way out takes half a second.
    words = list(sys.argv[1:] if arguments is None else arguments)
    options = words.index("--") if "--" in words else len(words)
    as_json = "--json" in words[:options]
    words[:options] = [word for word in words[:options] if word != "--json"]
    try:
        outcome = _run(words, as_json)
    except SagaError as error:
        return _refuse(error, as_json, BAD_INPUT)
    except ModuleNotFoundError as error:
        if (refusal := extras.explain(error)) is None:
            raise
        return _refuse(refusal, as_json, BAD_INPUT)
    except OSError as error:
        return _refuse(SagaError(str(error)), as_json, BAD_INPUT)
    except KeyboardInterrupt:
        return _refuse(SagaError("interrupted", Code.CANCELLED), as_json, INTERRUPTED)
    if as_json:
        print(json.dumps({"success": outcome.success, **outcome.data}))
    elif outcome.text:
        print(outcome.text)
    return 0 if outcome.success else FAILED


def _run(words: list[str], as_json: bool) -> Outcome:
    parser = Parser(prog="saga", description="Affordance-grounded mobile manipulation for ROS 2.")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    name = parser.parse_args(words[:1] or ["--help"]).command

    package, summary = COMMANDS[name]
    module = importlib.import_module(f"{package}.commands.{name}")
    parser = Parser(prog=f"saga {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", default=as_json, help="print the result as one JSON object")
    args, unknown = parser.parse_known_args(words[1:])
    if "passed_on" in args:
        args.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        outcome: Outcome = module.run(args)
    return outcome


def _refuse(error: SagaError, as_json: bool, status: int) -> int:
    message = " ".join(str(error).splitlines())
    print(f"saga: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"success": False, "code": error.code.name, "message": message}))
    return status


if __name__ == "__main__":
    sys.exit(main())
