"""Joins a broad top with what holds it up: a table with its legs, a tread with its riser."""

import cv2
import numpy as np

from saga_core.arrays import Array, Floats
from saga_grounding.planes import covers

MIN_TOP_M2 = 0.1
MIN_SUPPORT_M = 0.2
"""Whatever is shorter every way is rather kept under the top, as on a shelf."""
OVERHANG_M = 0.08
HIDDEN_M = 0.3
"""How much of a support its top may hide from a camera above."""
WHOLENESS = 0.65
"""Above that of its pieces, and below that of a distinct thing which is kept inside it."""


def assemble(member: Array, wholeness: Floats, centres: Floats, pixels: Floats) -> tuple[Array, Floats]:
    """Adds a region for each such piece of furniture. `centres` are the patches', in a frame whose z is up."""
    sizes = member @ pixels
    shared = (member * pixels) @ member.T.astype(np.float32)
    loose = np.flatnonzero(~((shared > 0.9 * sizes[:, None]) & (sizes > sizes[:, None])).any(axis=1))
    loose = loose[[np.ptp(centres[member[region]], axis=0).max() > MIN_SUPPORT_M for region in loose]]
    heights = np.array([np.quantile(centres[member[region], 2], 0.95) for region in loose])
    wholeness, pieces = wholeness.copy(), []
    for top, height in zip(loose, heights, strict=True):
        below = (heights < height + 0.02) & (heights > height - HIDDEN_M) & (loose != top)
        level = centres[member[top] & (centres[:, 2] > height - HIDDEN_M), :2].astype(np.float32)
        if not below.any() or cv2.contourArea(cv2.convexHull(level)) < MIN_TOP_M2:
            continue
        covered = covers(level, centres[:, :2], OVERHANG_M)
        supports = loose[below]
        under = covered & (centres[:, 2] < np.median(centres[member[top], 2]) - 0.01)
        supports = supports[member[supports] @ (pixels * under) > 0.8 * sizes[supports]]
        if len(supports):
            pieces.append(member[[top, *supports]].any(axis=0))
            wholeness[[top, *supports]] = np.minimum(wholeness[[top, *supports]], WHOLENESS - 0.05)
    return np.vstack([member, *pieces]), np.append(wholeness, [WHOLENESS] * len(pieces))
