"""What a bag holds for us, and where: cameras, transforms, robot state and markers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from saga_bags.bag import Bag
from saga_bags.cameras import find_cameras, require_topic, topics_above
from saga_bags.episodes import MARKER_TOPIC, MARKER_TYPE
from saga_bags.mapping import TopicMapping
from saga_core.errors import Code, SagaError
from saga_ros.topics import JOINT_STATE, JOINT_STATES, TF, TF_MESSAGE, TF_STATIC, FrameNames, Gripper, Layout
from saga_ros.transforms import TransformHistory, frame_of

SAMPLES = 200


@dataclass(frozen=True)
class Survey:
    """`frame_prefix` is the robot's name in its frames, such as "spot/". `notes` tell what is left out, and why."""

    layout: Layout
    frame_prefix: str
    markers: str | None
    notes: tuple[str, ...]


def survey(bag: Bag, mapping: TopicMapping | None = None) -> Survey:
    mapping = mapping or TopicMapping()
    cameras = find_cameras(bag.types, mapping)

    def find(key: str, ending: str, kind: str, candidates: list[str] | None = None) -> str | None:
        if key in mapping.topics:
            return require_topic(bag.types, mapping.topics[key], key, kind)
        if candidates is None:
            candidates = [topic for topic in bag.types if bag.types[topic] == kind and topic.endswith(ending)]
        return _nearest(sorted(candidates), cameras.namespace, ending, key)

    tf, tf_static = find("tf", TF, TF_MESSAGE) or TF, find("tf_static", TF_STATIC, TF_MESSAGE) or TF_STATIC
    tree = TransformHistory()
    for message in _sample(bag, tf, TF_MESSAGE):
        tree.add(message)
    for message in _sample(bag, tf_static, TF_MESSAGE):
        tree.add(message, static=True)

    camera = cameras.usable[0]
    sensor = next(
        (frame for t in (camera.color, camera.color_info) if (m := bag.first(t)) and (frame := frame_of(m))), ""
    )
    prefix = "".join(sensor.rpartition("/")[:2])
    frames = _frame_names(tree, sensor, prefix, mapping)

    gripper = mapping.gripper or Gripper()
    holding = [topic for topic in bag.types if _has_joint(bag, topic, gripper.joint)]
    joints = find("joint_states", f"/{JOINT_STATES}", JOINT_STATE, holding)
    lacking = [f"frame {name}" for name in (frames.body, frames.hand) if name not in tree.frames()]
    if joints not in holding:
        lacking.append(f"joint {gripper.joint} on {joints or 'a JointState topic'}")
        if mapping.gripper or joints:
            raise SagaError(f"the bag has no {lacking[-1]}; correct gripper in the topic mapping", Code.NO_SENSOR_DATA)

    notes = list(cameras.left_out)
    if lacking:
        notes.append(f"heatmaps only: the bag has no robot state (no {', no '.join(lacking)})")
    layout = Layout(cameras.usable, frames, None if lacking else joints, gripper, tf, tf_static)
    return Survey(layout, prefix, find("episodes", f"/{MARKER_TOPIC}", MARKER_TYPE), tuple(notes))


def _nearest(candidates: list[str], namespace: str, ending: str, key: str) -> str | None:
    """The one in the cameras' namespace or the nearest above it; else the only one."""
    if above := topics_above(candidates, namespace, ending):
        return max(above, key=len)
    if len(candidates) > 1:
        fix = f"choose in a topic mapping (--config) with `{key}: {candidates[0]}`"
        raise SagaError(f"{key} could be {' or '.join(candidates)}; {fix}")
    return next(iter(candidates), None)


def _frame_names(tree: TransformHistory, sensor: str, prefix: str, mapping: TopicMapping) -> FrameNames:
    known, spot = tree.frames(), FrameNames.spot(prefix)
    for key, name in mapping.frames.items():
        if name not in known and name != sensor:
            raise SagaError(f"the {key} frame {name} is in neither /tf nor /tf_static", Code.NO_TRANSFORM)
    body, hand = mapping.frames.get("body", spot.body), mapping.frames.get("hand", spot.hand)
    root = tree.ancestry(body if body in known else sensor)[-1]
    inertial = (name for name in (spot.fixed, f"{prefix}vision", "odom") if tree.ancestry(name)[-1] == root)
    return FrameNames(mapping.frames.get("fixed") or next(inertial, root), body, hand, spot.wrist)


def _has_joint(bag: Bag, topic: str, joint: str) -> bool:
    return any(name.endswith(joint) for message in _sample(bag, topic, JOINT_STATE) for name in message.name)


def _sample(bag: Bag, topic: str, kind: str) -> Iterator[Any]:
    """A topic's first messages, then some from all over the bag."""
    positions = bag.find([topic] if bag.types.get(topic) == kind else [])
    rest = positions[SAMPLES:]
    for entry in bag.read(np.r_[positions[:SAMPLES], rest[:: len(rest) // 23 + 1]]):
        yield entry.message
