"""Images as ideal pinhole cameras see them, and depth as the colour camera sees it."""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from saga_core import poses
from saga_core.arrays import Array
from saga_core.cameras import Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_ros.images import camera_matrix

SAME_VIEW_M, SAME_VIEW_RAD = 0.002, 0.003
"""Two optical frames this close count as one."""

_ORIGIN, _NONE = np.eye(4), 65535


def rectify(pixels: Array, info: Any, rectified: bool = False) -> tuple[Array, Intrinsics]:
    """An image without lens distortion and its intrinsics, from its CameraInfo, which may be for another size."""
    k, p, d = (info.k, info.p, info.d) if hasattr(info, "k") else (info.K, info.P, info.D)
    fx, fy, cx, cy = map(float, (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5]))
    if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
        raise SagaError("its camera_info holds no focal length; calibrate the camera", Code.NO_SENSOR_DATA)
    height, width = pixels.shape[:2]
    roi = info.roi
    intrinsics = Intrinsics(fx, fy, cx - roi.x_offset, cy - roi.y_offset)
    x, y = width / (roi.width or info.width or width), height / (roi.height or info.height or height)
    if abs(x / y - 1) > 0.03:
        problem = f"the image is {width}x{height} and its camera_info is for {info.width}x{info.height}"
        raise SagaError(f"{problem}, another shape", Code.NO_SENSOR_DATA)
    if (x, y) != (1, 1):
        intrinsics = intrinsics.scaled(x, y)
    if not rectified and any(d):
        maps = _undistortion(intrinsics, info.distortion_model, tuple(d), (width, height))
        pixels = cv2.remap(pixels, *maps, cv2.INTER_LINEAR if pixels.ndim == 3 else cv2.INTER_NEAREST)
    return pixels, intrinsics


def register(
    depth_mm: Array, source: Intrinsics, color_from_depth: Pose, target: Intrinsics, size: tuple[int, int]
) -> Array:
    """Depth as a camera with `target` intrinsics and `size` (width, height) sees it. Nearer surfaces hide others."""
    if (
        poses.distance(color_from_depth, _ORIGIN) < SAME_VIEW_M
        and poses.angle(color_from_depth, _ORIGIN) < SAME_VIEW_RAD
    ):
        return _resample(depth_mm, source, target, size)

    # On a grid finer than the depth camera's own, the points would leave gaps between them.
    scale = min(1.0, 0.9 * source.fx / target.fx)
    width, height = (max(1, int(length * scale)) for length in size)
    grid = target.scaled(width / size[0], height / size[1])
    turn = (camera_matrix(grid) @ color_from_depth[:3, :3] @ np.linalg.inv(camera_matrix(source))).astype(np.float32)
    shift_mm = (camera_matrix(grid) @ color_from_depth[:3, 3] * 1000).astype(np.float32)
    rows, columns = (np.arange(length, dtype=np.float32) for length in depth_mm.shape)
    uz, vz, z = (
        (a * columns + (b * rows + c)[:, None]) * depth_mm + t for (a, b, c), t in zip(turn, shift_mm, strict=True)
    )
    with np.errstate(all="ignore"):
        u, v = np.rint(uz / z), np.rint(vz / z)
    seen = (
        (depth_mm > 0) & (depth_mm < _NONE) & (z >= 1) & (z < _NONE) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
    )
    nearest = np.full(width * height, _NONE, np.uint16)
    np.minimum.at(
        nearest, v[seen].astype(np.intp) * width + u[seen].astype(np.intp), np.rint(z[seen]).astype(np.uint16)
    )
    nearest[nearest == _NONE] = 0
    return _resample(nearest.reshape(height, width), grid, target, size)


def _resample(depth_mm: Array, source: Intrinsics, target: Intrinsics, size: tuple[int, int]) -> Array:
    if source == target and depth_mm.shape[::-1] == size:
        return depth_mm
    target_from_source = camera_matrix(target) @ np.linalg.inv(camera_matrix(source))
    return cv2.warpAffine(depth_mm, target_from_source[:2], size, flags=cv2.INTER_NEAREST)


@lru_cache(maxsize=16)
def _undistortion(
    intrinsics: Intrinsics, model: str, d: tuple[float, ...], size: tuple[int, int]
) -> tuple[Array, Array]:
    k = camera_matrix(intrinsics)
    if model in ("equidistant", "fisheye") and len(d) >= 4:
        return cv2.fisheye.initUndistortRectifyMap(k, np.array(d[:4]), np.eye(3), k, size, cv2.CV_32FC1)
    if model in ("plumb_bob", "rational_polynomial", "") and len(d) in (4, 5, 8, 12, 14):
        return cv2.initUndistortRectifyMap(k, np.array(d), np.eye(3), k, size, cv2.CV_32FC1)
    problem = f"unknown distortion model {model!r} with {len(d)} coefficients; use the rectified images"
    raise SagaError(problem, Code.NO_SENSOR_DATA)
