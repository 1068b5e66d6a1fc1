"""`saga collect`: demonstrations from the simulator."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="folder of episodes; scenes already in it are kept")
    parser.add_argument("--scenes", type=positive_int, default=200, help="4 or 5 objects each (default: %(default)s)")
    parser.add_argument("--repeats", type=positive_int, default=1, help="episodes for each object of a scene")
    parser.add_argument("--seed", type=seed, default=0, help="of the first scene")
    parser.add_argument("--policy", type=Path, metavar="CHECKPOINT", help="let this drive while the expert labels")
    parser.add_argument("--encoder", help="Hugging Face id of a SigLIP or CLIP model")


def run(args: argparse.Namespace) -> Outcome:
    from tqdm import tqdm

    from saga_grounding.grounder import DEFAULT_ENCODER, Grounder
    from saga_policy.policy import Policy
    from saga_sim.tasks import TASKS
    from saga_workflows.collection import Collector

    policy = Policy.load(args.policy) if args.policy else None
    args.out.mkdir(parents=True, exist_ok=True)
    grounder = Grounder(args.encoder or DEFAULT_ENCODER)
    collector = Collector(TASKS["table_pick_place"], grounder, args.out, policy, args.repeats)
    episodes = sum(map(collector.scene, tqdm(range(args.seed, args.seed + args.scenes), "scenes")))
    return Outcome(f"{episodes} episodes of {args.scenes} scenes are in {args.out}", {"episodes": episodes})
