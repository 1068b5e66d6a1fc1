"""A grounded scene as the messages that people look at."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, PointCloud2, PointField

from saga_core.arrays import Array
from saga_core.cameras import Frame
from saga_core.scenes import GroundedScene
from saga_core.subtasks import ROLES
from saga_grounding.overlay import point_colors, turned_upright
from saga_ros.images import as_bytes

STRIP_HEIGHT_PX = 480
_FIELDS = ("x", "y", "z", "rgb", *ROLES)


def cloud(scene: GroundedScene, header: Any) -> Any:
    """Coloured by role for RViz, and with a field of heat for each role."""
    packed = (point_colors(scene).astype("<u4") @ np.array([1 << 16, 1 << 8, 1], "<u4")).view("<f4")
    rows = np.column_stack([scene.points, packed, scene.heat]).astype("<f4")
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=[PointField(name=n, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, n in enumerate(_FIELDS)],
        point_step=4 * len(_FIELDS),
        row_step=rows.nbytes,
        data=as_bytes(rows),
        is_dense=True,
    )


def strip(frames: Sequence[Frame], pictures: Sequence[Array], header: Any) -> Any:
    """The pictures side by side as one JPEG, each turned by quarters until it is upright."""
    parts = []
    for frame, picture in zip(frames, pictures, strict=True):
        upright = turned_upright(frame, picture)
        width = max(1, round(STRIP_HEIGHT_PX * upright.shape[1] / upright.shape[0]))
        parts.append(cv2.resize(upright, (width, STRIP_HEIGHT_PX), interpolation=cv2.INTER_AREA))
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(np.hstack(parts), cv2.COLOR_RGB2BGR))
    return CompressedImage(header=header, format="jpeg", data=as_bytes(jpeg))
