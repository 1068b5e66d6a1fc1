"""What a classifier tells apart, and which cameras it looks through."""

from dataclasses import dataclass

from saga_core.arrays import Array
from saga_core.errors import SagaError

CAMERAS = ("color", "left", "right")
"""The RealSense above the eyes, which the paper calls central, and the eyes."""

TASKS = ("both", "tool", "tool-given-action", "action", "combined")
"""`both` has a head for each label, and `combined` one class for each pair of them."""


@dataclass(frozen=True)
class Labels:
    """Names, as the data's folders spell them. `viewpoint` says whose left they mean: "operator" or "robot"."""

    tools: tuple[str, ...]
    actions: tuple[str, ...]
    viewpoint: str

    def tool_index(self, name: str) -> int:
        return _index("tool", name, self.tools)

    def action_index(self, name: str) -> int:
        return _index("action", name, self.actions)

    def spell(self, action: str) -> str:
        """An action for people to read."""
        sideways = "left" in action.lower() or "right" in action.lower()
        return f"{action} (as the {self.viewpoint} sees it)" if sideways else action


def classes(task: str, labels: Labels, tools: Array, actions: Array) -> Array:
    """Where each trial's true answer is in a model's flattened table of logits."""
    if task == "action":
        return actions
    return tools if task.startswith("tool") else tools * len(labels.actions) + actions


def _index(kind: str, name: str, names: tuple[str, ...]) -> int:
    known = [each.casefold() for each in names]
    if name.casefold() not in known:
        raise SagaError(f"the model knows no {kind} {name!r}; its {kind}s are {', '.join(names)}")
    return known.index(name.casefold())
