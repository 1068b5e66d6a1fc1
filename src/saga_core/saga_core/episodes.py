"""An episode is one demonstration of one subtask, stored in one file."""

import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import SagaError
from saga_core.files import Format
from saga_core.robot import RobotState, Snapshot
from saga_core.subtasks import Subtask

FORMAT = Format("episode", 1)
SUFFIX = ".episode"
SIMULATION, ROBOT = "simulation", "robot"


@dataclass(frozen=True, eq=False)
class Episode:
    """All poses and points are in the fixed frame.

    Attributes:
        first: The RGB-D frames that the subtask is grounded in, packed by `pack`.
        source: Where it was recorded: `SIMULATION` or `ROBOT`.
        stamps: (T,) seconds.
        states: (T, 19), as in an observation.
        clouds: (T, 1024, 3) float32, as in an observation.
        actions: (T, H, 21) float32 chunk that the demonstrator asked for at each step.
    """

    first: "PackedSnapshot"
    subtask: Subtask
    source: str
    step_sec: float
    stamps: Floats
    states: Floats
    clouds: Floats
    actions: Floats

    def save(self, path: Path) -> None:
        steps = {"stamps": self.stamps, "states": self.states, "clouds": self.clouds, "actions": self.actions}
        header = {"subtask": self.subtask.to_dict(), "source": self.source, "step_sec": self.step_sec}
        images = {f"first/{name}": image for name, image in self.first.images.items()}
        FORMAT.write(path, {**steps, **images, "robot": self.first.robot}, {**header, "cameras": self.first.cameras})

    @classmethod
    def load(cls, path: Path) -> "Episode":
        arrays, header = FORMAT.read(path)
        images = {name.removeprefix("first/"): arrays.pop(name) for name in list(arrays) if name.startswith("first/")}
        first = PackedSnapshot(header["cameras"], images, arrays.pop("robot"))
        return cls(first, Subtask.from_dict(header["subtask"]), header["source"], header["step_sec"], **arrays)

    def first_snapshot(self) -> Snapshot:
        body, hand = poses.from_vector(self.states[0, :18].reshape(2, 9))
        return Snapshot(self.first.unpack(), RobotState(float(self.stamps[0]), body, hand, float(self.states[0, 18])))


@dataclass(frozen=True, eq=False)
class PackedSnapshot:
    """RGB-D frames as lossless PNG, with their calibration and poses. Training seldom needs to unpack them.

    `robot` is (K, 7) capsules round the robot's own parts, which grounding leaves out.
    """

    cameras: dict[str, dict[str, float]]
    images: dict[str, Array]
    robot: Floats

    @classmethod
    def pack(cls, snapshot: Snapshot, robot: Floats) -> "PackedSnapshot":
        cameras = {}
        images: dict[str, Array] = {}
        for frame in snapshot.frames:
            if frame.color is None:
                raise SagaError(f"an episode begins with colour images, and camera {frame.camera} gave none")
            cameras[frame.camera] = {"stamp": frame.stamp, **asdict(frame.intrinsics)}
            images[f"{frame.camera}/pose"] = frame.fixed_from_camera
            images[f"{frame.camera}/depth"] = cv2.imencode(".png", frame.depth_mm)[1]
            images[f"{frame.camera}/color"] = cv2.imencode(".png", frame.color[..., ::-1])[1]
        return cls(cameras, images, robot)

    def digest(self) -> int:
        """Equal for equal images."""
        return sum(zlib.crc32(image.tobytes()) for image in self.images.values())

    def unpack(self) -> tuple[Frame, ...]:
        def decode(name: str, flags: int) -> Array:
            return np.asarray(cv2.imdecode(self.images[name], flags))

        return tuple(
            Frame(
                name,
                camera["stamp"],
                Intrinsics(camera["fx"], camera["fy"], camera["cx"], camera["cy"]),
                self.images[f"{name}/pose"],
                decode(f"{name}/depth", cv2.IMREAD_UNCHANGED),
                decode(f"{name}/color", cv2.IMREAD_COLOR)[..., ::-1].copy(),
            )
            for name, camera in self.cameras.items()
        )


def find(folders: list[Path]) -> list[Path]:
    """Every episode in and below some folders, in a fixed order."""
    paths = []
    for folder in folders:
        found = sorted(path for path in folder.rglob(f"*{SUFFIX}") if not path.name.startswith("."))
        if not found:
            raise SagaError(f"{folder} holds no {SUFFIX} files; make some with `saga dataset` or `saga collect`")
        paths += found
    return paths
