"""Does every variant of the paper learn? Each trains from scratch on tiny drawn trials: 2 tools, 2 actions.

./saga exec python benchmarks/tool_variants.py [--depth 18 50 101]
"""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from saga_tool_use import datasets, training
from saga_tool_use.evaluation import Evaluation
from saga_tool_use.labels import CAMERAS, TASKS
from saga_tool_use.paper.recipes import DEPTHS, LAYOUTS, Recipe
from saga_tool_use.splits import Split

SIZE = 16
TOOLS = {"red": (230, 40, 40), "blue": (40, 40, 230)}
ACTIONS = {"pull": 0, "push": 8}


def draw(root: Path) -> None:
    """A white block goes up or down, and a bar of the tool's colour appears, on noise."""
    rng = np.random.default_rng(0)
    for tool, action, _ in product(TOOLS, ACTIONS, range(20)):
        images = rng.integers(80, 120, (len(CAMERAS), 2, SIZE, SIZE, 3), np.uint8)
        images[:, 0, 4:12, :8] = images[:, 1, ACTIONS[action] : ACTIONS[action] + 8, :8] = 255
        images[:, 1, :, 10:] = TOOLS[tool]
        pairs = {camera: (before, after) for camera, (before, after) in zip(CAMERAS, images, strict=True)}
        datasets.add_trial(root / "block" / tool / action, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, nargs="+", choices=DEPTHS, default=DEPTHS)
    parser.add_argument("--epochs", type=int, default=30)
    args = parser.parse_args()
    variants = [(layout, "both") for layout in LAYOUTS] + [("1C-1N", task) for task in TASKS[1:]]
    with tempfile.TemporaryDirectory() as folder:
        draw(Path(folder))
        data = {count: datasets.Dataset.open(Path(folder), CAMERAS[:count]) for count in (1, 3)}
        samples = {count: training.read_samples(dataset, Recipe(size=SIZE)) for count, dataset in data.items()}
    split = Split.draw(data[1].trials, "repetition", 0)
    for depth, (layout, task) in product(args.depth, variants):
        recipe, began = Recipe(depth, layout, task, args.epochs, batch_size=16, size=SIZE), time.process_time()
        count = recipe.camera_count
        classifier = training.train(samples[count], split, data[count].cameras, recipe)
        result = Evaluation.of(classifier, samples[count], split)
        kind, seconds = next(iter(result.scores)), time.process_time() - began
        score = f"{result.scores[kind]:5.1f}% (chance {result.chance[kind]:.0f}%)"
        print(f"resnet{depth:<3} {layout} {task:17} {score} {seconds:4.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
