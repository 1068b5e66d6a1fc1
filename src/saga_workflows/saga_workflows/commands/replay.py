"""`saga replay`: grounding and the policy over a bag, with an HTML report. It needs no ROS and publishes nothing."""

import argparse
import json
import math
from pathlib import Path

from saga_core import commands
from saga_core.commands import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="a rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file")
    parser.add_argument(
        "--role",
        action="append",
        default=[],
        metavar="ROLE=TEXT",
        help="what to look for, such as grasp=mug or grasp=@hand:320,240 (default: each marked episode's own roles)",
    )
    parser.add_argument("--motion", default="", help="a phrase for the motion, to go with --role")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the report goes")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier report there")
    parser.add_argument("--start", type=float, default=0.0, metavar="SEC", help="seconds from the bag's first message")
    parser.add_argument("--end", type=float, default=math.inf, metavar="SEC", help="likewise (default: its last)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML mapping of topics and frames")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="policy weights (default: the shipped ones)")
    parser.add_argument("--encoder", metavar="ID", help="another SigLIP or CLIP model on Hugging Face")
    parser.add_argument("--seed", type=commands.seed, default=0, help="for the policy's sampling")


def run(args: argparse.Namespace) -> Outcome:
    from tqdm import tqdm

    from saga_bags.bag import Bag
    from saga_bags.episodes import find_episodes
    from saga_bags.mapping import TopicMapping
    from saga_bags.survey import survey
    from saga_core.files import atomically, require_new
    from saga_core.subtasks import Subtask
    from saga_workflows.replay.report import render
    from saga_workflows.replay.run import Models, Replay
    from saga_workflows.replay.summary import describe, summarise
    from saga_workflows.replay.table import chunk_table

    subtask = Subtask.from_assignments(args.role, args.motion) if args.role or args.motion else None
    mapping = TopicMapping.load(args.config) if args.config else None
    require_new(args.out, args.overwrite)
    with Bag(args.bag) as bag:
        found = survey(bag, mapping)
        episodes = find_episodes(bag, subtask, args.start, args.end, found.markers)
        bar = tqdm(total=bag.duration, bar_format="{l_bar}{bar}| {n:.0f} s of the bag", leave=False, disable=None)
        with bar, chunk_table(args.out / "chunks.csv") as write:
            models = Models(args.checkpoint, args.encoder)
            replay = Replay(bag, found.layout, models, args.seed, write, lambda reached: bar.update(reached - bar.n))
            results = replay.run(episodes)
    summary = summarise(replay, found) | {"report": str(args.out / "report.html")}
    for name, text in ("report.html", render(summary, results)), ("summary.json", json.dumps(summary, indent=1)):
        with atomically(args.out / name) as path:
            path.write_text(text, encoding="utf-8", errors="replace")
    text = "\n".join([*describe(summary), f"report: {summary['report']}"])
    return Outcome(text, summary, success=not any(result.error for result in results))
