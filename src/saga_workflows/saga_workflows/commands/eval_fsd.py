"""The part of `saga eval` for `fsd_place`, where a reasoner and the planner drive in place of the policy."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from saga_core.errors import SagaError
from saga_fsd.commands.options import served_reasoner

if TYPE_CHECKING:
    from saga_workflows.scores import Result

TASK = "fsd_place"


def episode_runner(args: argparse.Namespace, names: list[str]) -> "Callable[[int], Result] | None":
    """From a seed to its result; None unless the task is among those named."""
    served = served_reasoner(args)
    if TASK not in names:
        if served:
            raise SagaError(f"--server goes with --task {TASK}")
        return None
    if args.prompt != "language" or args.drift or args.empty_grasp or args.swap:
        raise SagaError(
            f"{TASK} is asked in words and planned once: leave out --prompt, --drift, --empty-grasp, --swap"
        )

    from saga_workflows.fsd_evaluation import run_episode

    if served:
        return partial(run_episode, reasoner_for=lambda _: served)

    from saga_fsd.geometric import GeometricReasoner
    from saga_grounding.grounder import DEFAULT_ENCODER, Grounder

    grounder = Grounder(args.encoder or DEFAULT_ENCODER)
    return partial(run_episode, reasoner_for=partial(GeometricReasoner.in_process, grounder))
