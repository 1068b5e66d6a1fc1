"""VABench's measures."""

from dataclasses import dataclass

import numpy as np

from saga_core.arrays import Array, Floats
from saga_fsd.answers import Answer


@dataclass(frozen=True)
class TraceError:
    """Two measures go by the name MAE, and they differ by about 1.6 times.

    Attributes:
        mae_distance: The mean distance between points, as in the FSD paper.
        mae_per_axis: The mean of (|dx| + |dy|) / 2, as in Embodied-R1's code.
    """

    rmse: float
    mae_distance: float
    mae_per_axis: float


def trace_error(predicted: Floats, true: Floats) -> TraceError:
    """Between two (N, 2) traces, after the shorter is interpolated by index to the length of the longer."""
    count = max(len(predicted), len(true))
    offsets = _stretched(predicted, count) - _stretched(true, count)
    distances = np.linalg.norm(offsets, axis=1)
    return TraceError(float(np.sqrt(np.mean(distances**2))), float(distances.mean()), float(np.abs(offsets).mean()))


def point_accuracy(answer: Answer, target: Array) -> float:
    """The share of points in a (4,) box, edges included, or an (H, W) mask. Boxes alone count as 9 points each."""
    points = answer.points
    if not len(points):
        grid = np.stack(np.meshgrid(*[(0.25, 0.5, 0.75)] * 2), axis=-1).reshape(-1, 2)
        points = np.concatenate([box[:2] + grid * (box[2:] - box[:2]) for box in answer.boxes])
    if target.ndim == 1:
        return float(((points >= target[:2]) & (points <= target[2:])).all(axis=1).mean())
    x, y = np.minimum(points.astype(int), np.subtract(target.shape[::-1], 1)).T
    return float(target[y, x].mean())


def _stretched(trace: Floats, count: int) -> Floats:
    at = np.linspace(0, len(trace) - 1, count)
    return np.stack([np.interp(at, np.arange(len(trace)), axis) for axis in trace.T], axis=1)
