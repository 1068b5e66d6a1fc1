"""Score a model on VABench."""

import argparse
from pathlib import Path
from typing import Any

from saga_core.commands import Outcome, positive_int
from saga_core.errors import SagaError
from saga_fsd.commands.options import add_server_arguments, served_reasoner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="VABench as .parquet, or a .jsonl log of pred_traj and ans_traj")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="score these (question_id, text) with --profile")
    parser.add_argument("--out", type=Path, metavar="FILE", help="keep the server's replies here, and resume from it")
    parser.add_argument("--limit", type=positive_int, metavar="N", help="only the first N items")
    parser.add_argument("--jobs", type=positive_int, default=4, metavar="N", help="questions at once (default: 4)")
    parser.add_argument("--judge", metavar="URL", help="a server that rates traces; its key is $SAGA_JUDGE_API_KEY")
    parser.add_argument("--judge-model", default="", metavar="NAME", help="the paper's is gpt-4.1")
    add_server_arguments(parser, moves=False)


def run(args: argparse.Namespace) -> Outcome:
    from saga_fsd import scoring

    if args.data.suffix.lower() != ".jsonl":
        figures = _score(args)
    elif args.server or args.replies or args.judge or args.out:
        raise SagaError("a log has its answers and no images; --server, --replies, --judge and --out need parquet")
    elif rows := scoring.read_records(args.data)[: args.limit]:
        figures = scoring.summarise_log(rows)
    else:
        raise SagaError(f"{args.data} is empty")
    return Outcome("\n".join(f"{name}: {_shown(value)}" for name, value in figures.items()), figures)


def _score(args: argparse.Namespace) -> dict[str, Any]:
    from saga_fsd import replies, scoring, vabench
    from saga_fsd.profiles import profile_named
    from saga_vlm.client import Server

    if (args.server is None) == (args.replies is None) or (args.out and args.replies):
        raise SagaError("give either --server, with --out to keep its replies, or --replies; VABench has no depth")
    reasoner = served_reasoner(args) if args.replies is None else None
    profile = profile_named(args.profile or "")
    judge = (
        Server(args.judge, args.judge_model, args.timeout, key_variable="SAGA_JUDGE_API_KEY") if args.judge else None
    )
    items = vabench.read_items(args.data)[: args.limit]
    records = replies.gather(reasoner, items, args.out, args.jobs) if reasoner else replies.read(args.replies)
    attempts = [scoring.Attempt(item, replies.answer_to(item, records, profile)) for item in items]
    figures = scoring.summarise(attempts)
    if judge:
        traces = [attempt for attempt in attempts if attempt.item.query == "trace"]
        verdicts = list(replies.in_parallel(lambda each, cancel: scoring.judge(judge, each, cancel), traces, args.jobs))
        scores = [score for score in verdicts if score is not None]
        figures |= {"judge_score": sum(scores) / len(scores) if scores else None, "unjudged": verdicts.count(None)}
    return figures


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(figure)}" for name, figure in value.items())
    return f"{value:.2f}" if isinstance(value, float) else str(value)
