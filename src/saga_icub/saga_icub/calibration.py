"""The eyes' calibration, from the robot's `icubEyes.ini`."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from saga_core.cameras import Intrinsics
from saga_core.errors import SagaError

_REQUIRED = ("w", "h", "fx", "fy", "cx", "cy")
_DISTORTION = ("k1", "k2", "p1", "p2", "k3")


@dataclass(frozen=True)
class Calibration:
    """For images of `size`, with the five coefficients of ROS's plumb_bob model."""

    size: tuple[float, float]
    intrinsics: Intrinsics
    distortion: tuple[float, ...]

    @classmethod
    def read(cls, path: Path, eye: str) -> "Calibration":
        """`eye` is "left" or "right"."""
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise SagaError(f"cannot read the calibration {path}: {error.strerror}") from error
        group = f"CAMERA_CALIBRATION_{eye.upper()}"
        entries = _groups(text).get(group)
        if entries is None:
            raise SagaError(f"{path} has no [{group}]; name the robot's icubEyes.ini, saved as UTF-8")

        def number(key: str) -> float:
            written = entries.get(key, {"0"} if key in _DISTORTION else set())
            try:
                (value,) = {float(each) for each in written}
            except ValueError:
                value = math.nan
            if not math.isfinite(value) or (value <= 0 and key in _REQUIRED):
                found = " and ".join(map(repr, sorted(written))) or "nothing"
                raise SagaError(f"{path}: [{group}] needs one number for {key}, and has {found}")
            return value

        width, height, *pinhole = map(number, _REQUIRED)
        return cls((width, height), Intrinsics(*pinhole), tuple(map(number, _DISTORTION)))

    def at(self, width: int, height: int) -> Intrinsics:
        """For a stream of another size."""
        return self.intrinsics.scaled(width / self.size[0], height / self.size[1])


def _groups(text: str) -> dict[str, dict[str, set[str]]]:
    """YARP's syntax, which `configparser` misreads: blanks between key and value, any indentation, `//` comments."""
    groups: dict[str, dict[str, set[str]]] = {}
    entries: dict[str, set[str]] = {}
    for line in text.splitlines():
        line = re.split(r"//|#|;", line)[0].strip()
        if line.startswith("["):
            entries = groups.setdefault(line.strip("[] \t").upper(), {})
        elif match := re.fullmatch(r"(\w+)[\s=]+(.*)", line):
            entries.setdefault(match[1].lower(), set()).add(match[2].strip('"'))
    return groups
