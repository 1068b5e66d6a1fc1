"""Turns a tool use that the iCub watched into a subtask for the robot."""

from saga_core.errors import Code, SagaError
from saga_core.subtasks import Prompt, Subtask

_LEFT, _RIGHT = "to the left", "to the right"
_MOTIONS = {
    "operator": {"left_to_right": _LEFT, "right_to_left": _RIGHT, "pull": "pull", "push": "push"},
    "robot": {"tap_from_left": _RIGHT, "tap_from_right": _LEFT, "draw": "pull", "push": "push"},
}
"""By whose left an action's name means. The operator faces the robot, so their left is its right."""
_NAMES = {("operator", "hook"): "boomerang", ("operator", "sshot"): "slingshot"}
"""Where a data set's folder name is not what the tool looks like."""


def offer(tool: str, action: str, viewpoint: str, thing: Prompt) -> Subtask:
    """The same tool and action, on `thing`. Pulling is towards whoever holds the tool."""
    if (motion := _MOTIONS.get(viewpoint, {}).get(action)) is None:
        raise SagaError(f"the action {action!r} has no motion for the robot; use --role and --motion", Code.NO_PLAN)
    name = _NAMES.get((viewpoint, tool), tool.replace("_", " "))
    return Subtask({"grasp": f"{name} handle", "function": f"{name} head", "indirect_contact": thing}, motion)
