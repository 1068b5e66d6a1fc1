"""DP3-style zarr stores as takes: point clouds and hand poses of an arm on a fixed base.

A store tells neither its rate nor what its state's columns mean, so the user does. Its actions are not read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import zarr
from scipy.spatial.transform import Rotation

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Intrinsics
from saga_core.episodes import ROBOT, SIMULATION, PackedSnapshot
from saga_core.errors import SagaError
from saga_core.poses import Pose
from saga_core.robot import RobotState, Snapshot
from saga_core.subtasks import Subtask
from saga_workflows.dataset.splats import Camera
from saga_workflows.dataset.takes import SURPLUS, Take
from saga_workflows.recorded import GAP_SEC, PERIOD_SEC

NOT_FINITE = "with a state that is not finite"
MAX_REACH_M = 10.0


@dataclass(frozen=True)
class Conventions:
    """The state begins with the hand's position, in metres in the cloud's frame, and goes on with its rotation.

    Attributes:
        rotation: "none", "rotvec", "xyzw", "wxyz", or Euler axes as SciPy writes them, such as "xyz" or "ZYX".
        gripper: Its column, and the values there when open and when closed. None if it always holds a tool.
        base_from_camera, intrinsics: Of the camera that saw the clouds, if known; the intrinsics are the photos'.
        photos: The path of each episode's first colour image, with `{episode}` for its number from 0.
    """

    rate_hz: float
    rotation: str
    gripper: tuple[int, float, float] | None
    base_from_camera: Pose | None = None
    intrinsics: Intrinsics | None = None
    photos: str | None = None

    def __post_init__(self) -> None:
        if not 1 / GAP_SEC <= self.rate_hz <= 1000:
            raise SagaError(f"--hz {self.rate_hz:g} is not between {1 / GAP_SEC:g} and 1000")
        if self.photos and (self.base_from_camera is None or self.intrinsics is None):
            raise SagaError("--photos needs their camera's --intrinsics and --camera-pose")


def takes(path: Path, conventions: Conventions, subtask: Subtask, simulated: bool = False) -> Iterator[Take]:
    try:
        clouds, rows, ends = _open(path)
        for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            take = Take(f"rows {start} to {end}", subtask, SIMULATION if simulated else ROBOT)
            _fill(take, np.asarray(clouds[start:end], np.float32), rows[start:end], conventions, number)
            yield take
    except (ValueError, KeyError, RuntimeError, TypeError) as error:
        raise SagaError(f"it is not a readable zarr store ({error})") from error


def _open(path: Path) -> tuple[Any, Floats, list[int]]:
    group = zarr.open_group(str(path), mode="r")

    def array(*names: str) -> Any:
        if not (present := [name for name in names if name in group]):
            raise SagaError(f"it has no {' or '.join(names)}, so it is not a DP3-style store")
        return group[present[0]]

    clouds, rows = array("data/point_cloud"), np.asarray(array("data/state", "data/agent_pos")[:], float)
    ends = [int(end) for end in array("meta/episode_ends")[:]]
    if len(clouds.shape) != 3 or clouds.shape[2] not in (3, 6) or rows.ndim != 2 or clouds.shape[0] != len(rows):
        raise SagaError(f"its clouds are {clouds.shape} and its states {rows.shape}, not (T, N, 3 or 6) and (T, D)")
    if not ends or ends[-1] != len(rows) or min(np.diff(ends, prepend=0)) < 0:
        raise SagaError(f"its meta/episode_ends do not rise to the number of its rows, {len(rows)}")
    return clouds, rows, ends


def _fill(take: Take, clouds: Floats, rows: Floats, conventions: Conventions, number: int) -> None:
    (sound,) = np.nonzero(np.isfinite(rows).all(axis=1))
    take.dropped[NOT_FINITE] += len(rows) - len(sound)
    if not len(sound):
        take.error = SagaError("it has no finite state")
        return
    take.states = _states(rows[sound], sound / conventions.rate_hz, conventions)
    photo = _photo(conventions.photos.replace("{episode}", str(number))) if conventions.photos else None
    if photo is None and clouds.shape[2] < 6:
        raise SagaError("its clouds have no colour to ground roles in; give each episode's first image with --photos")
    camera = Camera.facing(clouds[sound[0]], conventions.base_from_camera)
    if photo is not None and conventions.intrinsics:
        camera = Camera(camera.base_from_camera, conventions.intrinsics, (photo.shape[1], photo.shape[0]))
    latest = -np.inf
    for index, state in zip(sound, take.states, strict=True):
        if state.stamp - latest < PERIOD_SEC and state is not take.states[-1]:
            take.dropped[SURPLUS] += 1
            continue
        latest = state.stamp
        if take.add(Snapshot((camera.depth(clouds[index], state.stamp),), state)) and take.first is None:
            first = Snapshot((camera.colored(clouds[index], state.stamp, photo),), state)
            take.first = PackedSnapshot.pack(first, np.empty((0, 7)))


def _states(rows: Floats, stamps: Floats, conventions: Conventions) -> list[RobotState]:
    kind, gripper = conventions.rotation, conventions.gripper
    needed = {"none": 3, "xyzw": 7, "wxyz": 7}.get(kind, 6)
    if rows.shape[1] < needed:
        raise SagaError(f"its state has {rows.shape[1]} columns, too few for a position and --rotation {kind}")
    if np.abs(rows[:, :3]).max() > MAX_REACH_M:
        raise SagaError(f"its hand goes beyond {MAX_REACH_M:g} m; the state must begin with a position in metres")
    openings = np.zeros(len(rows))
    if gripper:
        column, opened, closed = gripper
        if not needed <= column < rows.shape[1]:
            raise SagaError(f"--gripper column {column} is not among those after the pose in {rows.shape[1]} columns")
        openings = np.clip((rows[:, column] - closed) / (opened - closed), 0, 1)
    turns = _rotations(rows[:, 3:needed], kind).as_matrix()
    return [
        RobotState(stamp, np.eye(4), poses.from_parts(row[:3], turn), opening)
        for stamp, row, turn, opening in zip(stamps.tolist(), rows, turns, openings.tolist(), strict=True)
    ]


def _rotations(values: Floats, kind: str) -> Any:
    if kind == "none":
        return Rotation.identity(len(values))
    if kind in ("xyzw", "wxyz"):
        return Rotation.from_quat(values[:, [kind.index(axis) for axis in "xyzw"]])
    if np.abs(values).max() > 4 * np.pi:
        raise SagaError("its angles go beyond two turns; they must be in radians")
    return Rotation.from_rotvec(values) if kind == "rotvec" else Rotation.from_euler(kind, values)


def _photo(path: str) -> Array:
    if not Path(path).is_file() or (bgr := cv2.imread(path)) is None:
        raise SagaError(f"there is no readable image at {path}")
    return np.asarray(bgr[..., ::-1])
