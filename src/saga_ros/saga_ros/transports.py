"""What image_transport's plugins put into a CompressedImage: compressed, compressedDepth and zstd."""

import struct
import sys
import zlib
from types import SimpleNamespace

import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.errors import Code, SagaError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

MAX_PIXELS = 2**26
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DEPTH_HEADER = struct.Struct("<iff")
_ZSTD_HEADER = struct.Struct("<IIBII")


def decompress(form: str, data: Array) -> tuple[Array, str]:
    """Pixels and their encoding in lower case. `form` is like "jpeg" or "rgb8; png compressed bgr8"."""
    original, _, codec = form.lower().partition(";")
    if "compresseddepth" in form.lower():
        return _depth(form, data)
    pixels = _picture(form, data)
    if pixels.ndim == 2:
        order = original.rstrip("0123456789") if original.startswith("bayer") else "mono"
    else:
        order = ("rgb" if "compressed rgb" in codec else "bgr") + "a" * (pixels.shape[2] == 4)
    return pixels, "32fc1" if pixels.dtype.kind == "f" else f"{order}{8 * pixels.itemsize}"


def inflate(data: bytes) -> SimpleNamespace:
    """The Image inside a zstd message. Despite its name, that plugin may write gzip."""
    try:
        height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(data)
        start = _ZSTD_HEADER.size + length
        encoding, packed = data[_ZSTD_HEADER.size : start].decode(), data[start:]
        codec = zstd.ZstdDecompressor() if packed.startswith(ZSTD_MAGIC) else zlib.decompressobj(wbits=47)
        pixels = codec.decompress(packed, min(height * step + 1, 8 * MAX_PIXELS))
    except (struct.error, UnicodeDecodeError, zlib.error, zstd.ZstdError):
        raise _damaged("zstd") from None
    return SimpleNamespace(
        height=height, width=width, is_bigendian=is_bigendian, step=step, encoding=encoding, data=pixels
    )


def _picture(form: str, data: Array) -> Array:
    try:
        pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise _damaged(form)
    return pixels


def _depth(form: str, data: Array) -> tuple[Array, str]:
    if len(data) < _DEPTH_HEADER.size + 8:
        raise _damaged(form)
    _, scale, offset = _DEPTH_HEADER.unpack_from(data.data)
    packed = data[_DEPTH_HEADER.size :]
    pixels = _rvl(form, packed) if "rvl" in form else _picture(form, packed)
    if not form.upper().startswith("32F"):
        return pixels, f"{8 * pixels.itemsize}uc1"
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, scale / (pixels.astype(np.float32) - offset), 0), "32fc1"


def _rvl(form: str, data: Array) -> Array:
    """Wilson's RVL (2017): counts of zeros and of values, then the values' differences, all three bits a nibble."""
    width, height = struct.unpack_from("<II", data.data)
    octets = data[8 : len(data) // 4 * 4].reshape(-1, 4)[:, ::-1]
    nibbles = np.stack([octets >> 4, octets & 15], axis=-1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if not len(ends) or lengths.max() > 11 or not 0 < width * height <= MAX_PIXELS:
        raise _damaged(form)
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7

    filled, is_value = np.zeros(width * height, bool), np.zeros(len(numbers), bool)
    pixel = index = 0
    while pixel < len(filled) and index + 2 <= len(numbers):
        zeros, count = numbers[index : index + 2].tolist()
        pixel, index = pixel + zeros + count, index + 2 + count
        filled[pixel - count : pixel] = is_value[index - count : index] = True
    if pixel != len(filled) or index > len(numbers):
        raise _damaged(form)
    zigzag, depth = numbers[is_value], np.zeros(len(filled), np.uint16)
    depth[filled] = np.cumsum(zigzag >> 1 ^ -(zigzag & 1))
    return depth.reshape(height, width)


def _damaged(form: str) -> SagaError:
    problem = f"the {form!r} image is damaged, or is none of JPEG, PNG, TIFF, compressedDepth and zstd"
    return SagaError(problem, Code.NO_SENSOR_DATA)
