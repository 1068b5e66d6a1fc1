"""The bare state dicts that the paper's code saves. They name neither their variant nor their labels."""

import pickle
from pathlib import Path

import torch

from saga_core.errors import Code, SagaError
from saga_tool_use.labels import CAMERAS, Labels
from saga_tool_use.paper.networks import Network
from saga_tool_use.paper.recipes import Recipe

LABELS = Labels(("hook", "ruler", "spatula", "sshot"), ("left_to_right", "pull", "push", "right_to_left"), "operator")
"""The folder names of the paper's data: `hook` is its boomerang and `sshot` its slingshot."""

_DEPTH_BY_BLOCKS = {2: 18, 6: 50, 23: 101}
_LAYOUT_BY_BACKBONES_AND_CHANNELS = {
    (1, 3): "1C-1N",
    (2, 3): "1C-2N",
    (1, 18): "3C-1N",
    (3, 3): "3C-3N",
    (6, 3): "3C-6N",
}


def load(path: Path) -> tuple[Network, Labels, tuple[str, ...]]:
    """The network, its labels and its cameras."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
        _, channels, kernel, _ = state["resnet.conv1.weight"].shape
        backbones = {name.split(".")[0] for name in state if name.startswith("resnet")}
        blocks = {name.split(".")[2] for name in state if name.startswith("resnet.layer3.")}
        layout = _LAYOUT_BY_BACKBONES_AND_CHANNELS[len(backbones), channels]
        recipe = Recipe(_DEPTH_BY_BLOCKS[len(blocks)], layout, stem_kernel=kernel)
        network = Network.with_weights(recipe, (len(LABELS.tools), len(LABELS.actions)), state)
    except (pickle.UnpicklingError, RuntimeError, LookupError, TypeError, ValueError, OSError) as error:
        message = f"{path} is not the whole state dict of one of the paper's two-headed ResNets"
        raise SagaError(message, Code.BAD_CHECKPOINT) from error
    return network, LABELS, CAMERAS[: recipe.camera_count]
