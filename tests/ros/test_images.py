import gzip
import itertools
import struct
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sensor_msgs.msg import Image

from saga_core.errors import SagaError
from saga_ros import images
from saga_ros.transports import zstd

RGB = np.full((8, 12, 3), (200, 90, 30), np.uint8)
DEPTH = np.arange(96, dtype=np.uint16).reshape(8, 12) * 41
METRES = np.where(DEPTH > 0, DEPTH / 1000, np.nan)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def raw(pixels, encoding, padding=0, order="<"):
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(order)).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=7)
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return SimpleNamespace(encoding=encoding, is_bigendian=order == ">", data=rows.tobytes(), **size)


def packed(form, pixels, suffix=".png", header=b""):
    return SimpleNamespace(format=form, data=header + cv2.imencode(suffix, pixels)[1].tobytes())


def mosaic(pattern):
    return np.tile(np.array([RGB[0, 0, "rgb".index(colour)] for colour in pattern]).reshape(2, 2), (4, 6))


def rvl(depth):
    numbers, previous = [], 0
    runs = [list(run) for _, run in itertools.groupby([0, *depth.ravel().tolist()], key=bool)]
    runs[0].pop()
    for zeros, values in itertools.zip_longest(runs[::2], runs[1::2], fillvalue=[]):
        numbers += [len(zeros), len(values)]
        for value in values:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
    digits = "".join(
        f"{int(digit) + 8 * (place < len(f'{number:o}')):x}"
        for number in numbers
        for place, digit in enumerate(f"{number:o}"[::-1], 1)
    )
    words = [int(digits[start : start + 8].ljust(8, "0"), 16) for start in range(0, len(digits), 8)]
    data = bytes(12) + struct.pack(f"<II{len(words)}I", *depth.shape[::-1], *words)
    return SimpleNamespace(format="16UC1; compressedDepth rvl", data=data)


Y, U, V = 116, 86, 180
ALPHA = np.full((8, 12, 1), 255, np.uint8)
COLORS = {
    "rgb8": RGB,
    "bgr8": RGB[..., ::-1],
    "8UC3": RGB[..., ::-1],
    "rgba8": np.dstack([RGB, ALPHA]),
    "bgra8": np.dstack([RGB[..., ::-1], ALPHA]),
    "rgb16": RGB.astype(np.uint16) * 257,
    "bgr16": RGB[..., ::-1].astype(np.uint16) * 16,
    "bayer_rggb16": mosaic("rggb").astype(np.uint16) * 256,
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    **dict.fromkeys(("yuv422", "uyvy"), np.tile(np.uint8([[U, Y], [V, Y]]), (8, 6, 1))),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), np.tile(np.uint8([[Y, U], [Y, V]]), (8, 6, 1))),
}
DEPTHS = {
    "16UC1": DEPTH,
    "mono16": DEPTH,
    "16SC1": DEPTH.astype(np.int16),
    "32SC1": DEPTH.astype(np.int32),
    "32FC1": METRES.astype(np.float32),
    "64FC1": METRES,
}


@pytest.mark.parametrize(("padding", "order"), [(0, "<"), (3, ">"), (5, "<")])
def test_every_raw_encoding_with_any_step_and_byte_order(padding, order):
    for encoding, pixels in COLORS.items():
        np.testing.assert_allclose(images.to_rgb(raw(pixels, encoding, padding, order)), RGB, atol=2, err_msg=encoding)
    for encoding, pixels in DEPTHS.items():
        depth = images.to_depth_mm(raw(pixels, encoding, padding, order))
        np.testing.assert_array_equal(depth, DEPTH, encoding, strict=True)
    assert images.to_rgb(raw(RGB[..., 0], "mono8", padding))[0, 0].tolist() == [200] * 3


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", (U, V)), ("nv21", (V, U))])
def test_planar_yuv(encoding, chroma):
    message = raw(np.vstack([np.full((8, 12), Y), np.tile(chroma, (4, 6))]).astype(np.uint8), encoding)
    message.height = 8
    np.testing.assert_allclose(images.to_rgb(message), RGB, atol=2)


@pytest.mark.parametrize(
    "message",
    [
        packed("jpeg", RGB[..., ::-1], ".jpg"),
        packed("rgb8; jpeg compressed bgr8", RGB[..., ::-1], ".jpg"),
        packed("bgr8; png compressed rgb8", RGB),
        packed("bgra8; png compressed ", COLORS["bgra8"]),
        packed("rgb16; png compressed bgr16", COLORS["rgb16"][..., ::-1]),
        packed("bayer_grbg8; png compressed ", mosaic("grbg")),
        packed("tiff", RGB[..., ::-1], ".tiff"),
    ],
    ids=lambda message: message.format,
)
def test_compressed_colour(message):
    np.testing.assert_allclose(images.to_rgb(message), RGB, atol=2)


def test_compressed_depth():
    scale, offset = 100 * 101.0, 1 - 100 * 101.0 / 10
    inverse = np.nan_to_num(np.rint(scale / np.where(DEPTH > 200, METRES, np.nan) + offset)).astype(np.uint16)
    quantised = packed("32FC1; compressedDepth", inverse, header=struct.pack("<iff", 0, scale, offset))
    np.testing.assert_allclose(images.to_depth_mm(quantised), DEPTH * (DEPTH > 200), atol=1)
    header = struct.pack("<IIBII", 8, 12, 0, 24, 5) + b"16UC1"
    for message in (
        packed("16UC1; compressedDepth png", DEPTH, header=bytes(12)),
        packed("16UC1; png compressed ", DEPTH),
        packed("32FC1; tiff compressed ", DEPTHS["32FC1"], ".tiff"),
        SimpleNamespace(format="zstd", data=header + gzip.compress(DEPTH.tobytes())),
        SimpleNamespace(format="zstd", data=header + zstd.compress(DEPTH.tobytes())),
    ):
        np.testing.assert_array_equal(images.to_depth_mm(message), DEPTH, message.format)


@quick
@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.just(0) | st.integers(0, 65535)))
def test_rvl_is_lossless(depth):
    np.testing.assert_array_equal(images.to_depth_mm(rvl(depth)), depth)


@quick
@given(st.sampled_from(["png", "zstd", "16UC1; compressedDepth rvl", "32FC1; compressedDepth"]), st.binary())
def test_garbage_is_a_clear_error_or_an_image(form, data):
    with suppress(SagaError):
        assert images.to_depth_mm(SimpleNamespace(format=form, data=rvl(DEPTH).data[: len(data) % 40] + data)).ndim == 2


def test_depth_that_is_no_distance_is_missing():
    assert not images.to_depth_mm(raw(np.float32([[np.nan, np.inf, -np.inf, -1, 900]]), "32FC1")).any()


def test_a_ros_message_comes_back_without_a_copy():
    for pixels, decode in ((RGB, images.to_rgb), (DEPTH[:, ::-1], images.to_depth_mm)):
        message = images.set_image(Image(), pixels)
        assert np.array_equal(decode(message), pixels)
        assert np.shares_memory(decode(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (Image(encoding="16UC1"), "no pixels"),
        (Image(encoding="16UC1", height=2, width=2, step=4, data=[1]), "1 bytes in rows of 4 are no 2x2"),
        (raw(DEPTH, "z16"), "unknown image encoding 'z16'"),
        (packed("16UC1; jpeg compressed mono8", RGB[..., 0], ".jpg"), "mono8 is not depth"),
        (SimpleNamespace(format="h264", data=b"\0\0\1"), "'h264' image is damaged, or is none of"),
    ],
)
def test_what_cannot_be_depth_is_named(message, problem):
    with pytest.raises(SagaError, match=problem):
        images.to_depth_mm(message)
