"""`saga train`: a policy from episodes."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed
from saga_core.errors import SagaError
from saga_policy import SHIPPED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="+", metavar="FOLDER", help="from `saga dataset` or `saga collect`")
    parser.add_argument("--out", type=Path, required=True, help="checkpoint to write; the same command resumes a run")
    parser.add_argument("--steps", type=positive_int, help="batches (default: 12000, or 1000 with --from)")
    parser.add_argument("--batch-size", type=positive_int, default=256, help="over all processes (default: 256)")
    parser.add_argument("--learning-rate", type=float, help="default: 0.003, or 0.0003 with --from")
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument(
        "--from",
        dest="start",
        type=Path,
        nargs="?",
        const=SHIPPED,
        metavar="CHECKPOINT",
        help="fine-tune these weights; alone, the shipped ones",
    )
    parser.add_argument("--encoder", help="Hugging Face id of a SigLIP or CLIP model")
    parser.add_argument("--overwrite", action="store_true", help="replace the checkpoint if it exists")


def run(args: argparse.Namespace) -> Outcome:
    from saga_core import episodes
    from saga_core.files import check_output

    if args.learning_rate is not None and not 0 < args.learning_rate < 1:
        raise SagaError(f"--learning-rate {args.learning_rate:g} is not between 0 and 1")
    check_output(args.out, args.overwrite)
    paths = episodes.find(args.data)

    from saga_policy import teams
    from saga_policy.fitting import fit
    from saga_policy.training import FINE_TUNING, Recipe

    usual = FINE_TUNING if args.start else Recipe()
    recipe = Recipe(args.steps or usual.steps, args.batch_size, args.learning_rate or usual.learning_rate, args.seed)
    with teams.joined() as team:
        if team.size > args.batch_size:
            raise SagaError(f"{team.size} processes cannot share a batch of {args.batch_size}; raise --batch-size")
        used, samples, loss = fit(paths, args.out, recipe, args.start, args.encoder, team)
    if not team.leads:
        raise SystemExit(0)
    text = f"trained on {samples} steps of {used} episodes to a loss of {loss:.4f}; wrote {args.out}"
    return Outcome(text, {"checkpoint": str(args.out), "episodes": used, "samples": samples, "loss": loss})
