"""A trial is a scene, what is asked in it, an expert who can do it, and the test of success."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from saga_core.chunks import Chunk
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_core.subtasks import Click, Subtask
from saga_sim.moves import Situation, Step
from saga_sim.world import World
from saga_spot import kinematics

AT_REST_MPS = 0.02
HORIZON = 8
CLAW = {"arm_wr1", "finger"}
ROBOT = CLAW | {"body", *(joint.name for joint in kinematics.ARM)}


@dataclass(frozen=True, eq=False)
class Trial(ABC):
    """The expert and the judge read the simulator's truth. The expert never drives an evaluation.

    Attributes:
        entities: The prop, or part of one such as "brush/handle", that fills each role. Its name is the words for it.
        following: The later stages of a scenario, in the same world.
        habit: 1 or -1: whether the expert goes left or right round an obstacle that lies straight ahead.
    """

    world: World
    entities: Mapping[str, str]
    following: Sequence["Trial"] = field(default=(), kw_only=True)
    habit: int = field(default=1, kw_only=True)

    @property
    def instruction(self) -> str:
        return f"{self.request}, avoiding the {self.entities['avoid']}" if "avoid" in self.entities else self.request

    @property
    @abstractmethod
    def request(self) -> str:
        """The instruction, less what is to be avoided."""

    @property
    def motions(self) -> Sequence[str]:
        """Ways to phrase the motion, the usual one first."""
        return ("",)

    @property
    def wholes(self) -> Mapping[str, str]:
        """By role, the larger prop that its entity belongs to. Words may ground on that, so training clicks it too."""
        return {}

    def variants(self) -> list["Trial"]:
        """All that can be demonstrated in this scene."""
        return [self]

    def with_bystander(self, rng: Generator) -> "Trial":
        """With `avoid` on a loose prop that is out of the way, if any. This teaches that `avoid` changes no grasp."""
        ends = np.array([self.pose(role)[:2, 3] for role in self.entities])
        route = np.linspace(ends[0], ends[-1], 10)
        for prop in (self.world.layout.props[index] for index in rng.permutation(len(self.world.layout.props))):
            if prop.mass_kg and np.linalg.norm(route - self.world.pose_of(prop.name)[:2, 3], axis=1).min() > 0.17:
                return replace(self, entities={"avoid": prop.name, **self.entities})
        return self

    def words(self) -> Subtask:
        return Subtask({role: name.replace("/", " ") for role, name in self.entities.items()}, self.motions[0])

    def clicks(self, rng: Generator) -> Subtask:
        """For each role, a pixel drawn evenly from all that show its entity now, in any camera."""
        roles = {}
        for role, name in self.entities.items():
            seen = np.argwhere(np.stack([self.world.mask_of(name, camera) for camera in kinematics.CAMERAS]))
            if not len(seen):
                raise SagaError(f"no camera sees the {name}", Code.NOT_FOUND)
            camera, v, u = rng.choice(seen).tolist()
            roles[role] = Click(list(kinematics.CAMERAS)[camera], u, v)
        return Subtask(roles, self.motions[0])

    def prop(self, role: str) -> str:
        return self.entities[role].partition("/")[0]

    def pose(self, role: str) -> Pose:
        return self.world.pose_of(self.prop(role))

    def size(self, role: str) -> tuple[float, float, float]:
        return self.world.layout.prop(self.prop(role)).size

    def holding(self) -> bool:
        return "grasp" in self.entities and self.world.touching(self.prop("grasp")) >= CLAW

    def succeeded(self) -> bool:
        """The task is achieved, and nothing touched what was to be avoided."""
        spared = "avoid" not in self.entities or self.world.touched(self.prop("avoid")) <= {"table", "world"}
        return spared and self.achieved()

    @abstractmethod
    def achieved(self) -> bool: ...

    @abstractmethod
    def expert(self, now: Situation) -> Step:
        """How the expert goes on from the world as it is. It keeps no state, so it can label any situation."""

    def plan(self, goal_id: str = "") -> Chunk:
        """The expert's next actions."""
        state = self.world.state()
        now = Situation(state.fixed_from_body, state.fixed_from_hand, state.gripper_open, self.holding())
        step, actions = self.expert(now), []
        for _ in range(HORIZON):
            action, now = step(now)
            actions.append(action)
        return Chunk.from_actions(goal_id, state.stamp, actions)


@dataclass(frozen=True)
class Task:
    build: Callable[[Generator, bool], Trial]

    def trial(self, seed: int, training: bool = False) -> Trial:
        """Training and evaluation draw from separate random streams, so no seed gives both the same scene."""
        return self.build(np.random.default_rng([seed, training]), training)
