"""The 3D view, in the fixed frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from viser import ViserServer

from saga_console.figure import Figure
from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.chunks import BODY, GRIPPER_CLOSED, HAND, Chunk
from saga_core.robot import RobotState
from saga_core.scenes import Match
from saga_spot.kinematics import STANDING_HEIGHT_M

EYE_IN_BODY, FOCUS_IN_BODY = np.array([-0.15, -1.25, 1.55]), np.array([0.75, 0.0, 0.1])
OPEN, CLOSED, PLANNED = (255, 255, 255), (255, 90, 200), (20, 220, 90)
_GRID = (60, 63, 70)


class Stage:
    """`points` is the live cloud as it is drawn."""

    def __init__(self, server: ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self._figure: Figure | None = None
        self._named: list[str] = []
        self.points: Floats = np.empty((0, 3), np.float32)
        self._scene.configure_default_lights(cast_shadow=False)
        self._scene.configure_environment_map(None)
        self._scene.add_light_ambient("/light", intensity=0.8)
        self._live, self._before, self._heat = (
            self._scene.add_point_cloud(
                name,
                self.points,
                OPEN,
                point_size=size,
                point_shape="rounded",
                precision="float32",
                point_shading="flat",
            )
            for name, size in (("/live", 0.011), ("/before", 0.007), ("/heat", 0.018))
        )
        self._chunk, self._path = (
            self._scene.add_line_segments(name, np.zeros((1, 2, 3)), OPEN, thickness=0.008, visible=False)
            for name in ("/chunk", "/path")
        )

    def show_robot(self, state: RobotState) -> None:
        if self._figure:
            self._figure.show(state)
            return
        self._figure, body = Figure(self._scene, state), state.fixed_from_body
        floor = body[:3, 3] - (0, 0, STANDING_HEIGHT_M + 0.02)
        self._scene.add_grid("/floor", 8, 8, shadow_opacity=0, position=floor, cell_color=_GRID, section_color=_GRID)
        eye, focus = poses.transform(body, np.array([EYE_IN_BODY, FOCUS_IN_BODY]))
        cameras: list[Any] = [
            self._server.initial_camera,
            *(page.camera for page in self._server.get_clients().values()),
        ]
        for camera in cameras:
            camera.position, camera.look_at, camera.fov = eye, focus, 0.9

    def show_cloud(self, points: Floats, colors: Array) -> None:
        with self._server.atomic():
            self.points = self._live.points = points
            self._live.colors = colors

    def show_before(self, points: Floats, colors: Array) -> None:
        """The scene as it was when an action began, since the hand's camera loses sight of it on the way."""
        with self._server.atomic():
            self._before.points, self._before.colors, self._before.visible = points, colors, True

    def hide_before(self) -> None:
        self._before.visible = False

    def show_heat(self, points: Floats, colors: Array) -> None:
        with self._server.atomic():
            self._heat.points, self._heat.colors, self._heat.visible = points, colors, True

    def show_matches(self, matches: Mapping[str, Match]) -> None:
        while self._named:
            self._scene.remove_by_name(self._named.pop())
        for role, match in matches.items():
            if match.found:
                self._named.append(f"/roles/{role}")
                above = np.add(match.point, (0, 0, 0.09))
                self._scene.add_label(self._named[-1], role, position=above, anchor="bottom-center")

    def show_chunk(self, chunk: Chunk | None) -> None:
        """The ways of the hand and the body, pink where the gripper is closed."""
        self._chunk.visible = chunk is not None and len(chunk.vectors) > 1
        if chunk and self._chunk.visible:
            ways = [_segments(chunk.vectors[:, part][:, :3]) for part in (HAND, BODY)]
            colors = np.where(chunk.vectors[1:, GRIPPER_CLOSED, None, None] > 0.5, [CLOSED] * 2, [OPEN] * 2)
            with self._server.atomic():
                self._chunk.points, self._chunk.colors = (
                    np.concatenate(ways),
                    np.tile(colors.astype(np.uint8), (2, 1, 1)),
                )

    def show_path(self, positions: Floats) -> None:
        self._path.visible = len(positions) > 1
        if self._path.visible:
            with self._server.atomic():
                self._path.points, self._path.colors = _segments(positions), np.array(PLANNED, np.uint8)

    def hide_plans(self) -> None:
        self._heat.visible = self._path.visible = False
        self.show_matches({})


def _segments(positions: Floats) -> Floats:
    return np.stack([positions[:-1], positions[1:]], axis=1, dtype=np.float32)
