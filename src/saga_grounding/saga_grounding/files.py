"""An RGB-D frame from image files, as cameras' tools and people save them."""

import argparse
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.cameras import FAR_MM, NEAR_MM, Frame, Intrinsics, in_range, to_millimetres
from saga_core.errors import Code, SagaError

CAMERA = "image"
MAX_PIXELS = 64_000_000


def parse_intrinsics(text: str) -> Intrinsics:
    """An argparse type for FX,FY,CX,CY."""
    try:
        fx, fy, cx, cy = map(float, text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not four numbers; write FX,FY,CX,CY in pixels") from None
    if not (math.isfinite(fx + fy + cx + cy) and min(fx, fy) > 10):
        raise argparse.ArgumentTypeError(f"{text!r} has no usable focal lengths; write FX,FY,CX,CY in pixels")
    return Intrinsics(fx, fy, cx, cy)


def read_frame(color_path: Path, depth_path: Path, intrinsics: Intrinsics) -> Frame:
    """`intrinsics` are the colour image's. The fixed frame is the camera's optical frame."""
    color, depth_mm = read_color(color_path), read_depth(depth_path)
    height, width = color.shape[:2]
    if not math.isclose(depth_mm.shape[1] / depth_mm.shape[0], width / height, rel_tol=0.02):
        sizes = f"{depth_path} is {depth_mm.shape[1]}x{depth_mm.shape[0]} and {color_path} is {width}x{height}"
        raise SagaError(f"{sizes}, so they show different views; register the depth to the colour image")
    if not (0 < intrinsics.cx < width and 0 < intrinsics.cy < height):
        centre = f"the principal point ({intrinsics.cx:g}, {intrinsics.cy:g}) is outside the {width}x{height} image"
        raise SagaError(f"{centre}; give FX,FY,CX,CY of the colour image")
    depth_mm = cv2.resize(depth_mm, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(CAMERA, 0.0, intrinsics, np.eye(4), depth_mm, color)


def read_color(path: Path) -> Array:
    """(H, W, 3) uint8 RGB. Pixels stay as stored, whatever the file's orientation tag: depth is aligned with those."""
    image = _read(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if image.dtype != np.uint8:
        # 16-bit files often hold 10 or 12 bits, and floats run to 1 or to 255.
        image = np.nan_to_num(image.astype(np.float32), posinf=0).clip(0)
        white = next((top for top in (1, 255, 1023, 4095) if image.max() <= top * 1.01), 65535)
        image = cv2.convertScaleAbs(image, alpha=255 / white)
    return np.ascontiguousarray(image[..., ::-1])


def read_depth(path: Path) -> Array:
    """(H, W) uint16 millimetres, from whole millimetres or from floating-point metres."""
    depth = np.squeeze(_read_npy(path) if path.suffix.lower() == ".npy" else _read(path, cv2.IMREAD_UNCHANGED))
    if depth.ndim == 3 and depth.shape[2] in (3, 4) and np.array_equal(depth[..., 0], depth[..., 1], equal_nan=True):
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize == 1 or not depth.size:
        raise SagaError(f"{path} is no depth image; give one channel of 16-bit millimetres or of floating-point metres")
    values = depth.astype(np.float32)
    given = values[np.isfinite(values) & (values > 0)]
    # No depth camera sees 100 m, so floats beyond that are millimetres.
    in_metres = depth.dtype.kind == "f" and given.size and np.median(given) < NEAR_MM
    depth_mm = to_millimetres(values if in_metres else values / 1000)
    if not in_range(depth_mm).any():
        wanted = f"from {NEAR_MM / 1000:g} to {FAR_MM / 1000:g} m"
        raise SagaError(
            f"{path} holds no depth {wanted}; whole numbers are millimetres, floats metres", Code.NO_SENSOR_DATA
        )
    return depth_mm


def _read(path: Path, flags: int) -> Array:
    if not path.is_file():
        raise SagaError(f"there is no file at {path}")
    logging: Any = getattr(cv2.utils, "logging", cv2)  # Where the last OpenCV for NumPy 1 has it.
    level = logging.setLogLevel(0)
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except cv2.error:
        image = None
    finally:
        logging.setLogLevel(level)
    if image is None:
        raise SagaError(f"{path} is not a readable image; save it as PNG, JPEG or TIFF")
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise SagaError(f"{path} has more than {MAX_PIXELS // 10**6} megapixels; scale it and the intrinsics down")
    return np.asarray(image)


def _read_npy(path: Path) -> Array:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise SagaError(f"{path} is not a readable NumPy array; save it with numpy.save") from error
