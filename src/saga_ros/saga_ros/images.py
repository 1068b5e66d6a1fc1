"""Image and CompressedImage messages to arrays, and arrays to messages.

Messages are duck-typed. Arrays share the message's memory wherever no conversion is needed: do not write to them.
"""

import array
import re
from typing import Any

import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.cameras import Intrinsics, to_millimetres
from saga_core.errors import Code, SagaError
from saga_ros import transports

_CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_TO_RGB = {
    "mono": cv2.COLOR_GRAY2RGB,
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
    # OpenCV names a Bayer pattern by its second row, ROS by its first.
    "bayer_rggb": cv2.COLOR_BayerBG2RGB,
    "bayer_bggr": cv2.COLOR_BayerRG2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGR2RGB,
    "bayer_grbg": cv2.COLOR_BayerGB2RGB,
}
_PACKED_YUV = {
    "yuv422": cv2.COLOR_YUV2RGB_UYVY,
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2RGB_YUY2,
    "yuyv": cv2.COLOR_YUV2RGB_YUY2,
}
_PLANAR_YUV = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
_NAMED = re.compile(rf"(rgb|{'|'.join(_TO_RGB)})(8|16)")
_GENERIC = re.compile(r"(8u|8s|16u|16s|32s|32f|64f)c([1-4]?)")


def to_rgb(message: Any) -> Array:
    """(H, W, 3) uint8 from any colour, grey, Bayer or YUV image."""
    pixels, encoding = _decode(message)
    if encoding in _PACKED_YUV or encoding in _PLANAR_YUV:
        if pixels.shape[1] % 2:
            raise _unreadable(f"a {encoding} image cannot be {pixels.shape[1]} pixels wide")
        return cv2.cvtColor(pixels, (_PACKED_YUV | _PLANAR_YUV)[encoding])
    named, channels = _NAMED.fullmatch(encoding), np.atleast_3d(pixels).shape[2]
    order = named[1] if named else {1: "mono", 3: "bgr", 4: "bgra"}.get(channels)
    if order is None or pixels.dtype.kind != "u":
        raise _unreadable(f"encoding {encoding} is not colour; use rgb8, bgr8, mono8, Bayer or YUV")
    if pixels.dtype == np.uint16:
        # Sensors of 10 and 12 bits fill only the low end.
        pixels = (pixels >> max(2, int(pixels.max()).bit_length() - 8)).astype(np.uint8)
    return pixels if order == "rgb" else cv2.cvtColor(pixels, _TO_RGB[order])


def to_depth_mm(message: Any) -> Array:
    """(H, W) uint16 from whole millimetres or floating-point metres (REP 118); 0 where there is none."""
    pixels, encoding = _decode(message)
    if pixels.ndim != 2 or pixels.itemsize == 1 or encoding.startswith("bayer"):
        raise _unreadable(f"encoding {encoding} is not depth; use 16UC1 in millimetres or 32FC1 in metres")
    if pixels.dtype.kind == "f":
        return to_millimetres(pixels)
    if pixels.dtype == np.uint16:
        return pixels
    return np.where((pixels > 0) & (pixels.astype(np.int32) < 2**16), pixels, 0).astype(np.uint16)


def set_image(message: Any, pixels: Array, encoding: str | None = None) -> Any:
    """Fill an Image but for its header, and return it. By default three channels are rgb8 and uint16 is 16UC1."""
    if encoding is None:
        encoding = "rgb8" if pixels.ndim == 3 else {1: "mono8", 2: "16UC1", 4: "32FC1"}[pixels.itemsize]
    message.height, message.width = pixels.shape[:2]
    message.encoding, message.is_bigendian = encoding, int(pixels.dtype.byteorder == ">")
    message.step, message.data = pixels[0].nbytes, as_bytes(pixels)
    return message


def set_camera_info(message: Any, intrinsics: Intrinsics, width: int, height: int) -> Any:
    """Fill a CameraInfo but for its header, and return it."""
    k = camera_matrix(intrinsics)
    message.width, message.height, message.distortion_model, message.d = width, height, "plumb_bob", [0.0] * 5
    message.k, message.r, message.p = k.ravel(), np.eye(3).ravel(), (k @ np.eye(3, 4)).ravel()
    return message


def camera_matrix(intrinsics: Intrinsics) -> Array:
    return np.array([[intrinsics.fx, 0, intrinsics.cx], [0, intrinsics.fy, intrinsics.cy], [0, 0, 1.0]])


def as_bytes(values: Array) -> "array.array[int]":
    """For a uint8[] field: rclpy takes this type whole, and any other byte by byte."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return data


def _decode(message: Any) -> tuple[Array, str]:
    """Pixels in native byte order, and their encoding in lower case."""
    if hasattr(message, "format"):
        if message.format != "zstd":
            return transports.decompress(message.format, np.frombuffer(message.data, np.uint8))
        message = transports.inflate(bytes(message.data))
    encoding, height, width = message.encoding.lower(), message.height, message.width
    dtype, channels = _pixel_type(encoding)
    if encoding in _PLANAR_YUV:
        height += height // 2
    data, row_bytes = np.frombuffer(message.data, np.uint8), width * channels * dtype.itemsize
    if not height or not width:
        raise _unreadable("the image has no pixels")
    # Some publishers leave the step at 0 or count it in pixels. Without padding, the size of the data settles it.
    step = row_bytes if len(data) == height * row_bytes else message.step
    if step < row_bytes or len(data) < (height - 1) * step + row_bytes:
        raise _unreadable(f"{len(data)} bytes in rows of {step} are no {width}x{message.height} {encoding} image")
    stored = dtype.newbyteorder(">" if message.is_bigendian else "<")
    pixels: Array = np.ndarray(
        (height, width, channels), stored, data, strides=(step, channels * dtype.itemsize, dtype.itemsize)
    )
    return (pixels[..., 0] if channels == 1 else pixels).astype(dtype, copy=False), encoding


def _pixel_type(encoding: str) -> tuple[np.dtype[Any], int]:
    if named := _NAMED.fullmatch(encoding):
        return np.dtype(f"uint{named[2]}"), _CHANNELS.get(named[1], 1)
    if generic := _GENERIC.fullmatch(encoding):
        kind = {"u": "uint", "s": "int", "f": "float"}[generic[1][-1]]
        return np.dtype(kind + generic[1][:-1]), int(generic[2] or 1)
    if encoding in _PACKED_YUV or encoding in _PLANAR_YUV:
        return np.dtype(np.uint8), 2 if encoding in _PACKED_YUV else 1
    raise _unreadable(f"unknown image encoding {encoding!r}; use one such as rgb8, bgr8 or 16UC1")


def _unreadable(problem: str) -> SagaError:
    return SagaError(problem, Code.NO_SENSOR_DATA)
