"""Spatial relations in 3D: which one holds between two things, and where there is free space for one to hold."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from saga_core.arrays import Array, Floats
from saga_fsd.heights import CELL_M, Heights, footprint, middle, within
from saga_fsd.releases import FOOT_M
from saga_fsd.sight import Sight, Thing

BEARINGS = {"behind": 0.0, "left of": math.pi / 2, "in front of": math.pi, "right of": -math.pi / 2}
"""From a reference, measured from the direction in which the viewer faces."""
MAX_ANGLE_RAD = math.radians(36)
MAX_GAP_M = 0.17
"""From a reference's edge to the middle of a thing that is beside it."""
MAX_OFF_LINE_M = 0.045
ELBOW_ROOM_M = 0.035
"""Free space wanted all round the thing, for the claw."""
LEVEL_M = 0.008
MAX_STACK_M = 0.25


def relation_between(subject: Floats, reference: Floats, heading: float) -> str:
    """How one cloud of (N, 3) points lies to another, for a viewer who faces along `heading`."""
    centre = middle(subject)
    if within(centre[None], reference)[0] and subject[:, 2].mean() > reference[:, 2].min():
        return "in" if subject[:, 2].min() < reference[:, 2].max() - 0.03 else "on"
    bearing = np.angle(complex(*(centre - middle(reference)))) - heading
    return max(BEARINGS, key=lambda relation: math.cos(bearing - BEARINGS[relation]))


def free_spot(sight: Sight, thing: Thing, relation: str, references: Sequence[Floats]) -> Floats | None:
    """(3,) the best seen place for the thing's base, given the references' (N, 3) points; None if there is no room."""
    heights = thing.others
    level = heights.seen & (heights.grown(FOOT_M).z - heights.shrunk(FOOT_M).z < 1.5 * LEVEL_M)
    spots = heights.surface(level)
    if relation in ("on", "in"):
        (reference,) = references
        allowed = within(spots, reference) & (spots[:, 2] > np.quantile(reference[:, 2], 0.02) - LEVEL_M)
        costs = 0.3 * np.linalg.norm(spots[:, :2] - middle(reference), axis=1)
        support = spots[allowed, 2]
    else:
        allowed, costs = _beside(spots[:, :2], relation, references, sight.heading)
        below = min(np.quantile(reference[:, 2], 0.02) for reference in references) - spots[:, 2]
        # The surface that the references stand on or, where they are stacked, the one under the stack.
        allowed &= (below > -0.015) & (below < MAX_STACK_M)
        beside = allowed & (below < 0.06)
        support = spots[beside if beside.sum() > 0.2 * allowed.sum() else allowed, 2]
    if not len(support):
        return None

    support_z = float(np.quantile(support, 0.3 if relation == "in" else 0.5))
    room = _room(heights, support_z)[level]
    width, length = footprint(thing.sole)
    allowed &= room > (FOOT_M if relation in ("on", "in") else width / 2 + CELL_M)
    pixels = sight.pixels(spots + thing.marked - thing.base)
    allowed &= ((pixels > 0) & (pixels < np.subtract(sight.size, 1))).all(axis=1)
    spots, costs = spots[allowed], (costs + 2 * np.maximum(length / 2 + ELBOW_ROOM_M - room, 0))[allowed]
    if not len(spots):
        return None
    spot: Floats = spots[(costs + (2 * sight.stances.strain(spots) if sight.stances else 0)).argmin()]
    return spot if relation != "in" or heights.is_enclosed(spot, wall_m=LEVEL_M) else None


def _beside(spots: Floats, relation: str, references: Sequence[Floats], heading: float) -> tuple[Array, Floats]:
    """Which of (N, 2) spots satisfy a relation on the references' own surface, and how poorly."""
    first = middle(references[0])
    offsets = (spots - first) @ (1, 1j)
    if relation == "between":
        line = complex(*(middle(references[1]) - first))
        along = offsets * np.exp(-1j * np.angle(line))
        off_middle, off_line = np.abs(along.real - abs(line) / 2), np.abs(along.imag)
        return (off_middle < 0.25 * abs(line)) & (off_line < MAX_OFF_LINE_M), 0.3 * off_middle + off_line
    angles = np.abs(np.angle(offsets * np.exp(-1j * (heading + BEARINGS[relation]))))
    gaps = np.abs(offsets) - np.quantile(np.linalg.norm(references[0][:, :2] - first, axis=1), 0.95)
    return (angles < MAX_ANGLE_RAD) & (gaps > 0) & (gaps < MAX_GAP_M), 0.08 * angles + 0.4 * gaps


def _room(heights: Heights, support_z: float) -> Floats:
    """For each cell, the metres to the nearest one that is unseen, higher or lower."""
    free = heights.seen & (np.abs(heights.z - support_z) < LEVEL_M)
    return np.asarray(ndimage.distance_transform_edt(free) * CELL_M)
