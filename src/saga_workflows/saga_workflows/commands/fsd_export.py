"""Write FSD's training data from simulated episodes, in LLaVA's format."""

import argparse
from pathlib import Path

from saga_core.commands import Outcome, positive_int, seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="new, or an export to add to")
    parser.add_argument("--episodes", type=positive_int, default=100, metavar="N", help="default: %(default)s")
    parser.add_argument("--seed", type=seed, default=0, help="of the first episode; evaluation never sees these scenes")
    parser.add_argument("--templates", type=Path, metavar="FILE", help="prompts for place and trace, as YAML")


def run(args: argparse.Namespace) -> Outcome:
    from saga_fsd.prompts import load_templates
    from saga_workflows.fsd_export import export

    templates = load_templates(args.templates) if args.templates else {}
    counts = export(args.out, range(args.seed, args.seed + args.episodes), templates)
    levels = ", ".join(f"{count} {level}" for level, count in counts.items())
    return Outcome(f"{args.out / 'train.json'}: {levels}", {"samples": sum(counts.values()), "levels": counts})
