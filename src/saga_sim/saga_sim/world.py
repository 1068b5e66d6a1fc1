"""A simulated Spot among props. Every pose that goes in or out is in the robot's fixed frame."""

from collections import deque

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from transforms3d import euler

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame, Intrinsics
from saga_core.poses import Pose
from saga_core.robot import RobotState, Snapshot
from saga_sim import model
from saga_sim.layouts import Layout
from saga_sim.rendering import Renderer, sensed_depth
from saga_spot import kinematics

_ARM, _FINGER = slice(6, 12), 12
_HISTORY = 3000
_SPECTATOR = poses.from_euler((1.35, -1.45, 1.45), roll=-2.02, yaw=0.45), Intrinsics(520, 520, 319.5, 239.5)


class World:
    """Starts standing and stowed, with the gripper shut. Call it from one thread only."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._model = model.build(layout)
        self._data = mujoco.MjData(self._model)
        self._renderer = Renderer(self._model, self._data)
        self.reset(layout.seed)

    def reset(self, seed: int) -> None:
        """Put everything back, with new sensor noise. Odometry starts wherever the robot booted, off the floor."""
        self._rng = np.random.default_rng(seed)
        boot = np.random.default_rng(self.layout.seed)
        self._fixed_from_world = poses.from_euler(boot.uniform((-3, -3, -0.6), (3, 3, -0.1)), yaw=boot.uniform(-3, 3))
        self._setpoint = np.r_[0, 0, kinematics.STANDING_HEIGHT_M, 0, 0, 0, kinematics.STOWED, 0]
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[: _FINGER + 1] = self._setpoint
        self.mark()
        self.hold(0.3)
        self._data.time = 0.0
        self.mark()

    # What the robot does and senses

    @property
    def time(self) -> float:
        return float(self._data.time)

    @property
    def floor_z(self) -> float:
        return float(self._fixed_from_world[2, 3])

    def joints(self) -> Floats:
        """Radians of the six arm joints and the finger."""
        return np.array(self._data.qpos[_ARM.start : _FINGER + 1])

    def state(self) -> RobotState:
        hand = self.pose_of("arm_wr1") @ kinematics.WRIST_FROM_HAND
        return RobotState(self.time, self.pose_of("body"), hand, kinematics.gripper_opening(self._data.qpos[_FINGER]))

    def drive(self, fixed_from_body: Pose, fixed_from_hand: Pose, gripper_open: float, seconds: float) -> None:
        """Let time pass while the servos' setpoints move evenly to these poses. The gripper moves at its own speed."""
        body = poses.invert(self._fixed_from_world) @ fixed_from_body
        roll, pitch, yaw = euler.mat2euler(body)
        yaw += 2 * np.pi * round((self._setpoint[3] - yaw) / (2 * np.pi))
        arm = kinematics.inverse(poses.invert(fixed_from_body) @ fixed_from_hand, self._setpoint[_ARM])
        self._setpoint[_FINGER] = kinematics.finger_angle(gripper_open)
        self._run(np.r_[body[:3, 3], yaw, pitch, roll, arm, self._setpoint[_FINGER]], seconds)

    def hold(self, seconds: float) -> None:
        """Let time pass with the setpoints where they are."""
        self._run(self._setpoint, seconds)

    def frame(self, camera: str, color: bool = True, scale: float = 1.0) -> Frame:
        """An image of 640x480 times `scale`, with noisy depth that has holes."""
        fixed_from_camera, intrinsics, image, depth_m = self._render(camera, color, scale)
        depth_mm = sensed_depth(depth_m, self._rng, stereo=camera != "hand")
        return Frame(camera, self.time, intrinsics, fixed_from_camera, depth_mm, image.copy() if color else None)

    def depth(self, fixed_from_camera: Pose, intrinsics: Intrinsics, size: tuple[int, int], stereo: bool) -> Array:
        """Noisy millimetres from a depth sensor anywhere."""
        world_from_camera = poses.invert(self._fixed_from_world) @ fixed_from_camera
        return sensed_depth(self._renderer.render(world_from_camera, intrinsics, size, False)[1], self._rng, stereo)

    def snapshot(self, color: bool = True, scale: float = 1.0) -> Snapshot:
        return Snapshot(tuple(self.frame(camera, color, scale) for camera in kinematics.CAMERAS), self.state())

    def drift(self, metres: ArrayLike) -> None:
        """Odometry slips: from now on, everything is reported this far from where it was."""
        self._fixed_from_world = poses.from_parts(metres) @ self._fixed_from_world

    def drag(self, name: str, metres: Floats) -> None:
        """Someone slides a prop this far in about a second, by force, while the robot holds still."""
        body, goal = self._data.body(name), self._data.body(name).xpos + metres @ self._fixed_from_world[:3, :3]
        mass, first = self._model.body(name).mass[0], self._model.body(name).dofadr[0]
        for _ in range(100):
            pull = np.clip(300 * (goal - body.xpos), -9, 9) - 25 * self._data.qvel[first : first + 3]
            force = mass * np.r_[pull[:2], 8]  # Nearly its weight, so that it slides instead of tipping.
            body.xfrc_applied = np.r_[force, -0.05 * mass * body.cvel[:3]]
            self.hold(0.01)
        body.xfrc_applied = 0

    # Truth, for experts, judges and videos only

    def pose_of(self, name: str) -> Pose:
        body = self._data.body(name)
        return self._fixed_from_world @ poses.from_parts(body.xpos, body.xmat.reshape(3, 3))

    def speed_of(self, name: str) -> float:
        """Metres a second of a free prop."""
        first = self._model.body(name).dofadr[0]
        return float(np.linalg.norm(self._data.qvel[first : first + 3]))

    def touching(self, name: str) -> set[str]:
        """Names of the props and of Spot's links ("arm_wr1" is the jaw, "finger" the finger) that touch a prop."""
        pairs = self._model.geom_bodyid[self._data.contact.geom]
        own = pairs == self._model.body(name).id
        return {self._model.body(body).name for body in np.unique(pairs[own[:, ::-1]])}

    def mask_of(self, name: str, camera: str) -> Array:
        """(480, 640) pixels of a camera that show a prop, or a part of one such as "brush/handle"."""
        return self._renderer.mask(self._render(camera, False, 1.0)[2], name)

    def mark(self) -> None:
        """Begin the history that `start_of`, `path_of` and `touched` tell of."""
        self._start = self._body_poses()
        self._path = deque([self._start], maxlen=_HISTORY)
        self._touched = np.zeros((self._model.nbody,) * 2, bool)

    def start_of(self, name: str) -> Pose:
        return self._to_fixed(self._start[self._model.body(name).id])

    def path_of(self, name: str) -> list[Pose]:
        return [self._to_fixed(step[self._model.body(name).id]) for step in self._path]

    def touched(self, name: str) -> set[str]:
        """What `touching` has held at any time."""
        body = self._model.body(name).id
        return {self._model.body(other).name for other in np.flatnonzero(self._touched[body] | self._touched[:, body])}

    def spectator(self) -> Array:
        """A 640x480 RGB view from across the table."""
        return self._renderer.render(*_SPECTATOR, kinematics.IMAGE_SIZE, shaded=True)[0].copy()

    def _render(self, name: str, shaded: bool, scale: float) -> tuple[Pose, Intrinsics, Array, Floats]:
        camera = kinematics.CAMERAS[name]
        fixed_from_camera = self.pose_of("arm_wr1" if camera.parent == "wrist" else "body") @ camera.parent_from_camera
        intrinsics = camera.intrinsics.scaled(scale, scale)
        width, height = (round(side * scale) for side in kinematics.IMAGE_SIZE)
        world_from_camera = poses.invert(self._fixed_from_world) @ fixed_from_camera
        return (
            fixed_from_camera,
            intrinsics,
            *self._renderer.render(world_from_camera, intrinsics, (width, height), shaded),
        )

    def _run(self, target: Floats, seconds: float) -> None:
        steps = max(1, round(seconds / model.STEP_SEC))
        start, velocity = self._setpoint, (target - self._setpoint) / (steps * model.STEP_SEC)
        for step in range(1, steps + 1):  # Leading by the servos' lag feeds the velocity forward.
            self._data.ctrl = start + velocity * (step * model.STEP_SEC + model.SERVO_LAG_SEC)
            mujoco.mj_step(self._model, self._data)
        mujoco.mj_kinematics(self._model, self._data)
        self._setpoint = target
        self._path.append(self._body_poses())
        self._touched[tuple(self._model.geom_bodyid[self._data.contact.geom].T)] = True

    def _body_poses(self) -> Floats:
        return np.hstack([self._data.xpos, self._data.xmat])

    def _to_fixed(self, body_pose: Floats) -> Pose:
        return self._fixed_from_world @ poses.from_parts(body_pose[:3], body_pose[3:].reshape(3, 3))
