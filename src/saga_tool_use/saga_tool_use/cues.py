"""What the default model looks at: a few short descriptions of a pair of views, each compared on its own."""

from collections.abc import Sequence

import cv2
import numpy as np

from saga_core.arrays import Array, Floats
from saga_tool_use.changes import View, contrast, shrink
from saga_tool_use.tracking import Blob, Pair

Cues = dict[str, Array]
"""By "CAMERA INDEX/CUE": an (N, D) array with a row for each trial."""

SCENE = ("shading", "edges", "slopes")
"""The cues that describe the place, whatever happens in it."""

_CELLS = (20, 15)
_SILHOUETTE = (16, 10)


def describe(pairs: Sequence[Pair]) -> Cues:
    """One trial, from a pair for each camera."""
    return {
        f"{index}/{name}": np.asarray(cue, np.float32).reshape(1, -1)
        for index, pair in enumerate(pairs)
        for name, cue in (_scene(pair) | _motion(pair) | _newcomer(pair.newcomer)).items()
    }


def stack(trials: Sequence[Cues]) -> Cues:
    return {name: np.concatenate([trial[name] for trial in trials]) for name in trials[0]}


def take(cues: Cues, indices: Array) -> Cues:
    return {name: rows[indices] for name, rows in cues.items()}


def _scene(pair: Pair) -> Cues:
    """Colour and relief of the table, cell by cell, without the things on it."""
    sums = np.mean([_table(view) for view in {id(view): view for view in (pair.before, pair.after)}.values()], axis=0)
    values, free = sums[..., 1:], sums[..., :1]
    cells = (values + 0.05 * values.sum(axis=(0, 1)) / (free.sum() + 1e-6)) / (free + 0.05)
    shading = cells[..., :3] - cells[..., :3].mean(axis=(0, 1))
    return {"shading": shading, "edges": cells[..., 3:7], "slopes": cells[..., 7:]}


def _table(view: View) -> Floats:
    """For each cell, the share that is free table, then nine measures summed over that share."""
    image = view.small.astype(np.float32)
    things = (contrast(cv2.blur(image, (3, 3)) - view.background) > 25).astype(np.uint8)
    free = 1 - cv2.dilate(things, np.ones((7, 7), np.uint8)).astype(np.float32)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    fine, coarse = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 1.5)
    x, y = cv2.Sobel(fine, -1, 1, 0), cv2.Sobel(fine, -1, 0, 1)
    planes = [
        *(np.log(channel + 8) for channel in cv2.split(image)),
        *(np.tanh(np.abs(edge) / 12) for edge in (x, y, (x + y) * 0.7, (x - y) * 0.7)),
        *(np.tanh(cv2.Sobel(coarse, -1, *axis) / 4) for axis in ((1, 0), (0, 1))),
    ]
    return np.dstack([shrink(free, _CELLS), *(shrink(plane * free, _CELLS) for plane in planes)])


def _motion(pair: Pair) -> Cues:
    """Where the object went; and coarse maps, for scenes in which no single object can be followed."""
    change, move = pair.change, pair.move
    things = change.standing_out[0]
    heading, place = np.zeros(2), np.array([0.0, 0.0, 0.0])
    if move is not None:
        heading = move.shift / np.sqrt(np.linalg.norm(move.shift) + 1)
        place = np.array([*(move.start.center - (80, 45)) / (50, 30), (move.start.radius - 6) / 6])
    return {
        "heading": heading,
        "motion": np.concatenate([heading / 2.7, place * 0.9]),
        "things": _coarse(things > 25),
        "change": np.array([_coarse(change.gone > 0), _coarse(change.came > 0)]),
    }


def _coarse(mask: Array) -> Floats:
    blurred = cv2.GaussianBlur(shrink(mask.astype(np.float32), _CELLS), (0, 0), 1.0)
    return np.asarray(blurred[::2, ::2] / (np.linalg.norm(blurred) + 0.1))


def _newcomer(blob: Blob | None) -> Cues:
    """The tool's colour, and its outline turned to lie along x with its heavier end and side the same way round."""
    if blob is None:
        return {"tool color": np.zeros(4), "tool shape": np.zeros(_SILHOUETTE)}
    offsets = blob.pixels - blob.center
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets) + np.eye(2) / 12)
    along, across = (offsets @ axes[:, ::-1] / np.sqrt(variances[1])).T
    along, across = along * np.copysign(1, np.mean(along**3)), across * np.copysign(1, np.mean(along**2 * across))
    counts = np.histogram2d(along, across, _SILHOUETTE, ((-2.4, 2.4), (-1.5, 1.5)))[0]
    outline = cv2.GaussianBlur(counts, (0, 0), 0.7)
    total = float(blob.color.sum()) + 30
    color = np.array([*(blob.color + 10) / total, 0.1 * np.log(total / 30)])
    return {"tool color": color, "tool shape": outline / (np.linalg.norm(outline) + 1e-6)}
