"""What grounding and the reasoner last made of a task, whoever sent it. They speak seldom, so this always listens."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from saga_interfaces.msg import Reasoning
from sensor_msgs.msg import Image, PointCloud2

from saga_console import markup, pictures
from saga_console.nodes.desk import Desk
from saga_console.nodes.robot_view import RobotView
from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.subtasks import ROLES
from saga_grounding.overlay import turned_upright
from saga_ros import images, names
from saga_ros.nodes import qos
from saga_ros.transforms import to_seconds

WARM = 0.15
"""Points with less heat keep the cameras' colours."""
MAX_RELATIONS = 20


class PlanView:
    """Attributes:
    heat_stamp, path_stamp: Of the snapshots that the drawn heat and path come from.
    held_stamp: What is newer than this is not drawn, so that a preview stays as it will run.
    on_change: Called when heat or a path has been drawn.
    """

    def __init__(self, desk: Desk, robot: RobotView) -> None:
        self.heat_stamp = self.path_stamp = -math.inf
        self.held_stamp = math.inf
        self.on_change: Callable[[], None] = lambda: None
        self._desk, self._robot, self._overlays = desk, robot, dict[str, Array]()
        listen = partial(desk.node.create_subscription, qos_profile=qos.LATCHED)
        listen(PointCloud2, names.HEAT_CLOUD, self._on_cloud)
        listen(Path, names.PATH, self._on_path)
        listen(Reasoning, names.REASONING, self._on_reasoning)
        for camera in desk.params.cameras:
            listen(Image, names.HEAT_IMAGE.format(camera=camera), partial(self._on_overlay, camera))

    def hide(self) -> None:
        self.held_stamp = math.inf
        self._overlays.clear()
        self._desk.stage.hide_plans()
        self._desk.monitors.heat.hide()
        self._desk.monitors.fsd.hide()

    def _on_cloud(self, cloud: Any) -> None:
        if (stamp := to_seconds(cloud.header.stamp)) > self.held_stamp:
            return
        rows = np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields])
        warm = rows[np.max([rows[role] for role in ROLES], axis=0) > WARM]
        bgra = np.ascontiguousarray(warm["rgb"]).view(np.uint8).reshape(-1, 4)
        self._desk.stage.show_heat(np.column_stack([warm[axis] for axis in "xyz"]), bgra[:, 2::-1])
        self.heat_stamp = stamp
        self.on_change()

    def _on_overlay(self, camera: str, image: Any) -> None:
        if to_seconds(image.header.stamp) > self.held_stamp:
            return
        frames = {frame.camera: frame for frame in self._robot.snapshot.frames} if self._robot.snapshot else {}
        picture = images.to_rgb(image)
        self._overlays[camera] = turned_upright(frames[camera], picture) if camera in frames else picture
        views = [self._overlays[name] for name in self._desk.params.cameras if name in self._overlays]
        self._desk.monitors.heat.show(pictures.mosaic(views))

    def _on_path(self, path: Any) -> None:
        if (stamp := to_seconds(path.header.stamp)) <= self.held_stamp:
            positions = [stamped.pose.position for stamped in path.poses]
            self._desk.stage.show_path(np.array([(at.x, at.y, at.z) for at in positions]))
            self.path_stamp = stamp
            self.on_change()

    def _on_reasoning(self, answer: Any) -> None:
        if to_seconds(answer.drawing.header.stamp) > self.held_stamp:
            return
        relations = [*zip(*[iter(answer.relations)] * 3, strict=False)][:MAX_RELATIONS]
        heading = markup.note(answer.instruction, answer.reasoner)
        with suppress(SagaError):
            self._desk.monitors.fsd.show(
                images.to_rgb(answer.drawing), heading + markup.graph(relations, answer.reasoning)
            )
