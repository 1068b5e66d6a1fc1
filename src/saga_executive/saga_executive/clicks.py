"""Turns a point that was picked in 3D into a click on the camera that sees it."""

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Click

WINDOW_PX = 4
TOLERANCE_M = 0.04


def click_at(snapshot: Snapshot, point: Floats) -> Click:
    """`point` is in the fixed frame. Of the cameras that see a surface there, the nearest is taken."""
    found = []
    for frame in snapshot.frames:
        local = poses.transform(poses.invert(frame.fixed_from_camera), point)
        if not (np.isfinite(local).all() and local[2] > 0):
            continue
        v, u = np.nonzero(frame.valid())
        around = (np.abs(np.column_stack([u, v]) - frame.intrinsics.project(local)) <= WINDOW_PX).all(axis=1)
        u, v = u[around], v[around]
        gaps = np.linalg.norm(frame.points_at(u, v) - point, axis=1)
        if len(gaps) and gaps.min() <= TOLERANCE_M:
            found.append(
                (local[2] / frame.intrinsics.fx, Click(frame.camera, int(u[gaps.argmin()]), int(v[gaps.argmin()])))
            )
    if not found:
        raise SagaError("no camera sees a surface at the clicked point now; try `saga do --look` first", Code.NOT_FOUND)
    return min(found, key=lambda candidate: candidate[0])[1]
