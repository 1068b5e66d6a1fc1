"""Whether the robot's cameras are alive, whoever fetches their images."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from saga_core.errors import Code, SagaError

FALTER_SEC = 0.25


class Repeats:
    """Tells a camera that is frozen but still answers."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[float, bytes]] = {}

    def check(self, name: str, stamp: float, depth: bytes = b"") -> None:
        """Refuse the last image's stamp, or its depth: live depth is noisy, so only an empty image comes twice."""
        (last_stamp, last_depth), self._last[name] = self._last.get(name, (None, b"")), (stamp, depth)
        if stamp == last_stamp or (depth == last_depth and depth.strip(b"\x00\xff")):
            raise SagaError(f"{name} is frozen: it repeats its last image", Code.NO_SENSOR_DATA)


@dataclass(frozen=True)
class _Latest:
    stamp: float = -math.inf
    arrived: float = -math.inf
    problem: str = ""
    code: Code = Code.NO_SENSOR_DATA


class DepthWatch:
    """One thread tells it of each camera's depth images, and any other may ask."""

    def __init__(self, cameras: Iterable[str]) -> None:
        self._cameras = {camera: _Latest(problem=f"no depth has come from {camera} yet") for camera in cameras}

    def delivered(self, camera: str, stamp: float) -> None:
        self._cameras[camera] = _Latest(stamp, time.monotonic())

    def failed(self, camera: str, problem: str, code: Code = Code.NO_SENSOR_DATA) -> None:
        self._cameras[camera] = replace(self._cameras[camera], problem=problem, code=code)

    def falters(self) -> bool:
        """Whether a camera is failing, or repeats its image for longer than a healthy one would."""
        return any(c.problem and time.monotonic() - c.arrived > FALTER_SEC for c in self._cameras.values())

    def check(self, max_age_sec: float) -> None:
        """A camera that is known to be frozen or failing gets half the time of one that may be merely slow."""
        for camera, latest in self._cameras.items():
            age = time.time() - latest.stamp
            if abs(age) > max_age_sec / (2 if latest.problem else 1):
                late = f"the newest depth from {camera} is {age:.1f} s old; check the network, the load and the clocks"
                raise SagaError(latest.problem or late, latest.code)
