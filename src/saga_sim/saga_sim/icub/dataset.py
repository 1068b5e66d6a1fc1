"""Labelled trials from the simulator: `python -m saga_sim.icub.dataset FOLDER`."""

import argparse
from pathlib import Path

from tqdm import trange

from saga_core.commands import positive_int
from saga_core.files import require_new
from saga_sim.icub.table import COMBINATIONS, Table
from saga_tool_use.datasets import add_trial

WEIGHTS = Path(__file__).with_name("classifier.safetensors")
"""The default model, trained on what this module writes. It knows this simulator and nothing else."""


def write(root: Path, repetitions: int) -> None:
    """Each tool with each action, every time in a new room."""
    require_new(root)
    for seed in trange(repetitions * len(COMBINATIONS), desc="simulating trials", leave=False, disable=None):
        table = Table(*COMBINATIONS[seed % len(COMBINATIONS)], seed, training=True)
        before = table.image()
        list(table.use_tool())
        add_trial(root / table.object / table.tool / table.action, {"left": (before, table.image())})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repetitions", type=positive_int, default=40, help="of each tool with each action")
    arguments = parser.parse_args()
    write(arguments.folder, arguments.repetitions)
