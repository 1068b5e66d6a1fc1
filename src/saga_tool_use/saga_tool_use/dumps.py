"""Folders that `yarpdatadumper` wrote, as streams of frames."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_ros import images
from saga_tool_use.pictures import read_image

_ROW = re.compile(r"-?\d+\s+(\d+(?:\.\d*)?)\s+(?:\d+(?:\.\d*)?\s+)?(\S+\.\w+)(?:\s+\[(\w+)\])?")
_PORT = re.compile(r"^\[[\d.]+\]\s+(/\S+)\s+\[connected\]", re.MULTILINE)
_CAMERA_BY_WORD = {"left": "left", "right": "right", "depthcamera": "color", "realsense": "color"}


@dataclass(frozen=True)
class Dump:
    """`camera` is what the name of the recorded port suggests, or empty. Stamps are the sender's, if it gave any."""

    stamps: tuple[float, ...]
    files: tuple[Path, ...]
    mono: bool
    camera: str

    @classmethod
    def open(cls, folder: Path) -> "Dump":
        if not (folder / "data.log").is_file():
            raise SagaError(f"{folder} has no data.log; name a folder that yarpdatadumper wrote, or two images")
        lines = [line.strip() for line in _text(folder / "data.log").splitlines() if line.strip()]
        rows = [_ROW.fullmatch(line) for line in lines]
        if None in rows[:-1]:  # The last line is cut off where the dumper was killed.
            raise SagaError(f"{folder / 'data.log'} lists no image in {lines[rows.index(None)][:60]!r}")
        names = {path.name.lower(): path for path in folder.iterdir()}
        frames = [row for row in rows if row]
        if frames and frames[-1][2].lower() not in names:
            frames.pop()
        if not frames:
            raise SagaError(f"{folder} holds no images; record with yarpdatadumper --type image")
        files = tuple(names.get(row[2].lower(), folder / row[2]) for row in frames)
        ports = " ".join(_PORT.findall(_text(folder / "info.log")) if "info.log" in names else ()).lower()
        camera = next((camera for word, camera in _CAMERA_BY_WORD.items() if word in ports), "")
        mono = frames[0][3] == "mono" or files[0].suffix.lower() == ".pgm"
        return cls(tuple(float(row[1]) for row in frames), files, mono, camera)

    def image(self, index: int, bayer: str) -> Array:
        """RGB. An iCub's eyes tag raw Bayer as mono; `bayer` is their order, or "none"."""
        image = read_image(self.files[index])
        if not self.mono or bayer == "none":
            return image
        return images.to_rgb(images.set_image(SimpleNamespace(), image[..., 0], f"bayer_{bayer}8"))


def frames(dumps: Sequence[Dump], bayer: str = "grbg") -> Iterator[tuple[float, list[Array]]]:
    """Each frame of the first dump, with the newest frame of each other one."""
    for index, stamp in enumerate(dumps[0].stamps):
        others = [dump.image(max(0, bisect_right(dump.stamps, stamp) - 1), bayer) for dump in dumps[1:]]
        yield stamp, [dumps[0].image(index, bayer), *others]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
