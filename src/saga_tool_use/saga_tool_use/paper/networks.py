"""ResNets in the paper's five layouts, with the parameter names of its checkpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import cv2
import numpy as np
import torch
import torchvision
from torch import Tensor, nn

from saga_core.arrays import Array, Floats
from saga_tool_use import cues as cue_tables
from saga_tool_use.cues import Cues
from saga_tool_use.paper.recipes import LAYOUTS, Recipe
from saga_tool_use.tracking import Pair

PIXELS = "pixels"
"""The cue that networks read: (N, cameras, 2, 3, size, size) uint8."""

_PREFIX = "network/"


def describe(pairs: Sequence[Pair], size: int) -> Cues:
    """Squashed to a square without antialiasing, as in the paper. The other cues feed the familiarity guard."""
    images = [[cv2.resize(view.image, (size, size)) for view in (pair.before, pair.after)] for pair in pairs]
    return cue_tables.describe(pairs) | {PIXELS: np.moveaxis(np.array([images]), -1, 3)}


class Network(nn.Module):
    """`shape` counts the tools and the actions."""

    def __init__(self, recipe: Recipe, shape: tuple[int, int]) -> None:
        super().__init__()
        self.recipe, self.shape, self.name = recipe, shape, f"resnet{recipe.depth}"
        branches = LAYOUTS[recipe.layout]
        for index, images in dict(sorted(branches)).items():
            backbone = torchvision.models.get_model(self.name)
            kernel = recipe.stem_kernel
            backbone.conv1 = nn.Conv2d(3 * len(images), 64, kernel, recipe.stem_stride, kernel // 2, bias=False)
            width, backbone.fc = backbone.fc.in_features * len(branches), nn.Identity()
            self.add_module(_backbone(index), backbone)
        tools, actions = shape
        outputs = {"action": actions, "combined": tools * actions}.get(recipe.task, tools)
        self.fc1 = nn.Linear(width + actions * (recipe.task == "tool-given-action"), outputs)
        if recipe.task == "both":
            self.fc2 = nn.Linear(width, actions)

    def forward(self, pixels: Tensor, actions: Tensor | None = None) -> Tensor:
        """(N, tools, actions) logits. The cross-entropy of two heads' outer sum is the sum of their own."""
        embeddings = []
        for index, images in LAYOUTS[self.recipe.layout]:
            stacked = torch.cat([pixels[:, camera, moment] for camera, moment in images], dim=1)
            embeddings.append(self.get_submodule(_backbone(index))(stacked / 255))
        if self.recipe.task == "tool-given-action":
            assert actions is not None
            embeddings.append(nn.functional.one_hot(actions, self.shape[1]))
        embedding = torch.cat(embeddings, dim=1)
        logits: Tensor = self.fc1(embedding)
        match self.recipe.task:
            case "both":
                return logits[:, :, None].add(self.fc2(embedding)[:, None])
            case "combined":
                return logits.reshape(-1, *self.shape)
            case "action":
                return logits[:, None]
        return logits[:, :, None]

    def describe(self, pairs: Sequence[Pair]) -> Cues:
        return describe(pairs, self.recipe.size)

    @torch.inference_mode()
    def logits(self, cues: Cues, actions: Array | None = None) -> Floats:
        if self.training:
            self.eval()
        pixels, device = torch.from_numpy(cues[PIXELS]), self.fc1.weight.device
        batches = [
            self(pixels[rows].to(device), None if actions is None else torch.from_numpy(actions)[rows].to(device))
            for rows in torch.arange(len(pixels)).split(32)
        ]
        return np.asarray(torch.cat(batches).cpu().numpy(), np.float64)

    def pack(self) -> tuple[dict[str, Array], dict[str, Any]]:
        arrays = {_PREFIX + name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return arrays, {"recipe": asdict(self.recipe), "shape": self.shape}

    @classmethod
    def unpack(cls, arrays: Mapping[str, Array], header: Mapping[str, Any]) -> "Network":
        state = {name[len(_PREFIX) :]: torch.tensor(rows) for name, rows in arrays.items() if name.startswith(_PREFIX)}
        return cls.with_weights(Recipe(**header["recipe"]), tuple(header["shape"]), state)

    @classmethod
    def with_weights(cls, recipe: Recipe, shape: tuple[int, int], state: Mapping[str, Tensor]) -> "Network":
        with torch.device("meta"):
            network = cls(recipe, shape)
        network.load_state_dict(state, assign=True)
        return network.to(best_device()).eval()


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def _backbone(index: int) -> str:
    return f"resnet{index or ''}"
