"""Plays a bag of any layout as the Spot driver would publish it, on simulated time.

Only /clock and sensor topics are published. Whatever else the bag holds, such as commands, is never read. The process
ends with the bag.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geometry_msgs.msg import TransformStamped
from rosgraph_msgs.msg import Clock
from saga_interfaces.msg import Heartbeat
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_bags import playback
from saga_bags.bag import Bag, Entry
from saga_bags.episodes import find_episodes
from saga_bags.mapping import TopicMapping
from saga_bags.renaming import camera_names, frame_name
from saga_bags.survey import survey
from saga_core.errors import SagaError
from saga_ros import images, names, topics
from saga_ros.assembly import Assembler
from saga_ros.nodes import qos
from saga_ros.nodes.base import OK, WARN, Health, SagaNode, run
from saga_ros.parameters import parameter
from saga_ros.registration import rectify
from saga_ros.transforms import frame_of, set_stamp, to_seconds

TICK_SEC = 0.01
MAX_AGE_SEC = 1.0
"""Where depth is stamped further than this from the recorder's clock, the simulated clock follows the stamps."""


@dataclass(frozen=True)
class Parameters:
    bag: str = parameter("", "A rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file.")
    config: str = parameter("", "A YAML mapping of topics and frames, where they cannot be found by themselves.")
    rate: float = parameter(1.0, "Seconds of the bag per second.", positive=True)
    loop: bool = parameter(False, "Start again at the end; simulated time then jumps back.")
    start_sec: float = parameter(0.0, "Where to start, in seconds from the bag's first message.")
    end_sec: float = parameter(0.0, "Where to end; 0 is the bag's end.")
    follow_task: bool = parameter(False, "Play only while a colour image has a subscriber or a task is acting.")


@dataclass(frozen=True)
class _Stream:
    is_color: bool
    info_topic: str
    image: Any
    info: Any


class Player(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("player", Parameters(), **options)
        self.finished = False

    def configure(self) -> None:
        if not self.params.bag:
            raise SagaError("name the bag to play with bag:=PATH")
        mapping = TopicMapping.load(Path(self.params.config).expanduser()) if self.params.config else None
        self._bag = Bag(Path(self.params.bag).expanduser())
        self._span = self.params.start_sec, self.params.end_sec or math.inf
        try:
            self._survey = survey(self._bag, mapping)
            find_episodes(self._bag, None, *self._span)
            assembler = Assembler(self._survey.layout, color=True)
            if next(playback.snapshots(self._bag, assembler, *self._span), None) is None:
                raise assembler.waiting_for()
        except SagaError:
            self._bag.close()
            raise
        for warning in (*self._bag.damage, *self._survey.notes):
            self.get_logger().warning(warning)
        self._advertise()
        self._infos: dict[str, Any] = {}
        self._statics: dict[str, Any] = {}
        self._undecodable: Counter[str] = Counter()
        self._rewind()

    def activate(self) -> None:
        self._ticked: float | None = None
        self._acting = False
        self.create_subscription(Heartbeat, names.HEARTBEAT, self._on_heartbeat, qos.NEWEST)
        self.every(TICK_SEC, self._tick)

    def cleanup(self) -> None:
        self._bag.close()

    def health(self) -> Health:
        unreadable = self._unreadable()
        state = "playing" if self._ticked else "waiting for a task"
        return WARN if unreadable else OK, state, {"position_sec": round(self._position, 1), "unreadable": unreadable}

    def _unreadable(self) -> int:
        return (self._bag.unreadable() + self._undecodable).total()

    def _advertise(self) -> None:
        self._clock_out = self.create_publisher(Clock, topics.CLOCK, 1)
        self._tf = self.create_publisher(TFMessage, topics.TF, 100)
        self._tf_static = self.create_publisher(TFMessage, topics.TF_STATIC, qos.LATCHED)
        self._joints = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._streams: dict[str, _Stream] = {}
        cameras = self._survey.layout.cameras
        for camera, name in zip(cameras, camera_names([camera.name for camera in cameras]), strict=True):
            self.get_logger().info(f"playing {camera.color} and {camera.depth} as camera {name}")
            out = topics.CameraTopics.spot(name)
            for is_color, topic, info_topic, image, info in (
                (True, camera.color, camera.color_info, out.color, out.color_info),
                (False, camera.depth, camera.depth_info, out.depth, out.depth_info),
            ):
                publishers = self.create_publisher(Image, image, 5), self.create_publisher(CameraInfo, info, 5)
                self._streams[topic] = _Stream(is_color, info_topic, *publishers)

    def _rewind(self) -> None:
        bag, layout, (start, end) = self._bag, self._survey.layout, self._span
        for entry in playback.latched(bag, layout, start):
            self._play(entry)
        self._entries: Iterator[Entry] = playback.messages(bag, layout, start, end)
        self._next, self._position = next(self._entries, None), start
        depth = next(bag.read(bag.find([camera.depth for camera in layout.cameras], start, end)))
        self._offset = depth.time - depth.elapsed
        self._follow(depth)

    def _tick(self) -> None:
        now = time.monotonic()
        if self.finished or not self._wanted():
            self._ticked = None
            self._publish_clock(self._position)
            return
        # On a machine that cannot keep up, the bag slows down and nothing is dropped.
        self._position += min(now - (self._ticked or now), 5 * TICK_SEC) * self.params.rate
        self._ticked = now
        while (entry := self._next) and min(entry.elapsed, self._span[1]) <= self._position:
            if entry.topic in self._streams and not self._streams[entry.topic].is_color:
                self._follow(entry)
                self._publish_clock(entry.elapsed)
            self._play(entry)
            self._next = next(self._entries, None)
            if self._next and time.monotonic() - now > 5 * TICK_SEC:
                self._position = min(self._position, max(self._next.elapsed, self._span[0]))
                break
        self._publish_clock(self._position)
        if self._next is None and self.params.loop:
            self._rewind()
        elif self._next is None:
            self.finished = True
            self.get_logger().info(f"finished; {self._unreadable()} messages could not be read")
            self.fail(SystemExit(0))

    def _wanted(self) -> bool:
        """Grounding subscribes to colour only until it has a snapshot, so the bag stands still while it works."""
        watched = (stream.image.get_subscription_count() for stream in self._streams.values() if stream.is_color)
        return not self.params.follow_task or self._acting or any(watched)

    def _on_heartbeat(self, message: Any) -> None:
        self._acting = bool(message.goal_id)

    def _follow(self, depth: Entry) -> None:
        offset = to_seconds(depth.message.header.stamp) - depth.elapsed
        if abs(offset - self._offset) > MAX_AGE_SEC:
            self._offset = offset

    def _publish_clock(self, elapsed: float) -> None:
        message = Clock()
        set_stamp(message.clock, max(0.0, elapsed + self._offset))
        self._clock_out.publish(message)

    def _play(self, entry: Entry) -> None:
        layout, message = self._survey.layout, entry.message
        if entry.topic == layout.tf:
            self._tf.publish(TFMessage(transforms=[self._transform(stamped) for stamped in message.transforms]))
        elif entry.topic == layout.tf_static:
            # Only the last message is latched, so it has to hold them all.
            self._statics |= {out.child_frame_id: out for out in map(self._transform, message.transforms)}
            self._tf_static.publish(TFMessage(transforms=list(self._statics.values())))
        elif entry.topic == layout.joint_states:
            self._joints.publish(self._joint_state(message))
        elif entry.topic in self._streams:
            self._play_image(entry.topic, message)
        else:
            self._infos[entry.topic] = message

    def _play_image(self, topic: str, message: Any) -> None:
        stream = self._streams[topic]
        if (info := self._infos.get(stream.info_topic)) is None:
            return
        try:
            pixels = images.to_rgb(message) if stream.is_color else images.to_depth_mm(message)
            pixels, intrinsics = rectify(pixels, info, topics.is_rectified(topic))
        except SagaError as error:
            self._undecodable[topic] += 1
            self.get_logger().warning(f"{topic}: {error}", throttle_duration_sec=5.0)
            return
        frame, (height, width) = frame_of(message) or frame_of(info), pixels.shape[:2]
        stream.info.publish(
            images.set_camera_info(self._headed(CameraInfo(), message, frame), intrinsics, width, height)
        )
        stream.image.publish(images.set_image(self._headed(Image(), message, frame), pixels))

    def _transform(self, stamped: Any) -> Any:
        out = self._headed(TransformStamped(), stamped, frame_of(stamped))
        out.child_frame_id = frame_name(self._survey, stamped.child_frame_id.lstrip("/"))
        p, q = stamped.transform.translation, stamped.transform.rotation
        position, rotation = out.transform.translation, out.transform.rotation
        position.x, position.y, position.z = p.x, p.y, p.z
        rotation.x, rotation.y, rotation.z, rotation.w = q.x, q.y, q.z, q.w
        return out

    def _joint_state(self, message: Any) -> Any:
        theirs, spots, out = self._survey.layout.gripper, topics.Gripper(), self._headed(JointState(), message, "")
        for name, position in zip(message.name, message.position.tolist(), strict=False):
            if theirs != spots and name.endswith(theirs.joint):
                name, position = spots.joint, theirs.opening(position) * spots.open
            out.name.append(name.removeprefix(self._survey.frame_prefix))
            out.position.append(position)
        return out

    def _headed(self, out: Any, message: Any, frame: str) -> Any:
        out.header.stamp.sec, out.header.stamp.nanosec = message.header.stamp.sec, message.header.stamp.nanosec
        out.header.frame_id = frame_name(self._survey, frame)
        return out


def main() -> None:
    run(Player)


if __name__ == "__main__":
    main()
