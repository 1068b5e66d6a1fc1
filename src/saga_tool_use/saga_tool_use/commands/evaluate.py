"""score a classifier on the trials of a folder that it has never seen"""

import argparse
from pathlib import Path

from saga_core.commands import Outcome
from saga_tool_use.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a checkpoint of `saga tool train`, or one of the paper's")
    options.add_evaluation_arguments(parser, "how the control splits data that is new to the model")


def run(args: argparse.Namespace) -> Outcome:
    from saga_tool_use.classifier import Classifier
    from saga_tool_use.datasets import Dataset
    from saga_tool_use.evaluation import evaluate, summarize

    classifier = Classifier.load(args.model)
    dataset = Dataset.open(args.data, classifier.cameras)
    options.check_plot(args)
    runs = [evaluate(classifier, dataset, args.split, args.seed)]
    if args.plot:
        from saga_tool_use.plots import plot_confusions

        plot_confusions(args.plot, runs, classifier.labels)
    summary = summarize(runs)
    if not len(classifier.trained_on):
        summary["warnings"].append("the checkpoint does not say what it was trained on, so those trials count too")
    return options.report(summary, classifier.labels.viewpoint)
