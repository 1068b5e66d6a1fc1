"""Frame trees shaped like the real robot's: `body` is the root, and each edge is parent_from_child."""

from collections.abc import Mapping

import numpy as np

from saga_core import poses
from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_sim.server.depth_sensors import DEPTH_SENSORS
from saga_sim.server.faults import Faults
from saga_spot import geometry, kinematics
from saga_spot.cameras import Kind, Source
from saga_spot.geometry import BODY, GROUND, HAND, ODOM, VISION, WRIST_NAMES, Message

Edges = Mapping[str, tuple[str, Pose]]

ODOM_FROM_VISION = poses.from_euler((0.4, -0.3, 0.05), yaw=0.2)
"""The two world frames differ on a real robot, so a client that mixes them up must fail here too."""
_HAND_FROM_WRIST = poses.invert(kinematics.WRIST_FROM_HAND)


def sensor_name(source: Source) -> str:
    if source.kind is Kind.NATIVE_DEPTH:
        return DEPTH_SENSORS[source.camera].frame
    return "hand_color_image_sensor" if source.camera == "hand" else f"{source.camera}_fisheye"


def fixed_from_mount(camera: str, state: RobotState) -> Pose:
    return state.fixed_from_hand @ _HAND_FROM_WRIST if camera == "hand" else state.fixed_from_body


def command_frames(fixed_from_body: Pose) -> dict[str, Pose]:
    """fixed_from_frame for each frame that a command may name."""
    flat = geometry.footprint(fixed_from_body, fixed_from_body[2, 3])
    return {ODOM: np.eye(4), VISION: ODOM_FROM_VISION, BODY: fixed_from_body, "flat_body": flat}


def state_edges(state: RobotState, floor_z: float, faults: Faults) -> Edges:
    body_from_fixed = poses.invert(state.fixed_from_body)
    ground = geometry.footprint(state.fixed_from_body, floor_z)
    edges = {
        **_world_edges(body_from_fixed),
        "flat_body": (BODY, body_from_fixed @ command_frames(state.fixed_from_body)["flat_body"]),
        "feet_center": (BODY, body_from_fixed @ ground),
        GROUND: (ODOM, ground),
    }
    if not faults.armless:
        edges[HAND] = BODY, body_from_fixed @ state.fixed_from_hand
        for name in WRIST_NAMES[faults.old_firmware :]:
            edges[name] = BODY, edges[HAND][1] @ _HAND_FROM_WRIST
    return edges


def image_edges(source: Source, state: RobotState, faults: Faults) -> Edges:
    """An image's tree holds only the chain to its own sensor."""
    body_from_fixed, camera = poses.invert(state.fixed_from_body), source.camera
    depth, mount_from_color = DEPTH_SENSORS[camera], kinematics.CAMERAS[camera].parent_from_camera
    mount = WRIST_NAMES[faults.old_firmware] if camera == "hand" else "head"
    edges = {**_world_edges(body_from_fixed), mount: (BODY, body_from_fixed @ fixed_from_mount(camera, state))}
    if camera != "hand" or source.kind is Kind.NATIVE_DEPTH:
        edges[depth.frame] = mount, depth.mount_from_sensor
    if source.kind is not Kind.NATIVE_DEPTH:
        through_depth = depth.frame, poses.invert(depth.mount_from_sensor) @ mount_from_color
        edges[sensor_name(source)] = (mount, mount_from_color) if camera == "hand" else through_depth
    return edges


def fill(tree: Message, edges: Edges) -> None:
    tree.child_to_parent_edge_map[BODY].parent_tform_child.rotation.w = 1
    for child, (parent, pose) in edges.items():
        edge = tree.child_to_parent_edge_map[child]
        edge.parent_frame_name = parent
        edge.parent_tform_child.CopyFrom(geometry.to_proto(pose))


def _world_edges(body_from_fixed: Pose) -> Edges:
    return {ODOM: (BODY, body_from_fixed), VISION: (BODY, body_from_fixed @ ODOM_FROM_VISION)}
