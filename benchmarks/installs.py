"""Installs the last commit as a user would, into fresh environments outside the checkout, and runs it there.

With no extra and no ROS it runs `download`, and then, with the hub offline, `ground`, `replay` and `tool`. It then
follows the install line that `saga demo` prints, and runs the demo. The exit status is 1 if any step fails.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs

from saga_ros.resources import CHECKOUT

_OURS = re.compile(
    r"PYTHON(PATH|HOME)|LD_LIBRARY_PATH|(AMENT|CMAKE|COLCON)_PREFIX_PATH|_?ROS_.*|MUJOCO_GL|XDG_CACHE_HOME"
)


class User:
    """Someone with a new virtual environment and empty caches, but for the hub's."""

    def __init__(self, home: Path, python: str) -> None:
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        self.home, self.environment = home, {key: v for key, v in os.environ.items() if not _OURS.fullmatch(key)}
        path = f"{home}/venv/bin:/usr/local/bin:/usr/bin:/bin"
        self.environment |= {"PATH": path, "XDG_CACHE_HOME": str(home / "cache"), "HF_HOME": hub}
        self.run(python, "-m", "venv", "venv")

    def run(self, *command: object, status: int = 0) -> str:
        words, began = [*map(str, command)], time.monotonic()
        done = subprocess.run(words, cwd=self.home, env=self.environment, capture_output=True, text=True)
        if done.returncode != status:
            sys.exit(f"{shlex.join(words)} ended with status {done.returncode}:\n{done.stdout}{done.stderr[-3000:]}")
        print(f"{time.monotonic() - began:6.1f} s  {shlex.join(words).replace(f'{self.home}/', '')}", flush=True)
        return done.stdout

    def saga(self, *words: object, status: int = 0) -> dict:
        return json.loads(self.run("saga", *words, "--json", status=status))


def library(user: User) -> None:
    user.run("python", "-c", "import rclpy", status=1)
    user.saga("download")
    user.environment["HF_HUB_OFFLINE"] = "1"
    files, thing, _ = inputs.frame(user.home)
    assert user.saga("ground", *files, "--text", thing, "--out", "heat.png")["matches"][0]["found"]
    assert user.saga("replay", inputs.bag(user.home / "bag", 2), "--role", inputs.BAG_ROLE, "--out", "report")["chunks"]
    user.saga("tool", "train", inputs.trials(user.home / "trials", 5), "--out", "tools.safetensors", "--plot", "p.png")
    verdict = user.saga("tool", "predict", "tools.safetensors", *inputs.pair(user.home))
    assert (verdict["tool"], verdict["action"]) == ("rake", "pull")


def demo(user: User, seed: int) -> None:
    refusal = user.saga("demo", status=2)["message"]
    user.run(*shlex.split(re.search(r"run ([^;]+)", refusal)[1]))
    user.saga("demo", "--seed", seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", nargs="+", choices=("wheel", "git"), default=["wheel", "git"])
    parser.add_argument("--python", default="python3", help="the system's, from 3.10 to 3.12")
    parser.add_argument("--torch", default="", help="pip's arguments to install first, such as a build without CUDA")
    parser.add_argument("--seed", type=int, default=0, help="of the demo")
    args = parser.parse_args()
    for source in args.source:
        with TemporaryDirectory() as folder:
            user, requirement = User(Path(folder), args.python), f"git+file://{CHECKOUT}"
            if source == "wheel":
                user.run("pip", "wheel", "--no-deps", requirement)
                (requirement,) = user.home.glob("*.whl")
            if args.torch:
                user.run("pip", "install", *shlex.split(args.torch))
            user.run("pip", "install", requirement)
            library(user)
            demo(user, args.seed)


if __name__ == "__main__":
    main()
