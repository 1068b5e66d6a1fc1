"""One camera's frame on a small working grid: points, normals and what the sensor's noise allows."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame

GRID_PIXELS = 320 * 240
HOLE_PX = 5
"""Depth holes are bridged this far, in grid pixels, so that they do not cut things apart."""


@dataclass(frozen=True, eq=False)
class View:
    """All arrays are (H, W) or (H, W, 3) on the grid.

    Attributes:
        u, v: The frame's pixel under each grid pixel.
        points: Metres in the optical frame, with holes bridged.
        normals: Unit, towards the camera.
        area_m2: Of the surface in each pixel.
        lab: CIELAB colour.
        noise: Standard deviation of the depth, in metres.
        jump: A step in depth between neighbours that is larger than this is a gap.
        known: Has depth, measured or bridged, and is not the robot.
        measured: Has measured depth, and is neither the robot nor afloat in a gap.
        robot: Shows the robot.
    """

    frame: Frame
    u: Array
    v: Array
    points: Floats
    normals: Floats
    area_m2: Floats
    lab: Floats
    noise: Floats
    jump: Floats
    known: Array
    measured: Array
    robot: Array
    focal_px: float


def make_view(frame: Frame, robot: Floats | None = None) -> View | None:
    """None if the frame has no depth to speak of. `robot` is (K, 7) capsules in the fixed frame."""
    assert frame.color is not None
    height, width = frame.depth_mm.shape
    scale = min(1.0, (GRID_PIXELS / (height * width)) ** 0.5)
    size = round(width * scale), round(height * scale)
    u, v = np.meshgrid(
        *(((np.arange(n) + 0.5) * full / n).astype(int) for n, full in zip(size, (width, height), strict=True))
    )
    depth_mm = np.where(frame.valid(), frame.depth_mm, 0).astype(np.uint16)
    # Registered depth can be a sparse lattice, which plain sampling would miss.
    spread = cv2.dilate(depth_mm, np.ones((round(1 / scale),) * 2, np.uint8))
    z = np.where(depth_mm[v, u] > 0, depth_mm[v, u], spread[v, u]).astype(np.float32) / 1000
    valid = z > 0
    if min(size) < 8 or valid.sum() < 16:
        return None

    distance, nearest = ndimage.distance_transform_edt(~valid, return_indices=True)
    raw = z[tuple(nearest)]
    z = cv2.medianBlur(raw, 3)
    focal_px = frame.intrinsics.fx * scale
    noise = _noise(z, valid)
    jump = 0.004 + 3 * z / focal_px + 3 * noise
    points = frame.intrinsics.unproject(u, v, z)
    on_robot = np.zeros_like(valid)
    if robot is not None:
        on_robot = _inside(points, robot, frame) & (distance <= HOLE_PX)
    color = cv2.medianBlur(cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA), 3)
    lab = np.asarray(cv2.cvtColor(color.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)
    known = (distance <= HOLE_PX) & ~on_robot
    measured = valid & ~on_robot & (np.abs(raw - z) < jump) & ~_afloat(z, jump)
    normals = _normals(points, jump)
    area = (z / focal_px) ** 2 / np.maximum(np.abs(np.einsum("hwc,hwc->hw", normals, points)) / z, 0.4)
    return View(frame, u, v, points, normals, area, lab, noise, jump, known, measured, on_robot, focal_px)


def _noise(z: Floats, valid: Array) -> Floats:
    """Depth cameras' error grows with the square of the distance; the factor is measured on this image."""
    inverse = 1 / z
    roughness = np.abs(inverse - cv2.blur(inverse, (7, 7)))[valid]
    return np.asarray(1.48 * np.median(roughness) * z**2, np.float32)


def _afloat(z: Floats, jump: Floats) -> Array:
    """Pixels that mix a near and a far surface: well apart from both their nearest and their farthest neighbour."""
    square = np.ones((3, 3), np.uint8)
    return np.asarray(np.minimum(z - cv2.erode(z, square), cv2.dilate(z, square) - z) > jump)


def _normals(points: Floats, jump: Floats) -> Floats:
    """From tangents that are averaged over a small window, leaving out those that cross a gap."""
    tangents = []
    for axis in (0, 1):
        step = np.diff(points, axis=axis, append=np.take(points, [-1], axis))
        step *= (np.abs(step[..., 2]) < jump)[..., None]
        tangents.append(cv2.blur(step, (5, 5)))
    normals = np.cross(tangents[0], tangents[1])
    return np.asarray(normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12))


def _inside(points: Floats, capsules: Floats, frame: Frame) -> Array:
    flat = points.reshape(-1, 3)
    inside = np.zeros(len(flat), bool)
    ends = poses.transform(poses.invert(frame.fixed_from_camera), capsules[:, :6].reshape(-1, 2, 3).astype(np.float32))
    for (start, end), radius in zip(ends, capsules[:, 6], strict=True):
        near = np.flatnonzero(flat[:, 2] < max(start[2], end[2]) + radius)
        offset, axis = flat[near] - start, end - start
        along = np.clip(offset @ axis / max(axis @ axis, 1e-9), 0, 1)
        inside[near] |= np.linalg.norm(offset - along[:, None] * axis, axis=1) < radius
    return inside.reshape(points.shape[:2])
