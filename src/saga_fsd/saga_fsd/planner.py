"""From marks in an image to a grasp and a timed path that is clear of the observed cloud."""

import math
from dataclasses import dataclass

import numpy as np

from saga_core.arrays import Floats
from saga_core.chunks import Action
from saga_fsd import arm
from saga_fsd.grasps import Grasp, find_grasps
from saga_fsd.moves import Move
from saga_fsd.releases import Release, find_release, find_site
from saga_fsd.routes import Route
from saga_fsd.sight import NoPlan, Sight, Thing


@dataclass(frozen=True, eq=False)
class Plan:
    """Actions `STEP_SEC` apart in the fixed frame. The first is where the robot was when the image was taken.

    Attributes:
        legs: For each action, its leg: start, reach, descend, grip, lift, carry, lower, release, leave or rise.
    """

    thing: Thing
    grasp: Grasp
    release: Release
    actions: tuple[Action, ...]
    legs: tuple[str, ...]

    @property
    def hands(self) -> Floats:
        """(T, 4, 4) fixed_from_hand."""
        return np.stack([action.fixed_from_hand for action in self.actions])


def plan_move(sight: Sight, move: Move) -> Plan:
    """Takes the best grasp with which the whole motion works; otherwise `NoPlan` gives the best one's reason."""
    thing = sight.thing_at(move.pick)
    marks = {"trace": thing.marked - thing.base, "thing": np.array([0, 0, thing.height / 2]), "surface": np.zeros(3)}
    site = find_site(sight, thing.others, move.place, marks[move.shows])
    first = _step(sight, thing.base, np.zeros(3), "the thing")
    last = _step(sight, site.spots[0], first, "the place")
    pick_yaw, place_yaw = _bearing(sight, thing.base - first), _bearing(sight, site.spots[0] - last)

    refusals = []
    for grasp in find_grasps(thing, pick_yaw):
        release = find_release(thing, grasp, site, (place_yaw - arm.MAX_YAW_RAD, place_yaw + arm.MAX_YAW_RAD))
        if release:
            try:
                return Plan(thing, grasp, release, *Route(sight, thing, grasp, release, (first, last)).timed(move.via))
            except NoPlan as refusal:
                refusals.append(refusal)
    raise refusals[0] if refusals else NoPlan("there is no room for the thing and the open claw at the marked place")


def _step(sight: Sight, place: Floats, start: Floats, what: str) -> Floats:
    step = sight.stances.step_for(place, start) if sight.stances else start
    if step is None:
        raise NoPlan(f"{what} is out of the arm's reach from where the robot can step; move the robot nearer")
    return step


def _bearing(sight: Sight, place: Floats) -> float:
    """The direction in which the arm points to reach a place, within half a turn of the viewer's heading."""
    x, y, _ = place - (sight.stances.shoulder if sight.stances else sight.eye)
    return sight.heading + math.remainder(math.atan2(y, x) - sight.heading, math.tau)
