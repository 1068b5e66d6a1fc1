"""The default tool classifier on a data set: accuracy, training time, and speed beside the paper's ResNet-50.

./saga exec python benchmarks/tool_classifier.py DATA [--only accuracy|speed] [--model FILE]
"""

import argparse
import statistics
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from saga_tool_use import training
from saga_tool_use.classifier import Classifier
from saga_tool_use.datasets import Dataset
from saga_tool_use.evaluation import Evaluation, summarize
from saga_tool_use.paper.networks import PIXELS, Network
from saga_tool_use.paper.recipes import Recipe
from saga_tool_use.pictures import read_image
from saga_tool_use.splits import Split
from saga_tool_use.tracking import Pair


def accuracy(dataset: Dataset, seeds: int) -> None:
    began = time.process_time()
    samples = training.read_samples(dataset)
    reading = time.process_time() - began
    for by in ("repetition", "object"):
        began, runs = time.process_time(), []
        for seed in range(seeds):
            split = Split.draw(dataset.trials, by, seed)
            runs.append(Evaluation.of(training.train(samples, split, dataset.cameras), samples, split))
        print(f"{by}: {reading + (time.process_time() - began) / seeds:.1f} s of CPU a run, with reading and control")
        print("  both right, by seed:", *(f"{run.scores['joint']:.1f}" for run in runs))
        summary = summarize(runs)
        for name in ("test", "interval", "before_only", "chance", "live"):
            print(f"  {name:12}", *(f"{kind} {value:.1f}" for kind, value in summary[name].items()))


def speed(dataset: Dataset, model: Path | None) -> None:
    """CPU time from two decoded images to probabilities, in turns. The ResNet's weights do not bear on its time."""
    split = Split.draw(dataset.trials, "repetition", 0)
    ours = Classifier.load(model) if model else training.train(training.read_samples(dataset), split, dataset.cameras)
    network = Network(Recipe(), (len(dataset.labels.tools), len(dataset.labels.actions)))

    def theirs(images: list[np.ndarray]) -> None:
        pixels = np.array([[[cv2.resize(image, (128, 128)) for image in images]]])
        network.logits({PIXELS: np.moveaxis(pixels, -1, 3)})

    contenders = {"default": lambda images: ours.classify([Pair.of(*images)]), "resnet50": theirs}
    pairs = [[read_image(path) for path in dataset.trials[index].files[0]] for index in split.test[::15]]
    for size in (pairs[0][0].shape[1::-1], (640, 480)):
        times: dict[str, list[float]] = {name: [] for name in contenders}
        for pair in pairs:
            images = [cv2.resize(image, size) for image in pair]
            for name, predict in contenders.items():
                began = time.process_time()
                predict(images)
                times[name].append(1000 * (time.process_time() - began))
        default, resnet = map(statistics.median, times.values())
        threads = torch.get_num_threads()
        print(f"{size}, {threads} threads: {default:.1f} ms, ResNet-50 {resnet:.1f} ms: {resnet / default:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--model", type=Path, help="time this checkpoint instead of training one")
    args = parser.parse_args()
    if args.only != "speed":
        accuracy(Dataset.open(args.data), args.seeds)
    if args.only != "accuracy":
        speed(Dataset.open(args.data), args.model)
