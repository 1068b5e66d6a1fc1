"""Confusion matrices, normalised by row as in the paper."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from saga_core.files import atomically
from saga_tool_use.evaluation import Evaluation
from saga_tool_use.labels import Labels


def plot_confusions(path: Path, runs: Sequence[Evaluation], labels: Labels) -> None:
    """One matrix for each label that the model predicts, over all runs. The suffix chooses PNG, PDF or SVG."""
    kinds = list(runs[0].confusions)
    figure = Figure((5 * len(kinds), 4.8), layout="constrained")
    for number, kind in enumerate(kinds, 1):
        counts = np.sum([run.confusions[kind] for run in runs], axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        names, axes = labels.tools if kind == "tool" else labels.actions, figure.add_subplot(1, len(kinds), number)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            axes.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.5 else "black")
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        title = "Tool" if kind == "tool" else f"Action, as the {labels.viewpoint} sees it"
        axes.set(title=title, xlabel="predicted", ylabel="true")
    with atomically(path) as temporary:
        figure.savefig(temporary)
