"""`saga collect`: demonstrations from the simulator."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed
from saga_core.errors import SagaError
from saga_workflows import workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="folder of episodes; scenes already in it are kept")
    parser.add_argument("--task", nargs="+", action="extend", metavar="NAME", help="default: the shipped policy's mix")
    parser.add_argument("--scenes", type=positive_int, default=60, help="for each task (default: %(default)s)")
    parser.add_argument("--seed", type=seed, default=0, help="of the first scene")
    parser.add_argument("--language", type=float, default=0.0, metavar="SHARE", help="of scenes named, not clicked")
    parser.add_argument("--policy", type=Path, metavar="CHECKPOINT", help="let this drive while the expert labels")
    parser.add_argument("--encoder", help="Hugging Face id of a SigLIP or CLIP model")
    workers.add_arguments(parser)


def run(args: argparse.Namespace) -> Outcome:
    from saga_sim.tasks import TRAINING_MIX, task_named

    shares = dict.fromkeys(args.task, 1.0) if args.task else TRAINING_MIX
    for name in shares:
        task_named(name)
    if "fsd_place" in shares:
        raise SagaError("fsd_place has no expert; `saga fsd export` records it with the planner")
    if not 0 <= args.language <= 1:
        raise SagaError(f"--language {args.language:g} is not a share between 0 and 1")

    from saga_policy.checkpoints import Checkpoint
    from saga_workflows.collection import collect

    driver = Checkpoint.load(args.policy) if args.policy else None
    args.out.mkdir(parents=True, exist_ok=True)
    seeds = range(args.seed, args.seed + args.scenes)
    scenes = [(name, n) for n in seeds for name, share in shares.items() if int((n + 1) * share) > int(n * share)]
    episodes = collect(scenes, args.out, workers.Workers.of(args), driver, args.language, args.encoder)
    return Outcome(f"{episodes} episodes of {len(scenes)} scenes are in {args.out}", {"episodes": episodes})
