"""Floors, walls and furniture, which an encoder cannot tell by their look.

A blank surface takes on the meaning of whatever is near it: the floor under a table fits "table" as well as the table.
"""

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Array
from saga_grounding import vocabulary
from saga_grounding.features import Features

BACKDROPS = {"floor", "wooden floor", "tiled floor", "concrete floor", "carpet", "rug", "grass", "gravel", "pavement"}
BACKDROPS |= {"wall", "brick wall", "door", "window", "curtain", "blinds", "whiteboard", "fence", "corridor"}
FURNITURE = {"table", "table top", "desk", "counter", "workbench", "bench", "shelf", "cabinet", "bed", "platform"}
STEPS = {"stairs", "step"}
LOGITS = 4.0
FILLING_SHARE = 0.5
"""A plane that fills this much of all views is a backdrop too, whichever way is up."""
WALL_M = 1.2
"""An upright plane that reaches further than this is no furniture's side."""
FURNITURE_PIXELS = 3000
"""Smaller than this, a top and its supports may be noise at the far end of the room."""
FLOOR_BELOW_BODY_M, STEP_BELOW_BODY_M = 0.3, 0.2


def nearest_word(embedding: Tensor, words: Tensor) -> str:
    """`words` are the vocabulary's embeddings."""
    return vocabulary.words()[int((words @ embedding).argmax())]


def prior(features: Features, embedding: Tensor, words: Tensor) -> Tensor:
    """(R,) logits, by the kind of the word nearest to the embedding."""
    word = nearest_word(embedding, words)
    regions = features.regions
    share = regions.flat * regions.sizes / regions.pixels.sum()
    # Where depth shows nothing but one plane, colour alone must outline things.
    logits = np.where(share > 0.99, -2 * LOGITS, 0).astype(np.float32)
    if word in FURNITURE | STEPS:
        logits += LOGITS * furniture_for(features, word) * np.minimum(regions.sizes / FURNITURE_PIXELS, 1)
        logits -= LOGITS * backdrops(features)
    elif word not in BACKDROPS:
        logits -= LOGITS * (backdrops(features) | (share > FILLING_SHARE))
    return torch.from_numpy(logits)


def furniture_for(features: Features, word: str) -> Array:
    """(R,) which regions have the shape of the furniture that a word names. Nothing as high as a table is a step."""
    shaped, state = features.regions.furniture & (word in FURNITURE | STEPS), features.snapshot.state
    if word in STEPS and state is not None:
        tops = [np.quantile(features.cloud.points[inside, 2], 0.9) for inside in features.points_of(shaped)]
        shaped[shaped] = np.array(tops) < state.fixed_from_body[2, 3] - STEP_BELOW_BODY_M
    return np.asarray(shaped)


def backdrops(features: Features) -> Array:
    """(R,) which regions are the floor or a wall. Without a robot, up and down are unknown and none is."""
    regions, state = features.regions, features.snapshot.state
    backdrop = np.zeros(len(regions.member), bool)
    planes = np.flatnonzero(regions.flat & (regions.wholeness > 0.5) & ~regions.furniture)
    if state is None or not len(planes):
        return backdrop
    bounds = np.array(
        [np.quantile(features.cloud.points[inside], [0.02, 0.98], axis=0) for inside in features.points_of(planes)]
    )
    size, top = bounds[:, 1] - bounds[:, 0], bounds[:, 1, 2]
    floor = top < min(top.min() + 0.06, state.fixed_from_body[2, 3] - FLOOR_BELOW_BODY_M)
    backdrop[planes] = floor | ((size[:, 2] > 0.15) & (np.linalg.norm(size, axis=1) > WALL_M))
    return backdrop
