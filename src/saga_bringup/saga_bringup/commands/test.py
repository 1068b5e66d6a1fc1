"""`saga test`: every check that a change must pass."""

import argparse
import subprocess
import sys
from pathlib import Path

from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_ros.resources import CHECKOUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> Outcome:
    if CHECKOUT is None:
        raise SagaError("the tests come with the source; run ./saga test in a checkout")
    python = [sys.executable, "-m"]
    checks = {
        "lint": [*python, "ruff", "check"],
        "format": [*python, "ruff", "format", "--check"],
        "imports": [str(Path(sys.executable).with_name("lint-imports"))],
        "types": [*python, "mypy"],
        "tests": [*python, "pytest", *args.passed_on],
    }
    passed = {}
    for name, command in checks.items():
        print(f"== {name}", file=sys.stderr, flush=True)
        passed[name] = subprocess.run(command, cwd=CHECKOUT, stdout=sys.stdout).returncode == 0
    failed = [name for name, ok in passed.items() if not ok]
    return Outcome(f"Failed: {', '.join(failed)}." if failed else "All checks passed.", {"checks": passed}, not failed)
