"""Scores on held-out trials, always beside a control that sees only the before frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from saga_core.arrays import Array, Floats
from saga_core.errors import SagaError
from saga_tool_use import cues
from saga_tool_use.classifier import MIN_CONFIDENCE, Classifier
from saga_tool_use.datasets import Dataset
from saga_tool_use.experts import MAX_TRIALS, Experts
from saga_tool_use.labels import classes
from saga_tool_use.samples import Samples
from saga_tool_use.splits import Split

Scores = dict[str, float]
"""Percent right, of "tool", "action" and "joint", as far as the task predicts them."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """
    Attributes:
        scores: Of the likeliest answer on every trial, also where the node would decline to give one.
        chance: Of always giving the commonest answer.
        live: In percent, the trials that the node "answered", how many of those it got "right", and the expected
            "calibration_error" over all trials.
        confusions: For "tool" and "action", counts by true (row) and predicted label.
    """

    trials: int
    scores: Scores
    control: Scores
    chance: Scores
    live: dict[str, float]
    confusions: dict[str, Array]

    @classmethod
    def of(cls, classifier: Classifier, samples: Samples, split: Split, scored: Array | None = None) -> "Evaluation":
        """Score the test trials, or those in `scored`. The control is fitted and tested on `split`."""
        rows = split.test if scored is None else scored
        described, labels = cues.take(samples.cues, rows), samples.labels
        table = classifier.probabilities(described, samples.actions[rows])
        truth = {"tool": samples.tools[rows], "action": samples.actions[rows]}
        predicted = _answers(table, classifier.task)
        confusions = {}
        for kind, answers in predicted.items():
            confusions[kind] = np.zeros((len(labels.tools if kind == "tool" else labels.actions),) * 2, int)
            np.add.at(confusions[kind], (truth[kind], answers), 1)

        flat = table.reshape(len(rows), -1)
        true_classes = classes(classifier.task, labels, truth["tool"], truth["action"])
        right, confidence = flat.argmax(axis=1) == true_classes, flat.max(axis=1)
        answered = samples.moved[rows] & (classifier.familiarity.strange(described) == "")
        answered &= confidence >= MIN_CONFIDENCE
        live = {
            "answered": 100 * float(answered.mean()),
            "right": 100 * float(right[answered].sum() / max(1, answered.sum())),
            "calibration_error": 100 * calibration_error(confidence, right),
        }
        scores = _score(predicted, truth)
        chance = {kind: 100 * np.bincount(truth.get(kind, true_classes)).max().item() / len(rows) for kind in scores}
        return cls(len(rows), scores, _control(samples, split, classifier.task), chance, live, confusions)


def evaluate(classifier: Classifier, dataset: Dataset, by: str = "repetition", seed: int = 0) -> Evaluation:
    """On all trials of `dataset` that the classifier has never seen.

    Where it has seen some, the control learns from those. Otherwise the control splits the data `by` and `seed`.
    """
    if dataset.labels.viewpoint != classifier.labels.viewpoint:
        ours, theirs = classifier.labels.viewpoint, dataset.labels.viewpoint
        raise SagaError(f"the model's directions are the {ours}'s and those of {dataset.root} the {theirs}'s")
    samples = Samples.read(dataset, classifier.model.describe, classifier.labels)
    trained, validated = (
        np.isin(samples.fingerprints, seen) for seen in (classifier.trained_on, classifier.validated_on)
    )
    split = Split(np.flatnonzero(trained), np.flatnonzero(validated), np.flatnonzero(~trained & ~validated))
    if not len(split.test):
        raise SagaError(f"the model was fitted on every trial in {dataset.root}; evaluate it on others")
    if trained.sum() >= len(samples.tools) / 4:
        return Evaluation.of(classifier, samples, split)
    try:
        own = Split.draw(dataset.trials, by, seed)
    except SagaError:  # Too few repetitions for that, so alternate.
        own = Split(split.test[::2], split.test[:0], split.test[1::2] if len(split.test) > 1 else split.test)
    return Evaluation.of(classifier, samples, own, split.test)


def calibration_error(confidence: Floats, right: Array, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(right))


def summarize(runs: Sequence[Evaluation]) -> dict[str, Any]:
    """Means over runs, half the width of their 95% intervals (Student's t), and warnings."""
    test, control, chance = (_mean([getattr(run, name) for run in runs]) for name in ("scores", "control", "chance"))
    summary = {
        "trials": runs[0].trials,
        "test": test,
        "before_only": control,
        "chance": chance,
        "live": _mean([run.live for run in runs]),
        "warnings": [
            f"the before frame alone names the {kind} {control[kind]:.0f}% of the time (chance {chance[kind]:.0f}%), "
            f"which explains much of the model's {test[kind]:.0f}%: it may be reading the background or the start "
            "position; record tools and actions in mixed order, and leave the tool in view"
            for kind in ("tool", "action")
            if kind in test and _explains(control[kind], test[kind], chance[kind], runs[0].trials)
        ],
    }
    if len(runs) > 1:
        factor = stdtrit(len(runs) - 1, 0.975) / np.sqrt(len(runs))
        summary["interval"] = {
            kind: float(factor * np.std([run.scores[kind] for run in runs], ddof=1)) for kind in test
        }
        summary["runs"] = [run.scores for run in runs]
    return summary


def _explains(control: float, score: float, chance: float, trials: int) -> bool:
    """Whether the control is clearly above chance, and by at least half as much as the model."""
    return bool(control - chance > max((score - chance) / 2, 2 * np.sqrt(chance * (100 - chance) / trials)))


def _control(samples: Samples, split: Split, task: str) -> Scores:
    split = Split(split.train[:: 1 + len(split.train) // (MAX_TRIALS + 1)], split.validation, split.test)
    logits = Experts.fit(samples.control, samples, split).logits(cues.take(samples.control, split.test))
    truth = {"tool": samples.tools[split.test], "action": samples.actions[split.test]}
    if task == "tool-given-action":
        logits = np.take_along_axis(logits, truth["action"][:, None, None], axis=2)
    return _score(_answers(logits, task), truth)


def _answers(table: Floats, task: str) -> dict[str, Array]:
    tools, actions = np.divmod(table.reshape(len(table), -1).argmax(axis=1), table.shape[2])
    return ({} if task == "action" else {"tool": tools}) | ({} if task.startswith("tool") else {"action": actions})


def _score(predicted: Mapping[str, Array], truth: Mapping[str, Array]) -> Scores:
    right = {kind: answers == truth[kind] for kind, answers in predicted.items()}
    if len(right) == 2:
        right = {"joint": right["tool"] & right["action"]} | right
    return {kind: 100 * float(hits.mean()) for kind, hits in right.items()}


def _mean(tables: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([table[name] for table in tables])) for name in tables[0]}
