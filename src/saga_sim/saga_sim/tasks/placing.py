"""Putting a thing in the basket, and lifting things."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from saga_core import poses
from saga_core.subtasks import Subtask
from saga_sim import grasps, moves
from saga_sim.model import JAW_TIP_M
from saga_sim.moves import Next, Reach, Situation, Step
from saga_sim.trials import AT_REST_MPS, ROBOT, Trial

RELEASE_HEIGHT_M = 0.14 + JAW_TIP_M
LIFT_M = 0.18


@dataclass(frozen=True, eq=False)
class PickAndPlace(Trial):
    """`distractors` are the other props that could fill the `grasp` role, and must stay out of the basket.

    `heap_m` is how far above the rim the target may lie, on what the basket already holds.
    """

    distractors: tuple[str, ...]
    heap_m: float = field(default=0.0, kw_only=True)

    @property
    def request(self) -> str:
        return f"put the {self.entities['grasp']} in the {self.entities['place']}"

    def with_target(self, name: str) -> "PickAndPlace":
        """The same scene, with the `grasp` role on another prop."""
        others = tuple(other for other in (self.entities["grasp"], *self.distractors) if other != name)
        return replace(self, entities={**self.entities, "grasp": name}, distractors=others)

    def variants(self) -> list[Trial]:
        return [self] if self.following else [self, *map(self.with_target, self.distractors)]

    def is_inside(self, name: str) -> bool:
        """Whether the middle of a prop is within the basket's rim and below it, the basket being upright."""
        length, width, height = self.size("place")
        middle = poses.transform(self.world.pose_of(name), np.array([0, 0, self.world.layout.prop(name).size[2] / 2]))
        x, y, z = poses.transform(poses.invert(self.pose("place")), middle)
        return bool(
            np.hypot(x / length, y / width) < 0.5 and 0 < z < height + self.heap_m and self.pose("place")[2, 2] > 0.9
        )

    def achieved(self) -> bool:
        """The target, and no distractor, is in the basket: at rest, and released."""
        target = self.prop("grasp")
        at_rest = self.world.speed_of(target) < AT_REST_MPS and not self.world.touching(target) & ROBOT
        return at_rest and self.is_inside(target) and not any(map(self.is_inside, self.distractors))

    def expert(self, now: Situation) -> Step:
        falling = math.dist(self.pose("grasp")[:2, 3], self.pose("place")[:2, 3]) < 0.08
        if not now.holding and (falling or self.is_inside(self.prop("grasp"))):
            return moves.release
        pick, carry = self._pick(now), self._carry()
        return lambda now: moves.release(now) if now.delivered else carry(now) if now.holding else pick(now)

    def _pick(self, now: Situation) -> Step:
        vertices = grasps.vertices_of(self.world, self.prop("grasp"))
        grasp = grasps.from_above(vertices, grasps.best_yaw(self.world, vertices, now))
        return lambda now: moves.pick(now, grasp)

    def _carry(self) -> Step:
        above = self.pose("place")[:3, 3] + (0, 0, RELEASE_HEIGHT_M)

        def step(now: Situation) -> Next:
            if math.dist(now.hand[:3, 3], above) < 0.025:
                return moves.release(now)
            return moves.funnel(now, moves.downwards(above, moves.opening_yaw(now.hand)), 0.07, closed=True)

        return step


@dataclass(frozen=True, eq=False)
class SortVegetable(PickAndPlace):
    """The target is the one vegetable, whichever that is."""

    @property
    def request(self) -> str:
        return "put the vegetable in the basket"

    def words(self) -> Subtask:
        return Subtask({"grasp": "vegetable", "place": "basket"})

    def variants(self) -> list[Trial]:
        return [self]


@dataclass(frozen=True, eq=False)
class ShelfPickAndPlace(PickAndPlace):
    """A board above the target leaves only a grasp from the front."""

    def _pick(self, now: Situation) -> Step:
        shelf = self.world.pose_of("shelf")
        grasp = grasps.from_the_front(grasps.vertices_of(self.world, self.prop("grasp")), poses.heading(shelf))
        return lambda now: moves.pick(now, grasp, moves.FROM_THE_FRONT, -shelf[:3, 0])

    def _carry(self) -> Step:
        shelf, above = self.world.pose_of("shelf"), self.pose("place")[:3, 3] + (0, 0, RELEASE_HEIGHT_M + 0.01)
        start = self.world.start_of(self.prop("grasp"))[:3, 3]
        orientation = poses.from_euler((0, 0, 0), -np.pi / 2, grasps.FRONTAL_PITCH_RAD, poses.heading(shelf))[:3, :3]

        def step(now: Situation) -> Next:
            here = now.hand[:3, 3]
            if math.dist(here, above) < 0.025:
                return moves.release(now)
            out = float((start - here) @ shelf[:3, 0])
            if out < 0.14 and math.dist(here[:2], start[:2]) < 0.2:
                back = poses.from_parts(start - 0.2 * shelf[:3, 0] + (0, 0, 0.13), orientation)
                return moves.glide(now, back, closed=True, reach=Reach(0.3, 0.8, 0.5))
            return moves.funnel(
                now, poses.from_parts(above, orientation), 0.05, closed=True, reach=Reach(0.42, 0.7, 0.2)
            )

        return step


@dataclass(frozen=True, eq=False)
class Lift(Trial):
    """A basket is held by its far rim, with the jaw inside, so that its weight rests against the jaw."""

    @property
    def request(self) -> str:
        return f"lift the {self.entities['grasp']}"

    def achieved(self) -> bool:
        """It is held 10 cm above where it stood; a basket no more than 35 degrees off level."""
        name = self.prop("grasp")
        level = name != "basket" or self.pose("grasp")[2, 2] > math.cos(math.radians(35))
        return self.holding() and level and self.pose("grasp")[2, 3] - self.world.start_of(name)[2, 3] > 0.1

    def expert(self, now: Situation) -> Step:
        name, heading = self.prop("grasp"), poses.heading(now.body)
        vertices = grasps.vertices_of(self.world, name)
        if name == "basket":
            centre, forward = self.pose("grasp")[:3, 3], moves.level(now.body)[:3, 0]
            rim = centre + forward * (float(((vertices - centre) @ forward).max()) - 0.02)
            grasp = grasps.from_above(np.array([rim, rim + moves.UP * self.size("grasp")[2]]), heading, 0.04)
        else:
            grasp = grasps.from_above(vertices, grasps.best_yaw(self.world, vertices, now))
        top = self.world.start_of(name)[2, 3] + self.size("grasp")[2] + LIFT_M

        def step(now: Situation) -> Next:
            if not now.holding:
                return moves.pick(now, grasp)
            if now.hand[2, 3] > top - 0.02:
                return moves.stay(now, closed=True, done=True)
            return moves.glide(
                now, poses.from_parts((0, 0, top - now.hand[2, 3])) @ now.hand, True, 0.04, Reach(0, 1, 1)
            )

        return step
