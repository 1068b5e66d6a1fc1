"""A data set read into memory once, for any number of runs."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from saga_core.arrays import Array
from saga_tool_use import cues
from saga_tool_use.cues import Cues
from saga_tool_use.cues import describe as describe_cues
from saga_tool_use.datasets import Dataset, Trial
from saga_tool_use.labels import Labels
from saga_tool_use.pictures import read_image
from saga_tool_use.tracking import Pair

Describe = Callable[[Sequence[Pair]], Cues]


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each trial.

    Attributes:
        control: The cues of the before frames alone.
        tools, actions: Indices into the labels.
        objects: Names.
        moved: Whether any camera saw an object move.
        fingerprints: Of the pixels, so that a trial is known again in another folder.
    """

    labels: Labels
    cues: Cues
    control: Cues
    tools: Array
    actions: Array
    objects: Array
    moved: Array
    fingerprints: Array

    @classmethod
    def read(cls, dataset: Dataset, describe: Describe = describe_cues, labels: Labels | None = None) -> "Samples":
        """`labels` are those of a trained model; by default they come from the data."""
        labels, trials = labels or dataset.labels, dataset.trials
        tools = np.array([labels.tool_index(trial.tool) for trial in trials])
        actions = np.array([labels.action_index(trial.action) for trial in trials])

        def read(trial: Trial) -> tuple[Cues, Cues, bool, bytes]:
            pairs = [Pair.of(read_image(before), read_image(after)) for before, after in trial.files]
            control = describe_cues([Pair(pair.before, pair.before) for pair in pairs])
            digest = hashlib.sha256(pairs[0].before.small.tobytes() + pairs[0].after.small.tobytes()).digest()
            return describe(pairs), control, any(pair.moved for pair in pairs), digest[:8]

        with ThreadPoolExecutor(min(4, max(1, cv2.getNumThreads()))) as pool:
            rows = list(tqdm(pool.map(read, trials), "reading trials", len(trials), leave=False, disable=None))
        described, control, moved, digests = zip(*rows, strict=True)
        objects, fingerprints = np.array([trial.object for trial in trials]), np.frombuffer(b"".join(digests), np.int64)
        return cls(
            labels, cues.stack(described), cues.stack(control), tools, actions, objects, np.array(moved), fingerprints
        )
