"""What the verbs of `saga tool` share."""

import argparse
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from saga_core import commands
from saga_core.commands import Outcome
from saga_core.files import check_output
from saga_tool_use.labels import CAMERAS


def names(text: str) -> list[str]:
    """Comma-separated labels, each fit to be a folder's name."""
    found = [name.strip() for name in text.split(",") if name.strip()]
    if not found or any("/" in name or name.startswith(".") or len(name) > 60 for name in found):
        raise argparse.ArgumentTypeError(f"{text!r} is no list of names such as ruler,spatula")
    return list({name.casefold(): name for name in found}.values())


def cameras(text: str) -> list[str]:
    chosen = {name.lower() for name in names(text)}
    if not chosen <= set(CAMERAS):
        raise argparse.ArgumentTypeError(f"the cameras are {', '.join(CAMERAS)}, not {text!r}")
    return [camera for camera in CAMERAS if camera in chosen]


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return value


def add_evaluation_arguments(parser: argparse.ArgumentParser, split_help: str) -> None:
    parser.add_argument("data", type=Path, help="a folder of trials, laid out as the paper's or Dehban et al.'s")
    parser.add_argument("--split", choices=("repetition", "object"), default="repetition", help=split_help)
    parser.add_argument("--seed", type=commands.seed, default=0, help="draws the split (default: 0)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save confusion matrices as .png, .pdf or .svg")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def check_plot(args: argparse.Namespace) -> None:
    check_output(args.plot, args.overwrite, (".png", ".pdf", ".svg"))


def report(summary: Mapping[str, Any], viewpoint: str, *closing: str) -> Outcome:
    """From what `evaluation.summarize` returns."""
    kinds, live = summary["test"], summary["live"]
    rows = {"model": "test", "95% interval +-": "interval", "before frame only": "before_only", "chance": "chance"}
    lines = [f"% right of {summary['trials']} trials".ljust(24) + "".join(f"{kind:>8}" for kind in kinds)]
    lines += [
        f"{title:24}" + "".join(f"{summary[key][kind]:8.1f}" for kind in kinds)
        for title, key in rows.items()
        if key in summary
    ]
    lines.append(
        f"The node would answer {live['answered']:.0f}% of them, {live['right']:.1f}% rightly. "
        f"Calibration error: {live['calibration_error']:.1f} points. Left and right are the {viewpoint}'s."
    )
    lines += [f"Warning: {warning}." for warning in summary["warnings"]]
    return Outcome("\n".join([*lines, *closing]), {**summary, "viewpoint": viewpoint})
