"""From a clicked pixel to the surface that was meant."""

import numpy as np

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.subtasks import Click
from saga_grounding.features import Features

CLICK_REACH_PX = 12
"""How far, on the working grid, a click in a depth hole looks for a surface."""


def clicked_patch(features: Features, click: Click) -> int | None:
    """None where the click shows the robot, or nothing near it has depth."""
    frames = {frame.camera: frame for frame in features.snapshot.frames}
    if click.camera not in frames:
        raise SagaError(f"the click {click} names no camera; the cameras are {', '.join(frames)}")
    height, width = frames[click.camera].depth_mm.shape
    if not (0 <= click.u < width and 0 <= click.v < height):
        raise SagaError(f"the click {click} is outside the image of {width}x{height} pixels")
    regions = features.regions
    for view, labels in zip(regions.views, regions.labels, strict=True):
        if view.frame.camera == click.camera:
            assert view.frame.color is not None
            distance = np.hypot(view.u - click.u, view.v - click.v) * labels.shape[1] / width
            if view.robot.flat[distance.argmin()]:
                return None
            usable: Array = (distance < CLICK_REACH_PX) & view.measured & np.asarray(regions.member.any(axis=0))[labels]
            if usable.any():
                # On a rim, depth may be missing or be that of the background; colour tells which side was meant.
                color = view.frame.color[view.v[usable], view.u[usable]].astype(np.float32)
                flat = regions.on_plane[labels[usable]]
                if flat.any():  # The foot of a thing counts as plane too, so a plane is known by its usual colour.
                    color[flat] = np.median(color[flat], axis=0)
                unlike = np.linalg.norm(color - view.frame.color[click.v, click.u], axis=1)
                cost = distance[usable] + unlike / 8 + 4 * flat
                return int(labels[usable][cost.argmin()])
    return None
