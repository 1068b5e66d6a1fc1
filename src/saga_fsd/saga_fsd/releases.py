"""Lifts the end of an answer to 3D: the seen surface nearest to its ray on which the held thing can be let go."""

from dataclasses import dataclass

import numpy as np

from saga_core.arrays import Floats
from saga_fsd.grasps import FLOOR_GAP_M, SIDE_GAP_M, Grasp
from saga_fsd.heights import Heights, turned, underside
from saga_fsd.sight import NoPlan, Sight, Thing

SNAP_M = 0.04
"""How far the place may be moved from the marked one to find room."""
FOOT_M = 0.012
"""The radius of the patch that has to be level."""
MAX_DROP_M, MAX_DROP_INSIDE_M = 0.025, 0.15
"""How far the thing may fall: in the open, and between walls."""
TURNS = np.radians([0, 20, -20, 45, -45, 70, -70, 90, -90, 135, -135, 180, -180])
BACK_OFF_M = 0.008
"""Before it rises, the open claw takes its jaw this far off the thing."""
_SET_DOWN_M = 0.002


@dataclass(frozen=True, eq=False)
class Site:
    """Places for a thing's base.

    Attributes:
        spots: (N, 3) on one surface.
        misses: (N,) metres from each to the marked place.
    """

    spots: Floats
    misses: Floats
    max_drop: float


@dataclass(frozen=True, eq=False)
class Release:
    """The upright hand as it opens, and the (3,) spot under the thing."""

    position: Floats
    yaw: float
    spot: Floats
    cost: float


def find_site(sight: Sight, others: Heights, pixel: Floats, mark: Floats) -> Site:
    """Where the thing stands if the pixel shows the point that lies `mark` (3,) from its base."""
    ground = others.shrunk(FOOT_M)
    level = others.seen & (others.grown(FOOT_M).z - ground.z < 0.015)
    spots, ray = ground.surface(level), sight.rays(pixel)
    misses = np.linalg.norm(np.cross(spots + mark - sight.eye, ray), axis=1)
    spots, misses = spots[misses < SNAP_M], misses[misses < SNAP_M]
    if not len(spots):
        raise NoPlan(f"no level surface is seen at pixel ({pixel[0]:.0f}, {pixel[1]:.0f}) to put the thing on")
    # A ray that grazes an edge passes two surfaces, and means the nearer.
    hit = spots[(misses + 0.02 * np.linalg.norm(spots - sight.eye, axis=1)).argmin()]
    (same,) = np.nonzero((np.abs(spots[:, 2] - hit[2]) < 0.015) & (np.linalg.norm(spots - hit, axis=1) < 2 * SNAP_M))
    same = same[misses[same].argsort()][:: len(same) // 40 + 1]
    return Site(spots[same], misses[same], MAX_DROP_INSIDE_M if others.is_enclosed(hit) else MAX_DROP_M)


def find_release(thing: Thing, grasp: Grasp, site: Site, yaw_limits: tuple[float, float]) -> Release | None:
    """The least shift, turn and fall with which both the thing and the opening claw stay clear."""
    obstacles, sole = thing.others.grown(SIDE_GAP_M), held_sole(thing, grasp)
    opening = underside(np.concatenate([grasp.swept(), grasp.swept() - (BACK_OFF_M, 0, 0)]))
    best = None
    for turn in TURNS:
        yaw = grasp.yaw + turn
        if not yaw_limits[0] <= yaw <= yaw_limits[1] or (best and best.cost < 0.01 * abs(turn)):
            continue
        positions, yaws = site.spots - turned(grasp.held, yaw), np.full(len(site.spots), yaw)
        positions[:, 2] = np.maximum(
            obstacles.rest(sole, positions, yaws) + _SET_DOWN_M,
            obstacles.rest(opening, positions, yaws) + FLOOR_GAP_M,
        )
        drops = positions[:, 2] + grasp.held[2] - site.spots[:, 2]
        costs = np.where(drops <= site.max_drop, site.misses + 2 * drops + 0.01 * abs(turn), np.inf)
        if costs.min() < (best.cost if best else np.inf):
            best = Release(positions[costs.argmin()], yaw, site.spots[costs.argmin()], costs.min())
    return best


def held_sole(thing: Thing, grasp: Grasp) -> Floats:
    """The thing's sole once it is held, from the hand and before its yaw."""
    return turned(thing.sole, -grasp.yaw) + grasp.held
