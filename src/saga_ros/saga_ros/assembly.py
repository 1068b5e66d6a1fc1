"""Sensor messages in, snapshots out: the one path for live topics and bags.

Only the stamps in the messages tell the time here, so a bag gives the same snapshots at any speed. Images are decoded
when a snapshot takes them. Call everything from one thread.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from saga_core import poses
from saga_core.cameras import Frame
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_core.robot import RobotState, Snapshot
from saga_ros import images
from saga_ros.registration import rectify, register
from saga_ros.topics import CameraTopics, Layout, is_rectified
from saga_ros.transforms import Series, TransformHistory, frame_of, to_seconds

PAIR_SEC = 0.17
"""Colour and depth further apart are no pair: half a period at 3 Hz, the slowest that Spot's users report."""
TOGETHER_SEC = 0.1
"""Frames of different cameras this close count as simultaneous."""
JUMP_SEC = 0.5
"""An image this much older than the one before means that time has jumped back; a lesser one is just out of order."""
GRIPPER_SLACK_SEC = 0.5
QUEUE = 30


@dataclass(frozen=True, eq=False)
class _Shot:
    """An image that is not decoded yet, with all that places it."""

    topic: str
    image: Any
    info: Any
    fixed_from_camera: Pose


@dataclass(frozen=True, eq=False)
class _View:
    stamp: float
    depth: _Shot
    color: _Shot | None
    state: RobotState | None


class _Stream:
    """The latest images of one topic, as (stamp, message), oldest first."""

    def __init__(self) -> None:
        self.queue: deque[tuple[float, Any]] = deque(maxlen=QUEUE)
        self.newest = -math.inf
        self.period = math.inf


class _Camera:
    def __init__(self, topics: CameraTopics) -> None:
        self.topics = topics
        self.depth, self.color = _Stream(), _Stream()
        self.views: deque[_View] = deque(maxlen=QUEUE)
        self.taken = -math.inf
        self.changed = False
        self.problem: SagaError | None = None


class Assembler:
    """Feed it every message of `layout.topics(color)` with `add`, and call `take` whenever a snapshot is wanted.

    A camera that is missing, or more than `patience_sec` behind the others, is left out until it catches up.

    Attributes:
        color: Whether frames have colour. Call `clear` after switching it on.
        skipped: How many snapshots were passed over, undecoded, for coming within `period_sec` of the one before.
        jumps: How often a snapshot was older than the one before. What came from earlier ones is then out of date.
        unreadable: By topic, how many images could not be decoded.
    """

    def __init__(self, layout: Layout, color: bool, patience_sec: float = 0.5, period_sec: float = 0.0) -> None:
        self.layout, self.color, self.patience_sec, self.period_sec = layout, color, patience_sec, period_sec
        self.transforms = TransformHistory()
        self.jumps = self.skipped = 0
        self.unreadable: Counter[str] = Counter()
        self._infos: dict[str, Any] = {}
        self._gripper: Series[float] = Series()
        self._previous = -math.inf
        self._handlers: dict[str, Callable[[Any], None]] = {
            layout.tf: self.transforms.add,
            layout.tf_static: partial(self.transforms.add, static=True),
        }
        if layout.joint_states:
            self._handlers[layout.joint_states] = self._add_joints
        for index, camera in enumerate(layout.cameras):
            for topic in (camera.depth_info, camera.color_info):
                self._handlers[topic] = partial(self._infos.__setitem__, topic)
            self._handlers[camera.depth] = partial(self._add_image, index, False)
            self._handlers[camera.color] = partial(self._add_image, index, True)
        self.clear()

    def clear(self) -> None:
        """Forget the images, and wait for every camera anew. Calibration and transforms stay."""
        self._cameras = [_Camera(topics) for topics in self.layout.cameras]
        self._first = math.inf
        self._latest = -math.inf

    def add(self, topic: str, message: Any) -> None:
        """`topic` is spelled as in the layout."""
        self._handlers[topic](message)

    def take(self, final: bool = False) -> Snapshot | None:
        """The newest snapshot, once; None until there is another. With `final`, nothing more is waited for."""
        for camera in self._cameras:
            self._resolve(camera, final, oldest=False)
        return self._snapshot(final)

    def drain(self, final: bool = False) -> Iterator[Snapshot]:
        """Like `take`, for recordings: when several snapshots become complete at once, all of them, oldest first."""
        while True:
            for camera in self._cameras:
                self._resolve(camera, final, oldest=True)
            more = any(camera.changed and camera.depth.queue for camera in self._cameras)
            if snapshot := self._snapshot(final and not more):
                yield snapshot
            if not more:
                return

    def problems(self) -> dict[str, SagaError]:
        """By camera, why it has no frame to give that is newer than the last it gave."""
        return {
            camera.topics.name: camera.problem or _missing(f"no {'new ' * bool(camera.views)}depth on {topics.depth}")
            for camera, topics in zip(self._cameras, self.layout.cameras, strict=True)
            if not camera.views or camera.views[-1].stamp <= camera.taken
        }

    def waiting_for(self) -> SagaError:
        """In one line, why `take` gave nothing."""
        problems = self.problems()
        causes = [camera.problem for camera in self._cameras if camera.problem and camera.topics.name in problems]
        return next(iter([*causes, *problems.values()]), _missing("no new depth image"))

    def state_at(self, stamp: float, slack_sec: float = 0.005) -> RobotState:
        """The robot's state at any recent time."""
        names, topic, joint = self.layout.frames, self.layout.joint_states, self.layout.gripper.joint
        body, hand = (self.transforms.lookup(names.fixed, name, stamp, slack_sec) for name in (names.body, names.hand))
        if not self._gripper.stamps:
            raise _missing(f"no position of the gripper joint {joint} on {topic}")
        if not (around := self._gripper.around(stamp, GRIPPER_SLACK_SEC)):
            raise _missing(f"the gripper joint {joint} on {topic} {self._gripper.lack(stamp)}")
        before, after, fraction = around
        return RobotState(stamp, body, hand, before + fraction * (after - before))

    def _add_joints(self, message: Any) -> None:
        gripper = self.layout.gripper
        for name, position in zip(message.name, message.position, strict=False):
            if name.endswith(gripper.joint) and math.isfinite(position):
                self._gripper.add(to_seconds(message.header.stamp), gripper.opening(float(position)))

    def _add_image(self, index: int, is_color: bool, message: Any) -> None:
        stamp, camera = to_seconds(message.header.stamp), self._cameras[index]
        stream = camera.color if is_color else camera.depth
        if stamp < stream.newest - JUMP_SEC:
            self.clear()
            self._add_image(index, is_color, message)
        elif stamp > stream.newest:
            stream.period, stream.newest = min(stream.period, stamp - stream.newest), stamp
            stream.queue.append((stamp, message))
            camera.changed = True

    def _resolve(self, camera: _Camera, final: bool, oldest: bool) -> None:
        """Turn the newest or oldest depth image that has all it needs into a view, and drop those before it."""
        queue = camera.depth.queue
        order = range(len(queue)) if oldest else range(len(queue) - 1, -1, -1)
        if not (final or camera.changed):
            # Between images only the ends are tried, so that what is missing for good costs little.
            order = order[:1] if oldest else order[:: max(1, len(queue) - 1)]
        camera.changed = False
        for index in order:
            stamp, image = queue[index]
            try:
                view = self._view(camera, stamp, image, final)
            except SagaError as error:
                if index == len(queue) - 1:
                    camera.problem = error
                continue
            camera.views.append(view)
            camera.problem, camera.changed, self._first = None, True, min(self._first, stamp)
            for _ in range(index + 1):
                queue.popleft()
            return

    def _view(self, camera: _Camera, stamp: float, image: Any, final: bool) -> _View:
        topics, slack_sec = camera.topics, 0.05 if final else 0.005
        color = None
        if self.color:
            color = self._shot(topics.color, topics.color_info, *self._partner(camera, stamp, final), slack_sec)
        depth = self._shot(topics.depth, topics.depth_info, stamp, image, slack_sec)
        return _View(stamp, depth, color, self.state_at(stamp, slack_sec) if self.layout.joint_states else None)

    def _partner(self, camera: _Camera, stamp: float, final: bool) -> tuple[float, Any]:
        """The colour image nearest in time, once no nearer one can come."""
        stream, topics = camera.color, camera.topics
        if not stream.queue:
            raise _missing(f"no colour on {topics.color}")
        nearest = min(stream.queue, key=lambda entry: abs(entry[0] - stamp))
        lead = stamp - stream.newest
        settled = final or lead <= (stream.period / 2 if math.isfinite(stream.period) else 0.01)
        if not settled or abs(nearest[0] - stamp) > PAIR_SEC:
            apart = f"the nearest is {abs(nearest[0] - stamp):.2f} s away"
            raise _missing(f"no colour on {topics.color} at the time of the depth on {topics.depth}; {apart}")
        return nearest

    def _shot(self, topic: str, info_topic: str, stamp: float, image: Any, slack_sec: float) -> _Shot:
        if (info := self._infos.get(info_topic)) is None:
            raise _missing(f"no calibration on {info_topic}")
        frame = frame_of(image) or frame_of(info)
        return _Shot(topic, image, info, self.transforms.lookup(self.layout.frames.fixed, frame, stamp, slack_sec))

    def _choose(self, final: bool) -> list[tuple[_Camera, _View]]:
        """The slowest camera sets the pace, and the others give their frames of that time."""
        ready = [camera for camera in self._cameras if camera.views]
        if not ready:
            return []
        lead = max(camera.views[-1].stamp for camera in ready)
        untried = any(not camera.views and camera.taken == -math.inf for camera in self._cameras)
        if untried and not final and lead - self._first <= self.patience_sec:
            return []
        ready = [camera for camera in ready if lead - camera.views[-1].stamp <= self.patience_sec]
        slowest = min(ready, key=lambda camera: camera.views[-1].stamp)
        until = lead if final else slowest.views[-1].stamp + TOGETHER_SEC
        if not final and slowest.views[-1].stamp <= slowest.taken:
            return []
        chosen = [(c, next((v for v in reversed(c.views) if v.stamp <= until), c.views[0])) for c in ready]
        return chosen if any(view.stamp > camera.taken for camera, view in chosen) else []

    def _snapshot(self, final: bool) -> Snapshot | None:
        chosen = self._choose(final)
        for camera, view in chosen:
            camera.taken = view.stamp
            while camera.views[0] is not view:
                camera.views.popleft()
        if chosen and not self.color and 0 < max(view.stamp for _, view in chosen) - self._latest < self.period_sec:
            self.skipped += 1
            return None
        decoded = []
        for camera, view in chosen:
            try:
                decoded.append((view, self._decode(camera.topics.name, view)))
            except SagaError as error:
                camera.problem = error
                camera.views.popleft()
        newest = max((view for view, _ in decoded), key=lambda view: view.stamp, default=None)
        if newest is None or newest.stamp <= self._latest:
            return None
        self.jumps += newest.stamp < self._previous
        self._previous = self._latest = newest.stamp
        return Snapshot(tuple(frame for _, frame in decoded), newest.state)

    def _decode(self, name: str, view: _View) -> Frame:
        depth, color = view.depth, view.color
        with self._reading(depth.topic):
            depth_mm, intrinsics = rectify(images.to_depth_mm(depth.image), depth.info, is_rectified(depth.topic))
        if color is None:
            return Frame(name, view.stamp, intrinsics, depth.fixed_from_camera, depth_mm)
        with self._reading(color.topic):
            rgb, target = rectify(images.to_rgb(color.image), color.info, is_rectified(color.topic))
        # Going through the fixed frame also undoes the camera's motion between the two images.
        color_from_depth = poses.invert(color.fixed_from_camera) @ depth.fixed_from_camera
        depth_mm = register(depth_mm, intrinsics, color_from_depth, target, (rgb.shape[1], rgb.shape[0]))
        return Frame(name, view.stamp, target, color.fixed_from_camera, depth_mm, rgb)

    @contextmanager
    def _reading(self, topic: str) -> Iterator[None]:
        try:
            yield
        except SagaError as error:
            self.unreadable[topic] += 1
            raise SagaError(f"{topic}: {error}", error.code) from error


def _missing(problem: str) -> SagaError:
    return SagaError(problem, Code.NO_SENSOR_DATA)
