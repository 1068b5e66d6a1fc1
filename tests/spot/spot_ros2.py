"""Stands in for spot_ros2, with depth_registered_mode:=from_spot and at the 3 Hz that its users report.

It has that driver's topics, qualities of service and transform tree, and like it publishes whatever the robot answers,
frozen or not. It reads the robot with the plain SDK.
Arguments: a simulator's run folder, a spot_name or nothing, and cameras_used.
"""

import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import bosdyn.client
import cv2
import numpy as np
from bosdyn.api.image_pb2 import Image as SpotImage
from bosdyn.client.image import build_image_request
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage

from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_ros import images
from saga_ros.clients.session import Session
from saga_ros.nodes import messages
from saga_ros.transforms import set_transform
from saga_spot import geometry, kinematics
from saga_spot.login import Login

SOURCES = {
    "camera/hand": "hand_color_image",
    "depth_registered/hand": "hand_depth_in_hand_color_frame",
    **{f"camera/{side}": f"{side}_fisheye_image" for side in ("frontleft", "frontright")},
    **{f"depth_registered/{side}": f"{side}_depth_in_visual_frame" for side in ("frontleft", "frontright")},
}
WRISTS = ("arm0.link_wr1", "link_wr1")


def latched(depth):
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class StandIn:
    def __init__(self, node, login, prefix, cameras):
        sdk = bosdyn.client.create_standard_sdk("ros_spot")
        sdk.cert = login.certificate.read_bytes()
        self.robot, self.prefix, self.static = sdk.create_robot(login.hostname), prefix, {}
        self.robot.update_secure_channel_port(login.port)
        self.robot.authenticate(login.username, login.password)
        self.skew_sec = self.robot.time_sync.get_robot_clock_skew(60).ToNanoseconds() * 1e-9
        self.states, self.images = (self.robot.ensure_client(service) for service in ("robot-state", "image"))
        self.tf = node.create_publisher(TFMessage, "/tf", 100)
        self.tf_static = node.create_publisher(TFMessage, "/tf_static", latched(1))
        self.joints = node.create_publisher(JointState, "joint_states", latched(1))
        node.create_publisher(Empty, "status/feet", latched(1))
        parts = {"image": Image, "camera_info": CameraInfo}
        self.cameras = {
            base: [node.create_publisher(kind, f"{base}/{part}", latched(10)) for part, kind in parts.items()]
            for base in SOURCES
            if base.partition("/")[2] in cameras
        }

    def edge(self, stamp, parent, child, pose):
        return set_transform(TransformStamped(), stamp, self.prefix + parent, self.prefix + child, pose)

    def publish_state(self):
        state = self.states.get_robot_state().kinematic_state
        stamp, edges = state.acquisition_timestamp.ToNanoseconds() * 1e-9 - self.skew_sec, []
        for child, parent, pose in edges_of(state.transforms_snapshot, WRISTS):
            upright = (child, parent, poses.invert(pose)) if child == "odom" else (parent, child, pose)
            edges.append(self.edge(stamp, *upright))
        self.tf.publish(TFMessage(transforms=edges))

        arm = {j.name.replace("arm0.", "arm_"): j.position.value for j in state.joint_states if "arm0." in j.name}
        names = [self.prefix + name for name in arm]
        self.joints.publish(JointState(header=messages.header(stamp, ""), name=names, position=[*arm.values()]))
        # The wrist comes from robot_state_publisher, link by link.
        links = ["body", *(joint.name.replace("arm_", "arm_link_") for joint in kinematics.ARM)]
        chain = [np.eye(4), *kinematics.link_poses([arm[joint.name] for joint in kinematics.ARM])]
        edges = [self.edge(stamp, *links[i : i + 2], poses.invert(chain[i]) @ chain[i + 1]) for i in range(6)]
        self.tf.publish(TFMessage(transforms=edges))

    def publish_images(self):
        requests = [
            build_image_request(SOURCES[base], 70, SpotImage.FORMAT_JPEG, SpotImage.PIXEL_FORMAT_RGB_U8)
            if base.startswith("camera")
            else build_image_request(SOURCES[base], image_format=SpotImage.FORMAT_RAW)
            for base in self.cameras
        ]
        for (picture, info), response in zip(self.cameras.values(), self.images.get_image(requests), strict=True):
            shot, image, pinhole = response.shot, response.shot.image, response.source.pinhole.intrinsics
            stamp = shot.acquisition_time.ToNanoseconds() * 1e-9 - self.skew_sec
            for child, parent, pose in edges_of(shot.transforms_snapshot, ("odom", "vision", WRISTS[0])):
                if child not in self.static:
                    self.static[child] = self.edge(stamp, parent.replace(WRISTS[0], "arm_link_wr1"), child, pose)
                    self.tf_static.publish(TFMessage(transforms=[*self.static.values()]))
            header = messages.header(stamp, self.prefix + shot.frame_name_image_sensor)
            if image.format == SpotImage.FORMAT_JPEG:
                pixels, encoding = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR), "bgr8"
            else:
                pixels, encoding = np.frombuffer(image.data, "<u2").reshape(image.rows, image.cols), "16UC1"
            picture.publish(images.set_image(Image(header=header), pixels, encoding))
            focal, centre = pinhole.focal_length, pinhole.principal_point
            intrinsics = Intrinsics(focal.x, focal.y, centre.x, centre.y)
            info.publish(images.set_camera_info(CameraInfo(header=header), intrinsics, image.cols, image.rows))


def edges_of(tree, but):
    for child, edge in tree.child_to_parent_edge_map.items():
        if edge.parent_frame_name and child not in but:
            yield child, edge.parent_frame_name, geometry.from_proto(edge.parent_tform_child)


def repeat(step, period_sec, stop):
    due = time.monotonic()
    while not stop.wait(due - time.monotonic()):
        due = time.monotonic() + period_sec
        with suppress(bosdyn.client.Error):
            step()


if __name__ == "__main__":
    run_folder, name, *cameras = sys.argv[1:]
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with Session("spot_ros2", name) as session:
        stand_in = StandIn(
            session.node, Login.from_simulator(Path(run_folder), 120), f"{name}/" if name else "", cameras
        )
        state = threading.Thread(target=repeat, args=(stand_in.publish_state, 0.05, stop))
        state.start()
        repeat(stand_in.publish_images, 1 / 3, stop)
        state.join()
