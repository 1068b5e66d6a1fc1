"""`saga tune`: a task from a few demonstrations, for `saga do --tuned`."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="+", metavar="FOLDER", help="about ten episodes of one task")
    parser.add_argument("--out", type=Path, required=True, help="tuned task to write")
    parser.add_argument("--checkpoint", type=Path, help="the policy that will run it (default: the shipped weights)")
    parser.add_argument("--overwrite", action="store_true", help="replace the tuned task if it exists")


def run(args: argparse.Namespace) -> Outcome:
    from saga_core import episodes
    from saga_core.files import check_output
    from saga_core.tuned import save_tuned

    check_output(args.out, args.overwrite)
    paths = episodes.find(args.data)

    from saga_grounding.grounder import Grounder
    from saga_policy.policy import Policy
    from saga_policy.tuning import check_count, tune

    check_count(len(paths))
    policy, shown = Policy.load(args.checkpoint), [episodes.Episode.load(path) for path in paths]
    tuning = tune(shown, policy, Grounder(policy.checkpoint.encoder))
    save_tuned(args.out, tuning.subtask)
    losses = f"loss {tuning.start_loss:.4f} to {tuning.loss:.4f}"
    data = {"task": str(args.out), "episodes": len(shown), "loss": tuning.loss, "start_loss": tuning.start_loss}
    text = f"tuned {tuning.start} on {len(shown)} episodes ({losses}); wrote {args.out}"
    return Outcome(text, {**data, "start": tuning.start.to_dict()})
