"""Spot's depth sensors, which sit beside its colour cameras and have fewer pixels.

The front ones are one real robot's calibration, as published in RussTedrake/manipulation (BSD). The hand's has the
specified field of view; its place is not published, so it is put 2 cm beside the colour camera, the same way up.
"""

from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_core.poses import Pose
from saga_spot.kinematics import CAMERAS


@dataclass(frozen=True, eq=False)
class DepthSensor:
    frame: str
    mount_from_sensor: Pose
    intrinsics: Intrinsics
    size: tuple[int, int]


def _front(name: str, position: tuple[float, float, float], degrees: tuple[float, float, float]) -> DepthSensor:
    pose = poses.from_euler(position, *np.radians(degrees))
    return DepthSensor(name, pose, Intrinsics(213, 213, 211.5, 119.5), (424, 240))


DEPTH_SENSORS = {
    "hand": DepthSensor(
        "hand_depth_sensor",
        CAMERAS["hand"].parent_from_camera @ poses.from_parts((0.02, 0, 0)),
        Intrinsics(211, 211, 111.5, 85),
        (224, 171),
    ),
    "frontleft": _front("frontleft", (0.4161, 0.0388, 0.0244), (-148.60, 65.85, -179.62)),
    "frontright": _front("frontright", (0.4166, -0.0357, 0.0249), (149.51, 65.04, -179.59)),
}
