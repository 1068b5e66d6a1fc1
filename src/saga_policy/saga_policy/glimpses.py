"""The few points of each cloud that the network sees at a time, alike in training and in use."""

import numpy as np
from numpy.random import Generator

from saga_core.arrays import Array, Floats

FIRST_POINTS, CURRENT_POINTS = 48, 112
"""A glimpse holds this many of the 1,024 points of each cloud."""
GLIMPSES = 8
"""How many a control step averages. One look at all points would pool to larger values than training ever saw."""
KEPT_POINTS = 256
CLOSE_M = 0.14


def focus(clouds: Floats, keypoints: Floats, rng: Generator) -> Floats:
    """Of (..., N, 3) points, `KEPT_POINTS` in random order. Those near (R, 3) keypoints are ten times as likely."""
    offsets = clouds[..., None, :] - keypoints
    close = np.einsum("...i,...i->...", offsets, offsets).min(axis=-1) < CLOSE_M**2
    order = (rng.standard_exponential(close.shape, np.float32) / (1 + 9 * close)).argpartition(KEPT_POINTS, axis=-1)
    return np.take_along_axis(clouds, rng.permuted(order[..., :KEPT_POINTS], axis=-1)[..., None], axis=-2)


def windows(total: int, length: int) -> Array:
    """(GLIMPSES, length) indices that cover `total` points evenly."""
    return (np.arange(GLIMPSES)[:, None] * (total // GLIMPSES) + np.arange(length)) % total
