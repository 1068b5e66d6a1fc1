"""train a classifier on a folder of trials, and test it"""

import argparse
import time
from dataclasses import asdict, fields
from pathlib import Path

from saga_core import commands
from saga_core.commands import Outcome
from saga_core.errors import SagaError
from saga_core.files import check_output
from saga_tool_use.commands import options
from saga_tool_use.labels import CAMERAS, TASKS
from saga_tool_use.paper.recipes import DEPTHS, LAYOUTS, Recipe

_SEARCHED = {"learning_rate", "batch_size", "stem_kernel", "stem_stride"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = commands.positive_int
    options.add_evaluation_arguments(parser, "hold out repetitions, as the paper does (the default), or whole objects")
    parser.add_argument("--out", type=Path, metavar="FILE", help="where to save the first run's checkpoint")
    parser.add_argument("--camera", type=options.cameras, help="color, left or right, or several with commas")
    parser.add_argument("--runs", type=count, default=1, help="repeat with the next seeds, for 95%% intervals")
    parser.add_argument("--same-split", action="store_true", help="keep the first run's split, as the paper does")
    parser.add_argument("--model", choices=("default", *(f"resnet{depth}" for depth in DEPTHS)), default="default")

    paper = parser.add_argument_group("the paper's ResNets; the defaults are its recipe")
    paper.add_argument("--layout", type=str.upper, choices=LAYOUTS, help="cameras and networks (default: 1C-1N)")
    paper.add_argument("--task", choices=TASKS, help="(default: both)")
    paper.add_argument("--epochs", type=count, help="(default: 150)")
    paper.add_argument("--learning-rate", type=options.positive, help="(default: 0.0005)")
    paper.add_argument("--batch-size", type=count, help="(default: 32)")
    paper.add_argument("--stem-kernel", type=int, choices=(3, 5, 7), help="(default: 7)")
    paper.add_argument("--stem-stride", type=int, choices=(1, 2), help="(default: 2)")
    paper.add_argument("--size", type=count, help="the side of the input, in pixels (default: 128)")
    paper.add_argument("--grid", action="store_true", help="first choose among the paper's 72 settings")


def run(args: argparse.Namespace) -> Outcome:
    from saga_tool_use import evaluation, training
    from saga_tool_use.datasets import Dataset
    from saga_tool_use.splits import Split

    began, recipe = time.monotonic(), _recipe(args)
    cameras = args.camera or (CAMERAS if recipe and recipe.camera_count > 1 else ())
    if recipe and cameras and len(cameras) != recipe.camera_count:
        raise SagaError(f"layout {recipe.layout} takes {recipe.camera_count} of the cameras, not {len(cameras)}")
    dataset = Dataset.open(args.data, cameras)
    seeds = range(args.seed, args.seed + args.runs)
    splits = [Split.draw(dataset.trials, args.split, args.seed if args.same_split else seed) for seed in seeds]
    check_output(args.out, args.overwrite)
    options.check_plot(args)
    samples, runs = training.read_samples(dataset, recipe), list[evaluation.Evaluation]()
    if recipe and args.grid:
        from saga_tool_use.paper.training import search

        recipe = search(recipe, samples, splits[0], args.seed)
    for seed, split in zip(seeds, splits, strict=True):
        classifier = training.train(samples, split, dataset.cameras, recipe, seed)
        if args.out and not runs:
            classifier.save(args.out)
        runs.append(evaluation.Evaluation.of(classifier, samples, split))
    if args.plot:
        from saga_tool_use.plots import plot_confusions

        plot_confusions(args.plot, runs, dataset.labels)

    labels, seconds = dataset.labels, round(time.monotonic() - began, 1)
    facts = {"tools": labels.tools, "actions": labels.actions, "cameras": dataset.cameras, "seconds": seconds}
    closing = [f"Chosen: {recipe}"] if args.grid else []
    if args.out:
        closing.append(f"Saved {args.out}, for camera {', '.join(dataset.cameras)}.")
    summary = evaluation.summarize(runs) | facts | ({"recipe": asdict(recipe)} if recipe else {})
    return options.report(summary, labels.viewpoint, *closing)


def _recipe(args: argparse.Namespace) -> Recipe | None:
    given = {field.name: value for field in fields(Recipe) if (value := getattr(args, field.name, None))}
    if args.model == "default":
        if given or args.grid:
            option = next(iter(given), "grid").replace("_", "-")
            raise SagaError(f"--{option} is for the paper's networks; add --model resnet50")
        return None
    if args.grid and (fixed := sorted(given.keys() & _SEARCHED)):
        raise SagaError(f"--grid chooses --{fixed[0].replace('_', '-')}; leave one of them out")
    if given.get("batch_size") == 1:
        raise SagaError("batch normalisation needs a --batch-size of 2 or more")
    return Recipe(int(args.model.removeprefix("resnet")), **given)
