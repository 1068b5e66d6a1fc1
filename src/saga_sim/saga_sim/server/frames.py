"""Frame trees shaped like the real robot's: `body` is the root, and each edge is parent_from_child."""

from collections.abc import Mapping

import numpy as np

from saga_core import poses
from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_sim.server.faults import Faults
from saga_spot import geometry, kinematics
from saga_spot.geometry import BODY, GROUND, HAND, ODOM, VISION, WRIST_NAMES, Message

Edges = Mapping[str, tuple[str, Pose]]

ODOM_FROM_VISION = poses.from_euler((0.4, -0.3, 0.05), yaw=0.2)
"""The two world frames differ on a real robot, so a client that mixes them up must fail here too."""
_HAND_FROM_WRIST = poses.invert(kinematics.WRIST_FROM_HAND)


def sensor_name(camera: str) -> str:
    return "hand_color_image_sensor" if camera == "hand" else f"{camera}_fisheye"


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


def image_edges(camera: str, fixed_from_camera: Pose, state: RobotState, faults: Faults) -> Edges:
    """An image's tree holds only the chain to its own sensor."""
    body_from_fixed = poses.invert(state.fixed_from_body)
    if camera == "hand":
        mount, fixed_from_mount = WRIST_NAMES[faults.old_firmware], state.fixed_from_hand @ _HAND_FROM_WRIST
        chain = {mount: (BODY, body_from_fixed @ fixed_from_mount)}
    else:
        mount, fixed_from_mount = camera, fixed_from_camera @ poses.from_parts((-0.077, 0, 0))
        chain = {"head": (BODY, np.eye(4)), mount: ("head", body_from_fixed @ fixed_from_mount)}
    sensor = {sensor_name(camera): (mount, poses.invert(fixed_from_mount) @ fixed_from_camera)}
    return {**_world_edges(body_from_fixed), **chain, **sensor}


def fill(tree: Message, edges: Edges) -> None:
    tree.child_to_parent_edge_map[BODY].parent_tform_child.rotation.w = 1
    for child, (parent, pose) in edges.items():
        edge = tree.child_to_parent_edge_map[child]
        edge.parent_frame_name = parent
        edge.parent_tform_child.CopyFrom(geometry.to_proto(pose))


def _world_edges(body_from_fixed: Pose) -> Edges:
    return {ODOM: (BODY, body_from_fixed), VISION: (BODY, body_from_fixed @ ODOM_FROM_VISION)}
