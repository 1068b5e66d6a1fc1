"""The way by a grasp to a release: straight up and down near things, and clear of them in between."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import Action
from saga_fsd import arm, claw
from saga_fsd.grasps import Grasp
from saga_fsd.heights import Heights, turned, underside
from saga_fsd.legs import Leg
from saga_fsd.releases import BACK_OFF_M, Release, held_sole
from saga_fsd.sight import NoPlan, Sight, Thing
from saga_fsd.stances import REACH_M
from saga_fsd.traces import lift_trace, resampled

CLEARANCE_M = 0.03
"""The room that the claw and the held thing are given, beside and below them, between going up and coming down."""
LEAST_CLEARANCE_M = 0.015
"""What must be left of it once the path is timed, which cuts its bends a little."""
NEAR_PACE = 0.4
"""Near things, the hand moves at this share of the gate's speeds."""
_TRACE_NODES, _SAMPLE_M = 12, 0.01
_OPEN = claw.shape(1.0)
_OPEN_UNDERSIDE = underside(claw.hanging(_OPEN))


@dataclass(frozen=True, eq=False)
class Route:
    """`steps` are those of the body for the grasp and for the release."""

    sight: Sight
    thing: Thing
    grasp: Grasp
    release: Release
    steps: tuple[Floats, Floats]

    def timed(self, via: Floats) -> tuple[tuple[Action, ...], tuple[str, ...]]:
        """The checked actions and the names of their legs. `via` is the trace in pixels, or empty."""
        state = self.sight.stances.state if self.sight.stances else None
        hover = self._above(self.grasp.position, self.grasp.yaw, self.thing.base_z)
        if state:
            start = Action(state.fixed_from_body, state.fixed_from_hand, gripper_closed=False)
        else:
            start = Action(np.eye(4), claw.upright(np.add(hover, (0, 0, 0.1)), self.grasp.yaw), gripper_closed=False)
        timed = {leg.name: leg.actions(start.fixed_from_body) for leg in self._legs(start.fixed_from_hand, hover, via)}
        timed = {"start": [start], **timed}
        actions = tuple(action for leg in timed.values() for action in leg)
        _require_clear([start, *timed["reach"]], _OPEN, self.sight.heights)
        held = poses.transform(poses.invert(claw.upright(np.zeros(3), 0)), self._load)
        _require_clear([timed["lift"][-1], *timed["carry"]], held, self.thing.others)
        if state:
            arm.check_arm(actions, state, self.thing.others, loose=len(timed["reach"]))
        return actions, tuple(name for name, leg in timed.items() for _ in leg)

    def _legs(self, start: Floats, hover: Floats, via: Floats) -> list[Leg]:
        grasp, release, (first, last) = self.grasp, self.release, self.steps
        carry = self._carry(via)
        aside = release.position - turned(np.array([BACK_OFF_M, 0, 0]), release.yaw)
        hovering, gripping = (claw.upright(position, grasp.yaw) for position in (hover, grasp.position))
        letting_go, left, risen = (
            claw.upright(position, release.yaw)
            for position in (release.position, aside, self._above(aside, release.yaw, release.spot[2]))
        )
        return [
            Leg("reach", self._reach(start, hovering), (np.zeros(3), first), False),
            Leg("descend", np.stack([hovering, gripping]), (first, first), False, NEAR_PACE),
            Leg("grip", gripping[None], (first, first), True),
            Leg("lift", np.stack([gripping, carry[0]]), (first, first), True, NEAR_PACE),
            Leg("carry", carry, (first, last), True),
            Leg("lower", np.stack([carry[-1], letting_go]), (last, last), True, NEAR_PACE),
            Leg("release", letting_go[None], (last, last), False),
            Leg("leave", np.stack([letting_go, left]), (last, last), False, NEAR_PACE),
            Leg("rise", np.stack([left, risen]), (last, last), False, NEAR_PACE),
        ]

    @cached_property
    def _wide(self) -> Heights:
        return self.thing.others.grown(CLEARANCE_M)

    @cached_property
    def _load(self) -> Floats:
        """The underside of the shut claw and what it holds, from the hand and before its yaw."""
        shut = claw.hanging(claw.shape(claw.opening_for(self.grasp.width)))
        return underside(np.concatenate([shut, held_sole(self.thing, self.grasp)]))

    def _above(self, position: Floats, yaw: float, base_z: float) -> Floats:
        """Straight above a position, with the open claw clear of everything, and of the thing standing at `base_z`."""
        others = self._wide.rest(_OPEN_UNDERSIDE, position[None], np.array([yaw]))[0]
        top = self.thing.points[:, 2].max() - self.thing.base_z + base_z
        return np.array([*position[:2], max(position[2], max(others, top + claw.TIP_M) + CLEARANCE_M)])

    def _reach(self, start: Floats, end: Floats) -> Floats:
        hands = np.stack([poses.interpolate(start, end, share) for share in np.linspace(0, 1, 25)])
        lowest = _lowest(hands[1:-1], _OPEN[::3], self.sight.heights.grown(CLEARANCE_M)) + CLEARANCE_M
        hands[1:-1, 2, 3] = np.maximum(hands[1:-1, 2, 3], _envelope(lowest, 1))
        return hands

    def _carry(self, via: Floats) -> Floats:
        """The path is that of the marked point of the thing, since that is what a trace follows."""
        grasp, release = self.grasp, self.release
        mark = turned(self.thing.marked - self.thing.base, -grasp.yaw) + grasp.held

        def yaws(shares: Floats) -> Floats:
            return grasp.yaw + shares * (release.yaw - grasp.yaw)

        def band(points: Floats, shares: Floats) -> tuple[Floats, Floats]:
            low = self._wide.rest(self._load - mark, points, yaws(shares)) + CLEARANCE_M
            return low, self._ceiling(points - turned(mark, yaws(shares)), shares) + mark[2]

        ends = np.stack([grasp.position, release.position]) + turned(mark, np.array([grasp.yaw, release.yaw]))
        ends[:, 2] = np.maximum(ends[:, 2], band(ends, np.array([0.0, 1.0]))[0])
        line = ends
        if len(via) > 2:
            rays = self.sight.rays(resampled(via, _TRACE_NODES + 2)[1:-1])
            line = lift_trace(self.sight.eye, rays, ends[0], ends[1], band)
        count = int(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() / _SAMPLE_M) + 8
        points, shares = resampled(line, count), np.linspace(0, 1, count)
        straight = np.linspace(ends[0], ends[1], count)
        bulge = np.pad(points - straight, ((count, count), (0, 0)), "reflect", reflect_type="odd")
        points = straight + ndimage.gaussian_filter1d(bulge, 2, axis=0)[count:-count]
        low, high = band(points, shares)
        points[:, 2] = np.maximum(np.minimum(np.maximum(points[:, 2], _envelope(low, 4)), high), low)
        points[[0, -1], 2] = np.maximum(points[[0, -1], 2], ends[:, 2])
        return np.stack(list(map(claw.upright, points - turned(mark, yaws(shares)), yaws(shares))))

    def _ceiling(self, hands: Floats, shares: Floats) -> Floats:
        """The highest that an upright hand gets at these places, so far through the body's walk."""
        if self.sight.stances is None:
            return np.full(len(hands), np.inf)
        first, last = self.steps
        shoulders = self.sight.stances.shoulder + first + shares[:, None] * (last - first)
        apart = np.linalg.norm((hands - shoulders)[:, :2], axis=1)
        return np.where(apart < REACH_M[0], -1, arm.ceiling(apart)) + shoulders[:, 2]


def _envelope(heights: Floats, samples: int) -> Floats:
    """A smooth line on or above a jagged one."""
    widened = ndimage.maximum_filter1d(heights, 2 * samples + 1, mode="nearest")
    return np.asarray(ndimage.uniform_filter1d(widened, 2 * samples + 1, mode="nearest"))


def _lowest(hands: Floats, shape: Floats, obstacles: Heights) -> Floats:
    """(N,) the height at which each of (N, 4, 4) hands, lowered, first touches with (P, 3) points of its frame."""
    offsets = shape @ hands[:, :3, :3].transpose(0, 2, 1)
    return np.asarray((obstacles.at(offsets + hands[:, None, :3, 3]) - offsets[..., 2]).max(axis=1))


def _require_clear(actions: list[Action], shape: Floats, obstacles: Heights) -> None:
    """Checks the straight lines between actions too, since the robot follows those."""
    ends = np.stack([action.fixed_from_hand for action in actions])
    hands = np.linspace(ends[:-1], ends[1:], 4).reshape(-1, 4, 4)
    if (hands[:, 2, 3] < _lowest(hands, shape, obstacles.grown(LEAST_CLEARANCE_M)) + LEAST_CLEARANCE_M).any():
        raise NoPlan("the hand cannot get there without passing too near to something")
