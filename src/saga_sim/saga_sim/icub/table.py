"""One trial as the iCub's left eye sees it: an operator across the table moves an object, then lays the tool down.

The tool follows a script, and the object moves by contact alone. Each generator yields once for each frame.
"""

from collections.abc import Iterator
from itertools import pairwise, product

import mujoco
import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Intrinsics
from saga_sim.icub import props
from saga_sim.rendering import Renderer

RATE_HZ = 15
SIZE, INTRINSICS = (320, 240), Intrinsics(220.0, 220.0, 159.5, 119.5)
ACTIONS = {"left_to_right": (0, 1), "pull": (1, 0), "push": (-1, 0), "right_to_left": (0, -1)}
"""Directions on the table. The names are the operator's, who faces the robot, as in the paper."""
COMBINATIONS = tuple(product(props.TOOLS, ACTIONS))

_STEEP = -1.25
_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


class Table:
    """`seed` decides the room, the object and where it starts. Training scenes never coincide with the others."""

    def __init__(self, tool: str, action: str, seed: int, training: bool = False) -> None:
        self.tool, self.action = tool, action
        self._rng = rng = np.random.default_rng([seed, training])
        self.object = props.OBJECTS[rng.integers(len(props.OBJECTS))]
        self._model = props.build(self.object, tool, rng.uniform((0.33, -0.09), (0.43, 0.09)), rng)
        self._data = mujoco.MjData(self._model)
        self._gaze = rng.uniform(-0.03, 0.03, 3) + np.array([0, 0.9, 0])
        self._noise = rng.normal(0, 2.5, (2 * SIZE[1], SIZE[0], 3)).astype(np.float32)
        self._noise_rng = rng.spawn(1)[0]
        self._exposure: Floats = np.ones(3, np.float32)
        self._rendered: Array | None = None
        self._settled = False
        mujoco.mj_forward(self._model, self._data)
        self._renderer = Renderer(self._model, self._data)

    @property
    def position(self) -> Floats:
        """The object's, in metres."""
        return np.array(self._data.body("object").xpos[:2])

    def image(self) -> Array:
        """RGB, with fresh sensor noise."""
        if self._rendered is None:
            world_from_eye = poses.from_euler((0, 0.034, 0.48), *self._gaze) @ _OPTICAL
            self._rendered = self._renderer.render(world_from_eye, INTRINSICS, SIZE, shaded=True)[0]
        noise = self._noise[self._noise_rng.integers(SIZE[1]) :][: SIZE[1]]
        return np.asarray(np.clip(self._rendered * self._exposure + noise, 0, 255), np.uint8)

    def rest(self, seconds: float) -> Iterator[None]:
        for _ in _ramp(seconds):
            yield

    def use_tool(self) -> Iterator[None]:
        rng, start, self._settled = self._rng, self.position, False
        x, y = ACTIONS[self.action]
        angle = np.arctan2(y, x) + rng.uniform(-0.2, 0.2)
        direction = np.array([np.cos(angle), np.sin(angle)])
        behind, goal = start - 0.085 * direction, start + rng.uniform(0.05, 0.09) * direction
        facing = (angle + np.pi / 2) % np.pi - np.pi / 2
        lean = _STEEP if np.cos(facing - angle) < 0 else -np.pi - _STEEP  # Away from the object.
        tip = np.array(min((bar[2:4] for bar in props.TOOLS[self.tool][1]), key=lambda end: end[0]))
        held = poses.from_euler((0, 0, 0), 0, lean, facing)
        reach = held[:3, :3] @ (tip[0], tip[1] if self.tool == "boomerang" else 0, 0)

        def upright(place: Floats, height: float) -> Floats:
            return np.array([*(np.append(place, height) - reach), lean, facing])

        outside = upright(np.array([1.1, start[1]]), 0.3)
        stroke = [outside, upright(behind, 0.1), upright(behind, 0.008), upright(goal, 0.008), upright(goal, 0.12)]
        for (here, there), seconds in zip(pairwise(stroke), (0.5, 0.2, 0.7, 0.2), strict=True):
            yield from self._carry(here, there, seconds)
        lying = np.array([*self._free_place(start), props.TOOL_THICKNESS_M / 2, 0, rng.uniform(-np.pi / 2, np.pi / 2)])
        above = lying + np.array([0, 0, 0.14, 0, 0])
        yield from self._carry(stroke[-1], above, 0.4)
        yield from self._carry(above, lying, 0.2)
        yield from self._slide("arm", np.array([1.2, 0, 0.3]), 0.4)
        # The trial is over, and MuJoCo's soft friction would let a ball creep on for ever.
        self._settled = True

    def walk_past(self) -> Iterator[None]:
        self._data.mocap_pos[self._mocap("passer-by")] = (0.95, 1.4, 0)
        yield from self._slide("passer-by", np.array([0.95, -1.4, 0]), 2.0)

    def turn_head(self, pan: float, seconds: float = 0.4) -> Iterator[None]:
        """By `pan` radians to the robot's left."""
        yaw = self._gaze[2]
        for share in _ramp(seconds):
            self._gaze[2], self._rendered = yaw + share * pan, None
            yield

    def change_light(self, rgb: tuple[float, float, float], seconds: float) -> Iterator[None]:
        """To these multiples of the first brightness."""
        first = self._exposure
        for share in _ramp(seconds):
            self._exposure = (first + share * (rgb - first)).astype(np.float32)
            yield

    def move_lamp(self, direction: tuple[float, float, float]) -> Iterator[None]:
        """At once, which changes the shading of everything."""
        self._model.light_dir[0] = np.divide(direction, np.linalg.norm(direction))
        self._step()
        yield

    def _free_place(self, start: Floats) -> Floats:
        """For the tool: in view, and clear of where the object was and is."""
        places = self._rng.uniform((0.28, -0.24), (0.56, 0.24), (200, 2))
        clearance = np.minimum(*(np.linalg.norm(places - each, axis=1) for each in (start, self.position)))
        in_view = np.abs(places[:, 1] - 0.034) < 0.55 * places[:, 0] - 0.01
        return np.asarray(places[np.argmax(np.minimum(clearance, 0.185) * in_view)])

    def _carry(self, here: Floats, there: Floats, seconds: float) -> Iterator[None]:
        """Move tool and arm between two of the tool's (x, y, z, pitch, yaw)."""
        shares = _ramp(seconds)
        for share in shares:
            for part in (2, 1, 0):  # Small jumps, so that the tool pushes instead of striking.
                *position, pitch, yaw = here + (share - part / 3 / len(shares)) * (there - here)
                pose = poses.from_euler(position, 0, pitch, yaw)
                self._data.mocap_pos[self._mocap("tool")] = position
                mujoco.mju_mat2Quat(self._data.mocap_quat[self._mocap("tool")], pose[:3, :3].ravel())
                self._data.mocap_pos[self._mocap("arm")] = (pose @ (0.1, 0, 0.015, 1))[:3]
                self._step(3)
            yield

    def _slide(self, body: str, goal: Floats, seconds: float) -> Iterator[None]:
        start = self._data.mocap_pos[self._mocap(body)].copy()
        for share in _ramp(seconds):
            self._data.mocap_pos[self._mocap(body)] = start + share * (goal - start)
            self._step()
            yield

    def _step(self, per_frame: int = 1) -> None:
        if self._settled:
            mujoco.mj_forward(self._model, self._data)
        else:
            mujoco.mj_step(self._model, self._data, round(1 / RATE_HZ / per_frame / self._model.opt.timestep))
        self._rendered = None

    def _mocap(self, body: str) -> int:
        return int(self._model.body(body).mocapid[0])


def _ramp(seconds: float) -> Floats:
    frames = max(1, round(seconds * RATE_HZ))
    return np.arange(1, frames + 1) / frames
