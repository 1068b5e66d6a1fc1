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
FURNITURE |= {"stairs", "step"}
LOGITS = 4.0
WALL_M = 1.2
"""An upright plane that reaches further than this is no furniture's side."""
FURNITURE_PIXELS = 3000
"""Smaller than this, a top and its supports may be noise at the far end of the room."""
BELOW_BODY_M = 0.3


def prior(features: Features, embedding: Tensor, words: Tensor) -> Tensor:
    """(R,) logits, by the kind of the word nearest to the embedding. `words` are the vocabulary's embeddings."""
    word = vocabulary.words()[int((words @ embedding).argmax())]
    logits = np.zeros(len(features.regions.member), np.float32)
    if word not in BACKDROPS:
        logits -= LOGITS * backdrops(features)
    if word in FURNITURE:
        logits += LOGITS * features.regions.furniture * np.minimum(features.regions.sizes / FURNITURE_PIXELS, 1)
    return torch.from_numpy(logits)


def backdrops(features: Features) -> Array:
    """(R,) which regions are the floor or a wall. Without a robot, up and down are unknown and none is."""
    regions, state = features.regions, features.snapshot.state
    backdrop = np.zeros(len(regions.member), bool)
    flat = regions.member @ (regions.pixels * regions.on_plane) > 0.9 * regions.sizes
    planes = np.flatnonzero(flat & (regions.wholeness > 0.5) & ~regions.furniture)
    if state is None or not len(planes):
        return backdrop
    bounds = np.array(
        [np.quantile(features.cloud.points[inside], [0.02, 0.98], axis=0) for inside in features.points_of(planes)]
    )
    size, top = bounds[:, 1] - bounds[:, 0], bounds[:, 1, 2]
    floor = top < min(top.min() + 0.06, state.fixed_from_body[2, 3] - BELOW_BODY_M)
    backdrop[planes] = floor | ((size[:, 2] > 0.15) & (np.linalg.norm(size, axis=1) > WALL_M))
    return backdrop
