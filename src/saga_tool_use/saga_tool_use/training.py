"""From samples to a calibrated, guarded classifier."""

from collections.abc import Sequence
from functools import partial

from saga_core.errors import SagaError
from saga_tool_use import cues
from saga_tool_use.calibration import fit_scale
from saga_tool_use.classifier import Classifier, Model
from saga_tool_use.datasets import Dataset
from saga_tool_use.experts import Experts
from saga_tool_use.labels import classes
from saga_tool_use.neighbours import Familiarity
from saga_tool_use.paper.recipes import Recipe
from saga_tool_use.samples import Samples
from saga_tool_use.splits import Split

MIN_TRIALS = 4


def read_samples(dataset: Dataset, recipe: Recipe | None = None) -> Samples:
    """With what the paper's `recipe` needs, or the default model."""
    if recipe is None:
        return Samples.read(dataset)
    from saga_tool_use.paper.networks import describe

    return Samples.read(dataset, partial(describe, size=recipe.size))


def train(
    samples: Samples, split: Split, cameras: Sequence[str], recipe: Recipe | None = None, seed: int = 0
) -> Classifier:
    """Fit on the training trials, and choose and calibrate on the validation trials. The test trials stay unread."""
    if len(split.train) < MIN_TRIALS:
        raise SagaError(f"only {len(split.train)} trials are left to train on; record more")
    if recipe is None:
        experts = Experts.fit(samples.cues, samples, split)
        model: Model = experts
        task, relied_on = "both", experts.relies_on()
    else:
        from saga_tool_use.paper.training import fit

        model, task, relied_on = fit(recipe, samples, split, seed)[0], recipe.task, []

    held, objects = split.validation, samples.objects
    scale = 1.0
    # The experts' vote is calibrated for new objects already, and on more of them than the validation trials have.
    if recipe is not None or set(objects[held]) <= set(objects[split.train]):
        logits = model.logits(cues.take(samples.cues, held), samples.actions[held])
        truth = classes(task, samples.labels, samples.tools[held], samples.actions[held])
        scale = fit_scale(logits.reshape(len(held), -1), truth)
    familiarity = Familiarity.fit(cues.take(samples.cues, split.train), objects[split.train], relied_on)
    seen = samples.fingerprints[split.train], samples.fingerprints[held]
    return Classifier(model, samples.labels, tuple(cameras), task, scale, familiarity, *seen)
