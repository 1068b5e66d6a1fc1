"""Antipodal grasps from above, nearest to the marked point first."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from saga_core.arrays import Floats
from saga_fsd import claw
from saga_fsd.arm import MAX_YAW_RAD
from saga_fsd.heights import footprint, turned, underside
from saga_fsd.sight import NoPlan, Thing

YAWS = 29
FRICTION = 0.5
"""Both faces must be square to the closing direction to within this slope."""
JAW_GAP_M = 0.015
"""The fixed jaw comes down this far from the thing, which the finger then sweeps onto it."""
SIDE_GAP_M, FLOOR_GAP_M = 0.008, 0.007
"""The least room beside the claw and under it."""
MIN_BITE_M = 0.012
MAX_LEVER_M = 0.04
"""How far along the thing from its middle it may be held."""
MAX_GIRTH_M = 0.125
"""Anything that is wider than this in every direction would be held by a corner, or is a heap of things."""
MAX_COVERED = 0.05
"""The share of the thing that may seem to have something above it, as where it touches a taller neighbour."""
_SLICE_M = 0.006
_TRIES = 160


@dataclass(frozen=True, eq=False)
class Grasp:
    """An upright hand.

    Attributes:
        position: (3,) of the hand's origin.
        yaw: The direction in which the finger opens.
        held: (3,) where the thing's base then is, from the hand and before its yaw.
    """

    position: Floats
    yaw: float
    width: float
    held: Floats

    def swept(self) -> Floats:
        """The underside of all that the claw sweeps as it closes and opens, from the hand and before its yaw."""
        return _swept(self.width)


def find_grasps(thing: Thing, easy_yaw: float, count: int = 8) -> list[Grasp]:
    """Grasps whose whole sweep is clear of everything else, each with a yaw of its own. The best comes first."""
    if thing.marked[2] < thing.base_z + 0.004:
        raise NoPlan("the mark is level with the thing's base, so it may mean what the thing stands on")
    covered = thing.others.at(thing.points) > thing.points[:, 2] + 0.005
    if covered.mean() > MAX_COVERED:
        raise NoPlan("something else lies on the thing or leans over it")
    points = thing.points[:: len(thing.points) // 1500 + 1] - thing.base
    yaws = easy_yaw + np.linspace(-MAX_YAW_RAD, MAX_YAW_RAD, YAWS)
    pinches = np.concatenate([_pinches(points, thing.marked - thing.base, yaw) for yaw in yaws])
    if not len(pinches) or footprint(points)[0] > MAX_GIRTH_M:
        raise NoPlan(f"the thing has no two opposite faces within the claw's {claw.MAX_WIDTH_M * 100:g} cm")
    pinches[:, 0] += 0.004 * np.abs(pinches[:, 1] - easy_yaw)
    obstacles = thing.others.grown(SIDE_GAP_M)
    grasps: list[Grasp] = []
    for _, yaw, jaw, along, width, top in pinches[pinches[:, 0].argsort()[:_TRIES]].tolist():
        if any(abs(yaw - grasp.yaw) < 0.25 for grasp in grasps):
            continue
        offset = np.array([jaw - JAW_GAP_M + claw.PAD_M, along, top - claw.DEPTH_M + claw.TIP_M])
        position = thing.base + turned(offset, yaw)
        position[2] = max(position[2], obstacles.rest(_swept(width), position[None], np.array([yaw]))[0] + FLOOR_GAP_M)
        # Tips that stop above the middle of something round would squeeze it out.
        bite = thing.base_z + top - (position[2] - claw.TIP_M)
        if bite >= max(MIN_BITE_M, min(top / 2, 0.04)):
            held = np.array([-jaw - claw.PAD_M, -along, thing.base_z - position[2]])
            grasps.append(Grasp(position, yaw, width, held))
            if len(grasps) == count:
                break
    if not grasps:
        raise NoPlan("every grasp of the thing would hit what is around or under it")
    return grasps


def _pinches(points: Floats, marked: Floats, yaw: float) -> Floats:
    """Rows of cost, yaw, the jaw's face, the place along the thing, its width and its height there."""
    flat, mark = ((xy[..., 0] + 1j * xy[..., 1]) * np.exp(-1j * yaw) for xy in (points, marked))
    slices = ((flat.imag - flat.imag.min()) / _SLICE_M).astype(np.intp)
    near, far, top = extremes = np.full((3, slices.max() + 1), -1.0)
    for extreme, values in zip(extremes, (-flat.real, flat.real, points[:, 2].astype(float)), strict=True):
        np.maximum.at(extreme, slices, values)
    index, filled = np.arange(len(top)), top > -1
    faces = np.stack([np.interp(index, index[filled], face[filled]) for face in (near, far)])
    steps = np.abs(ndimage.correlate1d(faces, (-0.5, 0, 0.5), mode="nearest"))
    slope = ndimage.uniform_filter1d(steps, 3, mode="nearest").max(axis=0) / _SLICE_M
    near, far, top = ndimage.maximum_filter1d(extremes, 2 * round(claw.HALF_WIDTH_M / _SLICE_M) - 1, mode="nearest")
    along, width = flat.imag.min() + (index + 0.5) * _SLICE_M, near + far
    # Near the mark, but also near the centre of mass and across the thing's length, or it swings in the claw.
    cost = np.hypot(along - mark.imag, (far - near) / 2 - mark.real) * 0.5 + np.abs(along) + 0.03 * slope + 0.5 * width
    good = (
        filled
        & (slope < FRICTION)
        & (width < claw.MAX_WIDTH_M)
        & (np.abs(along) < MAX_LEVER_M)
        & (np.abs(index - index.mean()) <= 0.35 * len(index))
    )
    return np.asarray(np.column_stack([cost, np.full(len(cost), yaw), -near, along, width, top])[good])


def _swept(width: float) -> Floats:
    return _swept_from(math.floor(claw.opening_for(width) * 10))


@functools.cache
def _swept_from(tenths: int) -> Floats:
    return underside(claw.hanging(claw.shape(*np.arange(2 * tenths, 21) / 20)))
