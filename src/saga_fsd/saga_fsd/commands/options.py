"""The options that name a served model, for every command that can ask one."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from saga_core.commands import positive_int
from saga_core.errors import SagaError

if TYPE_CHECKING:
    from saga_fsd.served import ServedReasoner

PROFILE_HELP = "fsd, embodied-r1, embodied-r1.5, qwen2.5-vl, qwen3-vl, molmo, gemini-er, robopoint or robobrain"


def add_server_arguments(parser: argparse.ArgumentParser, moves: bool = True) -> None:
    """`moves` adds the options that matter only where the answer is to be carried out."""
    group = parser.add_argument_group("a served model", "Without --server, no image leaves this machine.")
    group.add_argument("--server", metavar="URL", help="such as http://localhost:8000/v1; the key is $OPENAI_API_KEY")
    group.add_argument("--profile", metavar="NAME", help=PROFILE_HELP)
    group.add_argument("--model", default="", metavar="NAME", help="default: the only one that the server lists")
    group.add_argument("--templates", type=Path, metavar="FILE", help="the model's own prompts, as YAML")
    group.add_argument("--timeout", type=float, default=60.0, metavar="SEC", help="for each reply (default: 60)")
    group.add_argument("--max-tokens", type=positive_int, default=1024, metavar="N", help="default: 1024")
    parser.set_defaults(ends_only=False, self_check=False)
    if moves:
        group.add_argument("--ends-only", action="store_true", help="ask for the thing and the place, not a trace")
        group.add_argument("--self-check", action="store_true", help="refuse a trace that reads back as another task")


def served_reasoner(args: argparse.Namespace) -> "ServedReasoner | None":
    """None where no server is named."""
    if args.server is None:
        if args.profile or args.model or args.templates or args.ends_only or args.self_check:
            raise SagaError("the options for a served model need --server URL")
        return None

    from saga_fsd.served import ServedReasoner
    from saga_vlm.client import Server

    server = Server(args.server, args.model, args.timeout, args.max_tokens)
    return ServedReasoner.named(server, args.profile or "", args.templates, args.ends_only, args.self_check)
