"""`saga train`: a policy from episodes."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="+", metavar="FOLDER", help="of episodes, as `saga collect` writes")
    parser.add_argument("--out", type=Path, required=True, help="checkpoint to write; the same command resumes a run")
    parser.add_argument("--steps", type=positive_int, default=12_000, help="batches of 256 (default: %(default)s)")
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument("--from", dest="start", type=Path, metavar="CHECKPOINT", help="go on from these weights")
    parser.add_argument("--encoder", help="Hugging Face id of a SigLIP or CLIP model")
    parser.add_argument("--overwrite", action="store_true", help="replace the checkpoint if it exists")


def run(args: argparse.Namespace) -> Outcome:
    from saga_core import episodes
    from saga_core.files import require_new

    require_new(args.out, args.overwrite)
    paths = episodes.find(args.data)

    from saga_policy.fitting import fit
    from saga_policy.training import Recipe

    samples, loss = fit(paths, args.out, Recipe(steps=args.steps, seed=args.seed), args.start, args.encoder)
    text = f"trained on {samples} steps of {len(paths)} episodes to a loss of {loss:.4f}; wrote {args.out}"
    return Outcome(text, {"checkpoint": str(args.out), "episodes": len(paths), "samples": samples, "loss": loss})
