"""A trained model with its labels and guards: pairs of views in, a verdict out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from saga_core.arrays import Array, Floats
from saga_core.errors import Code, SagaError
from saga_core.files import Format
from saga_tool_use.cues import SCENE, Cues
from saga_tool_use.experts import Experts
from saga_tool_use.labels import Labels
from saga_tool_use.neighbours import Familiarity, Memory
from saga_tool_use.tracking import Pair

CHECKPOINT = Format("tool classifier", 1, Code.BAD_CHECKPOINT)
MIN_CONFIDENCE = 0.5


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def describe(self, pairs: Sequence[Pair]) -> Cues: ...

    def logits(self, cues: Cues, actions: Array | None = None) -> Floats:
        """(N, tools, actions). The axis of a label that the model does not predict has length 1."""

    def pack(self) -> tuple[dict[str, Array], dict[str, Any]]: ...


class Status(str, Enum):
    RECOGNIZED = "recognized"
    UNSURE = "unsure"
    NOTHING_MOVED = "nothing moved"


@dataclass(frozen=True)
class Verdict:
    """`tool` and `action` are empty unless recognized. `confidence` is the chance that both likeliest are right."""

    status: Status
    text: str
    tool: str = ""
    action: str = ""
    confidence: float = 0.0
    tool_probabilities: Mapping[str, float] = field(default_factory=dict)
    action_probabilities: Mapping[str, float] = field(default_factory=dict)

    @property
    def line(self) -> str:
        return f"{self.text} [{self.confidence:.0%}]" if self.status is Status.RECOGNIZED else self.text


@dataclass(frozen=True, eq=False)
class Classifier:
    """Load one with `load`, or make one with `training.train`.

    Attributes:
        scale: The inverse temperature that calibrates the model; None for the paper's own checkpoints.
        trained_on, validated_on: Fingerprints of those trials, which an evaluation leaves out.
    """

    model: Model
    labels: Labels
    cameras: tuple[str, ...]
    task: str = "both"
    scale: float | None = None
    familiarity: Familiarity = field(default_factory=lambda: Familiarity({}, {}))
    trained_on: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    validated_on: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def probabilities(self, cues: Cues, actions: Array | None = None) -> Floats:
        """Shaped as `Model.logits`, and summing to 1 for each trial."""
        logits = self.model.logits(cues, actions) * (self.scale or 1.0)
        odds = np.exp(logits - logits.max(axis=(1, 2), keepdims=True))
        return np.asarray(odds / odds.sum(axis=(1, 2), keepdims=True))

    def check_action(self, action: str) -> Array | None:
        """What the model takes for `action`, which is empty unless its task is to be given one."""
        if bool(action) != (self.task == "tool-given-action"):
            raise SagaError(f"this model {'takes no' if action else 'has to be given the'} action")
        return np.array([self.labels.action_index(action)]) if action else None

    def classify(self, pairs: Sequence[Pair], action: str = "", min_confidence: float = MIN_CONFIDENCE) -> Verdict:
        """From a pair for each of `cameras`. `action` is for the task that is given it."""
        if len(pairs) != len(self.cameras):
            raise SagaError(f"the model takes a before and an after image from each of {', '.join(self.cameras)}")
        given = self.check_action(action)
        if not any(pair.moved for pair in pairs):
            return _without_move(pairs[0])
        cues = self.model.describe(pairs)
        if strange := self.familiarity.strange(cues)[0]:
            subject = "the view" if strange in SCENE else f"the {strange}"
            return Verdict(Status.UNSURE, f"unsure: {subject} is unlike the training data")

        table = self.probabilities(cues, given)[0]
        row, column = np.unravel_index(table.argmax(), table.shape)
        confidence, tool, tools, actions = float(table.max()), "", {}, {}
        if self.task != "action":
            tool, tools = self.labels.tools[row], dict(zip(self.labels.tools, table.sum(1).tolist(), strict=True))
        if not self.task.startswith("tool"):
            action = self.labels.actions[column]
            actions = dict(zip(self.labels.actions, table.sum(0).tolist(), strict=True))
        if confidence < min_confidence:
            text = f"unsure: no answer is more than {confidence:.0%} likely"
            return Verdict(Status.UNSURE, text, "", "", confidence, tools, actions)
        text = ", ".join(filter(None, (tool, self.labels.spell(action))))
        return Verdict(Status.RECOGNIZED, text, tool, action, confidence, tools, actions)

    def save(self, path: Path) -> None:
        arrays, settings = self.model.pack()
        arrays |= {f"{name}/rows": memory.stored for name, memory in self.familiarity.memories.items()}
        header = {
            "model": self.model.name,
            "settings": settings,
            "labels": asdict(self.labels),
            "cameras": self.cameras,
            "task": self.task,
            "scale": self.scale,
            "limits": self.familiarity.limits,
        }
        CHECKPOINT.write(path, arrays | {"trained_on": self.trained_on, "validated_on": self.validated_on}, header)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        """One of our checkpoints, or a state dict that the paper's code saved."""
        if _is_torch_file(path):
            from saga_tool_use.paper import checkpoints

            return cls(*checkpoints.load(path))
        arrays, header = CHECKPOINT.read(path)
        try:
            if header["model"] == Experts.name:
                model: Model = Experts.unpack(arrays, header["settings"])
            else:
                from saga_tool_use.paper.networks import Network

                model = Network.unpack(arrays, header["settings"])
            names, limits = header["labels"], header["limits"]
            return cls(
                model,
                Labels(tuple(names["tools"]), tuple(names["actions"]), names["viewpoint"]),
                tuple(header["cameras"]),
                header["task"],
                header["scale"],
                Familiarity({name: Memory(arrays[f"{name}/rows"]) for name in limits}, limits),
                arrays["trained_on"],
                arrays["validated_on"],
            )
        except (KeyError, TypeError, RuntimeError) as error:
            raise SagaError(f"{path} is an incomplete tool classifier; train it again", Code.BAD_CHECKPOINT) from error


def _is_torch_file(path: Path) -> bool:
    """By its zip signature, as a download may have any name."""
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError:
        return False


def _without_move(pair: Pair) -> Verdict:
    if not pair.change.same_view:
        return Verdict(Status.UNSURE, "unsure: the head moved, or the view is covered")
    if pair.disturbed:
        return Verdict(Status.UNSURE, "unsure: something changed, but no object could be followed")
    return Verdict(Status.NOTHING_MOVED, Status.NOTHING_MOVED.value)
