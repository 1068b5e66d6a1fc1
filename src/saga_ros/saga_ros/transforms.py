"""Stamps and poses to and from messages, and the history of a transform tree.

Messages are duck-typed, so that those of rclpy and those read from a bag take the same path.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose

KEEP_SEC = 10.0
MAX_GAP_SEC = 1.0
"""Motion is not interpolated across a longer silence."""

T = TypeVar("T")
_Numbers = tuple[float, ...]
"""A position and an xyzw quaternion. Most samples are never looked up, so they become matrices only on demand."""


def to_seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def set_stamp(stamp: Any, seconds: float) -> None:
    whole = math.floor(seconds)
    stamp.sec, stamp.nanosec = whole, min(round((seconds - whole) * 1e9), 999_999_999)


def frame_of(message: Any) -> str:
    """The frame in a message's header, without ROS 1's leading slash."""
    return str(message.header.frame_id).lstrip("/")


def to_pose(message: Any) -> Pose:
    """From a geometry_msgs Pose or Transform."""
    return _matrix(_numbers(message)).copy()


def set_pose(message: Any, pose: Pose) -> None:
    """Fill a geometry_msgs Pose or Transform."""
    p, q = _parts(message)
    p.x, p.y, p.z = pose[:3, 3].tolist()
    q.x, q.y, q.z, q.w = poses.to_xyzw(pose).tolist()


def set_transform(message: Any, stamp: float, parent: str, child: str, parent_from_child: Pose) -> Any:
    """Fill a TransformStamped, and return it."""
    set_stamp(message.header.stamp, stamp)
    message.header.frame_id, message.child_frame_id = parent, child
    set_pose(message.transform, parent_from_child)
    return message


@dataclass
class Series(Generic[T]):
    """The last `KEEP_SEC` of one value. A sample supersedes all later ones, so time may jump back."""

    stamps: list[float] = field(default_factory=list)
    values: list[T] = field(default_factory=list)

    def add(self, stamp: float, value: T) -> None:
        if self.stamps and stamp <= self.stamps[-1]:
            later = bisect_left(self.stamps, stamp)
            del self.stamps[later:], self.values[later:]
        self.stamps.append(stamp)
        self.values.append(value)
        while len(self.stamps) > 2 and self.stamps[1] < stamp - KEEP_SEC:
            del self.stamps[0], self.values[0]

    def around(self, stamp: float, slack_sec: float) -> tuple[T, T, float] | None:
        """The samples on either side and the fraction between them; or else one within `slack_sec`, twice."""
        index = bisect_left(self.stamps, stamp)
        if 0 < index < len(self.stamps):
            (start, end), (a, b) = self.stamps[index - 1 : index + 1], self.values[index - 1 : index + 1]
            if end - start <= MAX_GAP_SEC or a == b:
                return a, b, (stamp - start) / (end - start)
        for near in (index - 1, index):
            if 0 <= near < len(self.stamps) and abs(self.stamps[near] - stamp) <= slack_sec:
                return self.values[near], self.values[near], 0.0
        return None

    def lack(self, stamp: float) -> str:
        """Why `around` has nothing."""
        if stamp > self.stamps[-1]:
            return f"ends {stamp - self.stamps[-1]:.2f} s before the image"
        if stamp < self.stamps[0]:
            return f"starts {self.stamps[0] - stamp:.2f} s after the image"
        return f"pauses for more than {MAX_GAP_SEC:g} s around the image"


class TransformHistory:
    """What /tf and /tf_static have said."""

    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        self._edges: dict[str, Series[_Numbers] | _Numbers] = {}

    def add(self, message: Any, static: bool = False) -> None:
        """Take in a TFMessage. Like tf2, ignore transforms that are not finite or have no rotation."""
        for stamped in message.transforms:
            parent, child = frame_of(stamped), stamped.child_frame_id.lstrip("/")
            numbers = _numbers(stamped.transform)
            if parent == child or not math.isfinite(sum(numbers)) or not any(numbers[3:]):
                continue
            if static:
                self._edges[child] = numbers
            else:
                series = self._edges.get(child)
                if not isinstance(series, Series) or self.parents[child] != parent:
                    series = self._edges[child] = Series()
                series.add(to_seconds(stamped.header.stamp), numbers)
            self.parents[child] = parent

    def frames(self) -> set[str]:
        return {*self.parents, *self.parents.values()}

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        chain = [frame]
        while (parent := self.parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def lookup(self, target: str, source: str, stamp: float, slack_sec: float = 0.005) -> Pose:
        """target_from_source at a time, which may lie up to `slack_sec` outside what is known."""
        up, down = self.ancestry(source), self.ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise SagaError(self._unconnected(up, down), Code.NO_TRANSFORM)
        pose = self._chain(up[: up.index(common)], stamp, slack_sec)
        if common != target:
            pose = poses.invert(self._chain(down[: down.index(common)], stamp, slack_sec)) @ pose
        return pose

    def _chain(self, children: list[str], stamp: float, slack_sec: float) -> Pose:
        pose: Pose = np.eye(4)
        for child in children:
            edge = self._edges[child]
            if not isinstance(edge, Series):
                pose = _matrix(edge) @ pose
            elif around := edge.around(stamp, slack_sec):
                pose = _between(*around) @ pose
            else:
                message = f"the transform from {self.parents[child]} to {child} {edge.lack(stamp)}"
                raise SagaError(f"{message}; check /tf and the clocks", Code.NO_TRANSFORM)
        return pose

    def _unconnected(self, up: list[str], down: list[str]) -> str:
        problem, known = f"no transform from {down[0]} to {up[0]}", self.frames()
        if not known:
            return f"{problem}: nothing has come on /tf or /tf_static"
        if unknown := [chain[0] for chain in (down, up) if chain[0] not in known]:
            return f"{problem}: {unknown[-1]} is in neither /tf nor /tf_static"
        return f"{problem}: nothing in /tf or /tf_static joins {up[-1]} to the tree of {down[-1]}"


def _parts(message: Any) -> tuple[Any, Any]:
    if hasattr(message, "translation"):
        return message.translation, message.rotation
    return message.position, message.orientation


def _numbers(message: Any) -> _Numbers:
    p, q = _parts(message)
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


@lru_cache(maxsize=128)
def _matrix(numbers: _Numbers) -> Pose:
    return poses.from_xyzw(numbers[:3], numbers[3:])


@lru_cache(maxsize=32)
def _between(a: _Numbers, b: _Numbers, fraction: float) -> Pose:
    if a == b or fraction == 1:
        return _matrix(b)
    return poses.interpolate(_matrix(a), _matrix(b), fraction)
