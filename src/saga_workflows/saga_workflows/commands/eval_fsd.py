"""The part of `saga eval` for `fsd_place`, where a reasoner and the planner drive in place of the policy."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from saga_core.errors import SagaError
from saga_fsd.commands.options import served_reasoner
from saga_workflows.workers import grounder

if TYPE_CHECKING:
    from saga_fsd.moves import Reasoner
    from saga_workflows.scores import Result

TASK = "fsd_place"


def episode_runner(args: argparse.Namespace, names: list[str]) -> "Callable[[int], Result] | None":
    """From a seed to its result; None unless the task is among those named."""
    served = served_reasoner(args)
    if TASK not in names:
        if served:
            raise SagaError(f"--server goes with --task {TASK}")
        return None
    if args.prompt != "language" or args.drift or args.moved or args.empty_grasp or args.swap or args.real_robot:
        raise SagaError(f"{TASK} is asked in words and planned once: leave out --prompt and the disturbances")

    from saga_workflows.fsd_evaluation import run_episode

    if served:
        args.jobs = args.jobs or 1  # A server that is asked by every core at once may not answer in time.
        return partial(run_episode, reasoner_for=lambda _: cast("Reasoner", served_reasoner(args)))

    from saga_fsd.geometric import GeometricReasoner

    return partial(run_episode, reasoner_for=lambda view: GeometricReasoner.in_process(grounder(args.encoder), view))
