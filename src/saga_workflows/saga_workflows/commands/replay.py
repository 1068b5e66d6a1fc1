"""`saga replay`: grounding and the policy over a bag, with an HTML report. It needs no ROS and publishes nothing."""

import argparse
import math
from pathlib import Path
from typing import Any

from saga_core import commands
from saga_core.commands import Outcome
from saga_workflows import workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bags", type=Path, nargs="+", metavar="BAG", help="a rosbag2 folder, .mcap, .db3 or ROS 1 .bag")
    parser.add_argument(
        "--role",
        action="append",
        default=[],
        metavar="ROLE=TEXT",
        help="what to look for, such as grasp=mug or grasp=@hand:320,240 (default: each marked episode's own roles)",
    )
    parser.add_argument("--motion", default="", help="a phrase for the motion, to go with --role")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the report of each bag")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier report there")
    parser.add_argument("--start", type=float, default=0.0, metavar="SEC", help="seconds from the bag's first message")
    parser.add_argument("--end", type=float, default=math.inf, metavar="SEC", help="likewise (default: its last)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML mapping of topics and frames")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="policy weights (default: the shipped ones)")
    parser.add_argument("--encoder", metavar="ID", help="another SigLIP or CLIP model on Hugging Face")
    parser.add_argument("--seed", type=commands.seed, default=0, help="for the policy's sampling")
    workers.add_arguments(parser)


def run(args: argparse.Namespace) -> Outcome:
    from saga_bags.mapping import TopicMapping
    from saga_core.files import require_new
    from saga_core.subtasks import Subtask
    from saga_workflows.replay.folders import Request, replay_many, replay_one
    from saga_workflows.replay.run import Models

    subtask = Subtask.from_assignments(args.role, args.motion) if args.role or args.motion else None
    mapping = TopicMapping.load(args.config) if args.config else None
    request = Request(Models(args.checkpoint, args.encoder), subtask, mapping, args.start, args.end, args.seed)
    require_new(args.out, args.overwrite)
    if len(args.bags) == 1 and not args.ray:
        summary = replay_one(args.bags[0], args.out, request)
        return Outcome("\n".join(_lines(summary)), summary, _is_whole(summary))
    summaries = replay_many(args.bags, args.out, request, workers.Workers.of(args))
    text = "\n\n".join("\n".join([summary["bag"], *_lines(summary)]) for summary in summaries)
    return Outcome(text, {"bags": summaries}, all(map(_is_whole, summaries)))


def _lines(summary: dict[str, Any]) -> list[str]:
    from saga_workflows.replay.summary import describe

    return (
        [f"refused: {summary['error']}"] if "error" in summary else [*describe(summary), f"report: {summary['report']}"]
    )


def _is_whole(summary: dict[str, Any]) -> bool:
    return "error" not in summary and not any(episode["error"] for episode in summary["episodes"])
