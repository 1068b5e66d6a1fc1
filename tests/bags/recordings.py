"""Bags for tests and benchmarks: a real RGB-D frame of a tote (from imgviz), seen by a robot whose hand moves."""

import dataclasses
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import imgviz
import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_ros import images, transforms
from saga_ros.topics import CameraTopics, sensor_frame

EPOCH = 1_700_000_000.0
COLOR, DEPTH = "/camera/hand/image", "/depth_registered/hand/image"
COLOR_INFO, DEPTH_INFO = "/camera/hand/camera_info", "/depth_registered/hand/camera_info"
SENSOR = sensor_frame("hand")
ODOM_FROM_BODY = poses.from_euler((3, 1, 0.5), yaw=-0.4)
WRIST_FROM_CAMERA = poses.from_euler((0.14, 0.02, 0.02), roll=-np.pi / 2, yaw=-np.pi / 2)
SPEED = 0.05
"""Metres a second at which the hand moves to the body's left, before it swings back."""
ROS2 = get_typestore(Stores.ROS2_JAZZY)


@dataclass(frozen=True)
class Sent:
    """A message, and the seconds after `EPOCH` at which it was recorded."""

    topic: str
    at: float
    message: object


@cache
def tote(shrink=1):
    data = imgviz.data.arc2017()
    fx, _, cx, _, fy, cy, *_ = data["camera_info"]["K"]
    every = np.s_[::shrink, ::shrink]
    names = (data["class_names"][label].replace("_", " ") for label in data["labels"])
    return SimpleNamespace(
        rgb=data["rgb"][every].copy(),
        depth_mm=np.rint(np.nan_to_num(data["depth"][every]) * 1000).astype(np.uint16),
        intrinsics=Intrinsics(fx / shrink, fy / shrink, cx / shrink, cy / shrink),
        masks={name: mask[every] == 1 for name, mask in zip(names, data["masks"], strict=True)},
    )


def body_from_wrist(at):
    return poses.from_euler((0.6, SPEED * (4 - abs((at + 2) % 8 - 4) - 2), 0.5), pitch=1.3)


def odom_from_camera(at):
    return ODOM_FROM_BODY @ body_from_wrist(at) @ WRIST_FROM_CAMERA


def new(kind, store=ROS2, **values):
    """A message with these fields, and zero in the others."""

    def zero(node, detail):
        if node == Nodetype.NAME:
            return new(detail, store)
        if node == Nodetype.BASE:
            return "" if detail[0] == "string" else 0
        return np.zeros(detail[1] if node == Nodetype.ARRAY else 0)

    kind = kind if "/msg/" in kind else kind.replace("/", "/msg/")
    return store.types[kind](**{name: zero(*about) for name, about in store.fielddefs[kind][1]} | values)


def stamped(kind, at, frame="", **values):
    message = new(kind, **values)
    transforms.set_stamp(message.header.stamp, EPOCH + at)
    message.header.frame_id = frame
    return message


def image(at, frame, pixels, encoding):
    shape = {"height": pixels.shape[0], "width": pixels.shape[1], "step": pixels[0].nbytes}
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    return stamped("sensor_msgs/Image", at, frame, encoding=encoding, data=data, **shape)


def camera_info(at, frame, intrinsics, shape, distortion=(0.0,) * 5):
    message = images.set_camera_info(stamped("sensor_msgs/CameraInfo", at, frame), intrinsics, shape[1], shape[0])
    return replace(message, d=np.array(distortion))


def tf(at, *edges):
    made = [transforms.set_transform(new("geometry_msgs/TransformStamped"), EPOCH + at, *edge) for edge in edges]
    return new("tf2_msgs/TFMessage", transforms=made)


def joints(at, name="arm_f1x", position=-1.5708):
    return stamped("sensor_msgs/JointState", at, name=["arm_sh0", name], position=np.array([0.0, position]))


def marker(at, text):
    return Sent("/saga/episode", at, new("std_msgs/String", data=text))


def spot(frames=6, hz=5, shrink=8, name="", cameras=("hand",)):
    """As spot_ros2 publishes: state at 50 Hz from 0 s on, and images from 0.11 s on that are recorded 30 ms later."""
    scene, prefix, namespace = tote(shrink), f"{name}/" * bool(name), f"/{name}" * bool(name)
    odom, body, wrist, hand = (prefix + frame for frame in ("odom", "body", "arm_link_wr1", "hand"))
    mounts = [(wrist, sensor_frame(camera, prefix), WRIST_FROM_CAMERA) for camera in cameras]
    sent = [Sent("/tf_static", 0, tf(0, *mounts))]
    for at in np.arange(0, frames / hz + 0.1, 0.02).tolist():
        arm = body_from_wrist(at)
        edges = (odom, body, ODOM_FROM_BODY), (body, wrist, arm), (body, hand, arm @ poses.from_parts((0.2, 0, 0)))
        sent += [Sent("/tf", at, tf(at, *edges)), Sent(f"{namespace}/joint_states", at, joints(at, prefix + "arm_f1x"))]
    for at in (0.11 + np.arange(frames) / hz).tolist():
        for camera in cameras:
            topics, frame = CameraTopics.spot(camera), sensor_frame(camera, prefix)
            info = camera_info(at, frame, scene.intrinsics, scene.rgb.shape)
            messages = {
                topics.color: image(at, frame, scene.rgb, "rgb8"),
                topics.color_info: info,
                topics.depth: image(at, frame, scene.depth_mm, "16UC1"),
                topics.depth_info: info,
            }
            sent += [Sent(f"{namespace}/{topic}", at + 0.03, message) for topic, message in messages.items()]
    return in_order(sent)


def in_order(sent):
    return sorted(sent, key=lambda one: one.at)


def without(sent, *topics):
    return [one for one in sent if one.topic not in topics]


def renamed(sent, topics):
    return [replace(one, topic=topics.get(one.topic, one.topic)) for one in sent]


def changed(sent, topic, make):
    """With `make(stamp)` in place of each message of a topic."""
    return [
        replace(one, message=make(transforms.to_seconds(one.message.header.stamp) - EPOCH))
        if one.topic == topic
        else one
        for one in sent
    ]


def nanoseconds(one):
    return int(EPOCH) * 10**9 + round(one.at * 1e9)


def write(path, sent, storage="MCAP", compression=None):
    """A rosbag2 folder, with the messages in the order given."""
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    return _write(writer, path, sent, ROS2, ROS2.serialize_cdr)


def write_ros1(path, sent, compression=None, chunk_bytes=30_000):
    writer, store = rosbag1.Writer(path), _ros1_store()
    writer.chunk_threshold = chunk_bytes
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    return _write(writer, path, sent, store, lambda message, kind: store.serialize_ros1(_as_ros1(message), kind))


def write_mcap(path, sent, **options):
    """A lone file from the format's reference library, with no message definitions, as on Humble."""
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **{"chunk_size": 30_000} | options), {}
        writer.start("ros2")
        for one in sent:
            raw = isinstance(one.message, tuple)
            kind = one.message[0] if raw else one.message.__msgtype__
            if one.topic not in channels:
                channels[one.topic] = writer.register_channel(one.topic, "cdr", writer.register_schema(kind, "", b""))
            data = one.message[1] if raw else bytes(ROS2.serialize_cdr(one.message, kind))
            writer.add_message(channels[one.topic], nanoseconds(one), data, nanoseconds(one))
        writer.finish()
    return path


def _write(writer, path, sent, store, serialize):
    connections = {}
    with writer:
        for one in sent:
            kind = one.message.__msgtype__
            if one.topic not in connections:
                connections[one.topic] = writer.add_connection(one.topic, kind, typestore=store)
            writer.write(connections[one.topic], nanoseconds(one), serialize(one.message, kind))
    return path


@cache
def _ros1_store():
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    return store


def _as_ros1(value):
    """ROS 1 writes CameraInfo's matrices in capitals, and its frames often with a leading slash."""
    if isinstance(value, list):
        return [_as_ros1(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    names = [name for name, _ in _ros1_store().fielddefs[value.__msgtype__][1] if name != "seq"]
    fields = {name: _as_ros1(getattr(value, name.lower())) for name in names}
    slashed = {name: "/" + fields[name] for name in ("frame_id", "child_frame_id") if name in fields}
    return new(value.__msgtype__, _ros1_store(), **fields | slashed)
