"""One scene, what is asked in it, and the test of success."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_core.subtasks import Click, Subtask
from saga_sim.world import World
from saga_spot import kinematics

AT_REST_MPS = 0.02


@dataclass(frozen=True, eq=False)
class Trial:
    """A scene and what to do in it.

    Attributes:
        entities: The prop that fills each role. Its name is also the words for it.
        distractors: The other props that could fill the `grasp` role.
    """

    world: World
    entities: Mapping[str, str]
    distractors: tuple[str, ...]

    @property
    def instruction(self) -> str:
        return f"put the {self.entities['grasp']} in the {self.entities['place']}"

    def with_target(self, name: str) -> "Trial":
        """The same scene, with the `grasp` role on another prop."""
        others = tuple(other for other in (self.entities["grasp"], *self.distractors) if other != name)
        return Trial(self.world, {**self.entities, "grasp": name}, others)

    def clicks(self, rng: Generator) -> Subtask:
        """For each role, a pixel drawn evenly from all that show its prop now, in any camera."""
        roles = {}
        for role, name in self.entities.items():
            seen = np.argwhere(np.stack([self.world.mask_of(name, camera) for camera in kinematics.CAMERAS]))
            if not len(seen):
                raise SagaError(f"no camera sees the {name}", Code.NOT_FOUND)
            camera, v, u = rng.choice(seen).tolist()
            roles[role] = Click(list(kinematics.CAMERAS)[camera], u, v)
        return Subtask(roles)

    def is_inside(self, name: str) -> bool:
        """Whether the middle of a prop is within the basket's rim and below it, the basket being upright."""
        world, basket = self.world, self.entities["place"]
        length, width, height = world.layout.prop(basket).size
        middle = poses.transform(world.pose_of(name), np.array([0, 0, world.layout.prop(name).size[2] / 2]))
        x, y, z = poses.transform(poses.invert(world.pose_of(basket)), middle)
        return bool(np.hypot(x / length, y / width) < 0.5 and 0 < z < height and world.pose_of(basket)[2, 2] > 0.9)

    def succeeded(self) -> bool:
        """The target, and no distractor, is in the basket: at rest, and touching nothing else."""
        target = self.entities["grasp"]
        released = self.world.touching(target) <= {self.entities["place"]}
        at_rest = self.world.speed_of(target) < AT_REST_MPS
        return released and at_rest and self.is_inside(target) and not any(map(self.is_inside, self.distractors))
