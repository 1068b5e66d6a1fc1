"""Grounds a subtask's roles in a snapshot, as heat on its fused cloud."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.robot import RobotState, Snapshot
from saga_core.scenes import HOT, GroundedScene, Match
from saga_core.subtasks import ROLES, Click, Prompt, Subtask
from saga_grounding import prompts, vocabulary
from saga_grounding.encoder import DEFAULT_ENCODER, Encoder
from saga_grounding.features import Features
from saga_grounding.heat import heat

__all__ = ["DEFAULT_ENCODER", "Features", "Grounder"]

HEAT_VERSION = 1
"""Goes up with every change to the heat that a snapshot and a subtask give."""
WORKSPACE_M = 2.0


class Grounder:
    """`encoder` is the Hugging Face id, or the folder, of a SigLIP or CLIP model. Use a grounder from one thread.

    Attributes:
        identity: Changes whenever heat would, so it can key a cache of heat.
    """

    def __init__(self, encoder: str = DEFAULT_ENCODER, device: str | None = None) -> None:
        self.encoder = Encoder(encoder, device)
        self.identity = f"{encoder}:{self.encoder.fingerprint}:{HEAT_VERSION}"
        self._vocabulary = vocabulary.embeddings(self.encoder)
        self._embed = lru_cache(maxsize=1024)(lambda text: self.encoder.texts([text])[0])

    def features(self, snapshot: Snapshot, robot: Floats | None = None) -> Features:
        """What all subtasks on one snapshot share. Points in `robot`, (K, 7) capsules, are left out."""
        return Features(snapshot, self.encoder, robot)

    def embedding(self, name: str) -> Tensor:
        """(D,) unit embedding of the entity that `name` describes."""
        return self._embed(vocabulary.caption(name))

    def ground(self, features: Features, subtask: Subtask) -> GroundedScene:
        points = features.cloud.points
        heats = np.zeros((len(points), len(ROLES)), np.float32)
        matches = {}
        for role, prompt in subtask.roles.items():
            heats[:, ROLES.index(role)], matches[role] = self.locate(features, prompt)
        keep = _in_workspace(points, features.snapshot.state) | (heats > HOT).any(axis=1)
        motion = self._embed(subtask.motion).numpy().copy() if subtask.motion.strip() else np.zeros(0, np.float32)
        return GroundedScene(features.snapshot.stamp, points[keep], heats[keep], motion, self.encoder.name, matches)

    def locate(self, features: Features, prompt: Prompt) -> tuple[Floats, Match]:
        """One prompt's (N,) heat on `features.cloud`, and its best match."""
        if isinstance(prompt, Click):
            embedding, confidence = torch.zeros(self.encoder.size), 1.0
            candidates = prompts.by_click(features, prompt, self.encoder.size)
            if candidates is None:
                nowhere = Match(str(prompt), False, 0.0, prompt.camera, (prompt.u, prompt.v), (0.0, 0.0, 0.0))
                return np.zeros(len(features.cloud.points), np.float32), nowhere
            best = int(candidates.logits(embedding).argmax())
        else:
            embedding = self.embedding(prompt)
            candidates = prompts.by_embedding(features, embedding, self.encoder.scale)
            best = int(candidates.logits(embedding).argmax())
            confidence = self._confidence(candidates.features[best], embedding)
        match = _match(features, int(candidates.regions[best]), str(prompt), confidence)
        return heat(candidates, embedding).numpy(), match

    def _confidence(self, feature: Tensor, embedding: Tensor) -> float:
        """0.5 where the prompt describes the region as well as the best hundredth of the vocabulary does."""
        rival = (self._vocabulary @ feature).quantile(0.97)
        return float(torch.sigmoid(feature @ embedding - rival))


def _match(features: Features, region: int, prompt: str, confidence: float) -> Match:
    """At the region's point that is nearest to its middle, in the view that shows it best."""
    cloud, regions = features.cloud, features.regions
    inside = regions.member[region, cloud.patch]
    own = inside & (cloud.view == regions.view[region])
    indices = np.flatnonzero(own if own.any() else inside)
    pixels = cloud.pixel[indices]
    index = indices[np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1).argmin()]
    camera = regions.views[cloud.view[index]].frame.camera
    pixel, point = tuple(cloud.pixel[index].tolist()), tuple(cloud.points[index].tolist())
    return Match(prompt, confidence > 0.5, confidence, camera, pixel, point)


def _in_workspace(points: Floats, state: RobotState | None) -> Array:
    """A level cube around the hand that faces as the body does."""
    if state is None:
        return np.ones(len(points), bool)
    centre = poses.from_euler(state.fixed_from_hand[:3, 3], yaw=poses.heading(state.fixed_from_body))
    return np.asarray(np.abs(poses.transform(poses.invert(centre), points)).max(axis=1) <= WORKSPACE_M / 2)
