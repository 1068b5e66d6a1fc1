"""The default model: a kernel regression on each cue, and a vote whose weights are learned on held-out trials.

An expert scores every pair of tool and action. It gets three votes: on the tool, on the action, and on which of them
go together. Training scores come in closed form from leaving one object out at a time, so a cue that merely recalls
a recording session earns little weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from saga_core.arrays import Array, Floats
from saga_core.errors import SagaError
from saga_tool_use import cues as cue_tables
from saga_tool_use.cues import Cues
from saga_tool_use.neighbours import Memory, folds
from saga_tool_use.samples import Samples
from saga_tool_use.splits import Split

MAX_TRIALS = 8000
"""For training: the kernel matrices grow with the square."""

_SHARPNESS_AND_RIDGE = {
    "shading": (0.3, 0.03),
    "edges": (0.3, 0.03),
    "slopes": (0.3, 0.03),
    "heading": (3.0, 1.0),
    "motion": (1.0, 0.3),
    "things": (1.0, 1.0),
    "change": (1.0, 0.3),
    "tool color": (3.0, 0.3),
    "tool shape": (1.0, 0.1),
}
_MIN_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Expert:
    """`coefficients` is (M, tools, actions) for the M remembered trials, and `weights` has one for each vote."""

    memory: Memory
    width: float
    coefficients: Floats
    weights: Floats

    def votes(self, rows: Array) -> Floats:
        kernel = np.exp(-self.memory.squared_distances(rows) / self.width)
        return _votes(np.tensordot(kernel, self.coefficients, 1))


@dataclass(frozen=True, eq=False)
class Experts:
    """By cue. `shape` counts the tools and the actions."""

    experts: Mapping[str, Expert]
    shape: tuple[int, int]

    name = "default"
    describe = staticmethod(cue_tables.describe)

    @classmethod
    def fit(cls, cues: Cues, samples: Samples, split: Split) -> "Experts":
        from saga_tool_use.calibration import fit_weights  # SciPy takes longer to import than a prediction takes.

        if len(split.train) > MAX_TRIALS:
            raise SagaError(f"the default model trains on at most {MAX_TRIALS} trials, not {len(split.train)}")
        shape = (len(samples.labels.tools), len(samples.labels.actions))
        classes = samples.tools * shape[1] + samples.actions
        targets = np.eye(shape[0] * shape[1])[classes[split.train]]
        targets -= 1 / targets.shape[1]
        experts, votes = {}, []
        for name, rows in cues.items():
            sharpness, ridge = _SHARPNESS_AND_RIDGE[name.partition("/")[2]]
            memory = Memory.of(rows[split.train])
            distances = memory.squared_distances(rows[split.train]).astype(np.float64)
            width = max(float(np.median(distances)), float(distances.mean()) / 4, 1e-6) / sharpness
            inverse = np.linalg.inv(np.exp(-distances / width) + ridge * np.eye(len(distances)))
            coefficients, held_out = inverse @ targets, targets.copy()
            for fold in folds(samples.objects[split.train]):
                held_out[fold] -= np.linalg.solve(inverse[np.ix_(fold, fold)], coefficients[fold])
            experts[name] = Expert(memory, width, coefficients.reshape(-1, *shape).astype(np.float32), np.ones(3))
            votes.append([_votes(held_out.reshape(-1, *shape)), experts[name].votes(rows[split.validation])])
        ballots = np.concatenate([np.concatenate(each) for each in votes], axis=-1)
        truth = classes[np.concatenate([split.train, split.validation])]
        weights = fit_weights(ballots.reshape(len(truth), targets.shape[1], -1), truth).reshape(-1, 3)
        kept = {
            name: Expert(expert.memory, expert.width, expert.coefficients, weight)
            for (name, expert), weight in zip(experts.items(), weights, strict=True)
            if weight.sum() > _MIN_WEIGHT
        }
        return cls(kept, shape)

    def logits(self, cues: Cues, actions: Array | None = None) -> Floats:
        logits = np.zeros((len(next(iter(cues.values()))), *self.shape))
        for name, expert in self.experts.items():
            logits += expert.votes(cues[name]) @ expert.weights
        return logits

    def relies_on(self) -> list[str]:
        """The cues with a quarter or more of the vote on the tool."""
        total = sum(expert.weights[0] for expert in self.experts.values())
        return [name for name, expert in self.experts.items() if expert.weights[0] > total / 4]

    def pack(self) -> tuple[dict[str, Array], dict[str, Any]]:
        arrays: dict[str, Array] = {}
        for name, expert in self.experts.items():
            arrays |= {f"{name}/rows": expert.memory.stored, f"{name}/coefficients": expert.coefficients}
        settings = {name: [expert.width, expert.weights.tolist()] for name, expert in self.experts.items()}
        return arrays, {"experts": settings, "shape": self.shape}

    @classmethod
    def unpack(cls, arrays: Mapping[str, Array], header: Mapping[str, Any]) -> "Experts":
        experts = {
            name: Expert(Memory(arrays[f"{name}/rows"]), width, arrays[f"{name}/coefficients"], np.array(weights))
            for name, (width, weights) in header["experts"].items()
        }
        return cls(experts, tuple(header["shape"]))


def _votes(scores: Floats) -> Floats:
    """(N, tools, actions) regression scores to (N, tools, actions, 3) votes."""
    tools, actions = scores.shape[1:]
    tool, action = scores.sum(axis=2, keepdims=True), scores.sum(axis=1, keepdims=True)
    return np.stack(np.broadcast_arrays(tool, action, scores - tool / actions - action / tools), axis=-1)
