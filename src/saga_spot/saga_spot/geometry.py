"""Poses and frame trees, to and from the SDK's messages."""

from typing import Any

import numpy as np
from bosdyn.api import geometry_pb2

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose

Message = Any
"""A protobuf message of the SDK, which has no types."""

ODOM, VISION, BODY, HAND, GROUND = "odom", "vision", "body", "hand", "gpe"
WRIST_NAMES = ("arm0.link_wr1", "link_wr1")
"""The wrist's frame on current firmware, and on older firmware."""


def from_proto(pose: Message) -> Pose:
    p, q = pose.position, pose.rotation
    return poses.from_wxyz((p.x, p.y, p.z), (q.w, q.x, q.y, q.z))


def to_proto(pose: Pose) -> Message:
    position = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
    return geometry_pb2.SE3Pose(
        position=position, rotation=dict(zip("wxyz", poses.to_wxyz(pose).tolist(), strict=True))
    )


def footprint(fixed_from_body: Pose, z: float) -> Pose:
    """The level frame with the body's place and heading, at height z."""
    return poses.from_euler((*fixed_from_body[:2, 3], z), yaw=poses.heading(fixed_from_body))


def lookup(tree: Message, a: str, b: str) -> Pose:
    """a_from_b in a `FrameTreeSnapshot`."""
    return poses.invert(_root_from(tree, a)) @ _root_from(tree, b)


def wrist_name(tree: Message) -> str | None:
    return next((name for name in WRIST_NAMES if name in tree.child_to_parent_edge_map), None)


def _root_from(tree: Message, frame: str) -> Pose:
    edges, pose = tree.child_to_parent_edge_map, np.eye(4)
    for _ in edges:
        if frame not in edges:
            break
        edge = edges[frame]
        if not edge.parent_frame_name:
            return pose
        pose, frame = from_proto(edge.parent_tform_child) @ pose, edge.parent_frame_name
    raise SagaError(f"the robot sent no transform for its frame {frame!r}", Code.NO_TRANSFORM)
