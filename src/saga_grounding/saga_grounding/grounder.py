"""Grounds a subtask's roles in a snapshot, as heat on its fused cloud."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Floats
from saga_core.errors import Code, SagaError
from saga_core.observations import in_workspace
from saga_core.robot import Snapshot
from saga_core.scenes import HOT, GroundedScene, Match
from saga_core.subtasks import ROLES, Click, Embedding, Prompt, Subtask
from saga_grounding import appearance, parts, prompts, scenery, vocabulary
from saga_grounding.clicks import by_click
from saga_grounding.encoder import DEFAULT_ENCODER, Encoder
from saga_grounding.features import Features
from saga_grounding.heat import Candidates, heat

__all__ = ["DEFAULT_ENCODER", "Features", "Grounder"]

HEAT_VERSION = 3
"""Goes up with every change to the heat that a snapshot and a subtask give."""


class Grounder:
    """`encoder` is the Hugging Face id, or the folder, of a SigLIP or CLIP model. Use a grounder from one thread.

    Attributes:
        identity: Changes whenever heat would, so it can key a cache of heat.
        vocabulary: (V, D) embeddings of `vocabulary.words()`.
    """

    def __init__(self, encoder: str = DEFAULT_ENCODER, device: str | None = None) -> None:
        self.encoder = Encoder(encoder, device)
        self.identity = f"{encoder}:{self.encoder.fingerprint}:{HEAT_VERSION}"
        self.vocabulary = vocabulary.embeddings(self.encoder)
        self._embed = lru_cache(maxsize=1024)(lambda text: self.encoder.texts([text])[0])
        self.encoder.warm_up()

    def features(self, snapshot: Snapshot, robot: Floats | None = None) -> Features:
        """What all subtasks on one snapshot share. Points in `robot`, (K, 7) capsules, are left out."""
        return Features(snapshot, self.encoder, robot)

    def ground(self, features: Features, subtask: Subtask) -> GroundedScene:
        points, state = features.cloud.points, features.snapshot.state
        heats = np.zeros((len(points), len(ROLES)), np.float32)
        matches = {}
        for role, prompt in subtask.roles.items():
            heats[:, ROLES.index(role)], matches[role] = self.locate(features, prompt, [*subtask.roles.values()], role)
        if state is not None:
            keep = in_workspace(points, state) | (heats > HOT).any(axis=1)
            points, heats = points[keep], heats[keep]
        return GroundedScene(
            features.snapshot.stamp, points, heats, self.motion(subtask.motion), self.encoder.name, matches
        )

    def locate(
        self, features: Features, prompt: Prompt, others: Sequence[Prompt] = (), role: str = ""
    ) -> tuple[Floats, Match]:
        """One prompt's (N,) heat on `features.cloud`, and its best match. `others` are the subtask's prompts."""
        candidates, embedding, confidence = self._resolve(features, prompt, others, role)
        if candidates is None:
            assert isinstance(prompt, Click)
            nowhere = Match(str(prompt), False, 0.0, prompt.camera, (prompt.u, prompt.v), (0.0, 0.0, 0.0))
            return np.zeros(len(features.cloud.points), np.float32), nowhere
        best = candidates.best(embedding)
        middle = features.middle(candidates.member[best], features.regions.view[candidates.regions[best]])
        return heat(candidates, embedding).numpy(), Match(str(prompt), confidence > 0.5, confidence, *middle)

    def remember(self, features: Features, subtask: Subtask) -> Subtask:
        """The subtask with each click replaced by the look of what it hit, to find that again in a later snapshot."""
        roles = dict(subtask.roles)
        for role, prompt in subtask.roles.items():
            if isinstance(prompt, Click):
                candidates, blank, _ = self._resolve(features, prompt, [*subtask.roles.values()], role)
                if candidates is None:
                    raise SagaError(f"the click {prompt} shows nothing that has depth", Code.NOT_FOUND)
                vector = appearance.of(features, int(candidates.regions[candidates.best(blank)]))
                roles[role] = Embedding(f"what was at {prompt}", self.encoder.name, tuple(vector.tolist()))
        return replace(subtask, roles=roles)

    def embedding(self, entity: str | Embedding) -> Tensor:
        """(D,) unit embedding of an entity."""
        return self._embed(vocabulary.caption(entity)) if isinstance(entity, str) else self._checked(entity)

    def motion(self, motion: str | Embedding) -> Floats:
        """(D,) unit embedding of a motion; (0,) for none."""
        if isinstance(motion, Embedding):
            return self._checked(motion).numpy()
        return self._embed(motion).numpy().copy() if motion.strip() else np.zeros(0, np.float32)

    def _resolve(
        self, features: Features, prompt: Prompt, others: Sequence[Prompt], role: str
    ) -> tuple[Candidates | None, Tensor, float]:
        """What the heat function takes for a prompt, and the confidence that the best candidate is what it means."""
        if isinstance(prompt, Click):
            rivals = [other for other in others if isinstance(other, Click) and other != prompt]
            clicked = by_click(features, prompt, role, rivals)
            return clicked, torch.zeros(self.encoder.size), float(clicked is not None)
        if isinstance(prompt, str) and (named := parts.split(prompt)) is not None:
            owners, owner, confidence = self._search(features, named[0])
            best = owners.best(owner)
            if confidence > 0.5 and owners.features[best] @ (self.embedding(prompt) - owner) < parts.IDIOM_LOGITS:
                pieces = parts.divide(features, int(owners.regions[best]), named[1], self.embedding)
                if pieces is not None:
                    return *pieces, confidence
        return self._search(features, prompt)

    def _search(self, features: Features, entity: str | Embedding) -> tuple[Candidates, Tensor, float]:
        embedding = self.embedding(entity)
        candidates = prompts.by_embedding(features, embedding, self.vocabulary)
        return candidates, embedding, self._confidence(features, entity, candidates)

    def _confidence(self, features: Features, entity: str | Embedding, candidates: Candidates) -> float:
        embedding = self.embedding(entity)
        best = candidates.regions[candidates.best(embedding)]
        looks, odds = candidates.features[candidates.regions == best], vocabulary.ODDS
        if scenery.furniture_for(features, scenery.nearest_word(embedding, self.vocabulary))[best]:
            # Its shape already speaks for it, and so may a piece: a table is known by its legs sooner than by its top.
            looks, odds = candidates.features[features.regions.within[candidates.regions, best]], 1.0
        if isinstance(entity, Embedding):
            return float(torch.sigmoid((looks @ embedding).max()))
        typical = self.encoder.scale * features.in_context.mean(dim=0)
        return vocabulary.confidence(self.vocabulary, embedding, looks, typical, odds)

    def _checked(self, embedding: Embedding) -> Tensor:
        if embedding.encoder != self.encoder.name or len(embedding.vector) != self.encoder.size:
            message = (
                f'"{embedding}" was made with the encoder {embedding.encoder}, and grounding runs {self.encoder.name}'
            )
            raise SagaError(f"{message}; use that encoder, or tune again", Code.BAD_CHECKPOINT)
        return torch.nn.functional.normalize(torch.tensor(embedding.vector, dtype=torch.float32), dim=0)
