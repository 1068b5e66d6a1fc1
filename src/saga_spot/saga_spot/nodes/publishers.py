"""The robot's images, joints and transforms, under spot_ros2's topic and frame names."""

from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_core import poses
from saga_core.poses import Pose
from saga_ros import images, topics
from saga_ros.nodes import messages, qos
from saga_ros.parameters import SensorParameters
from saga_ros.transforms import set_transform
from saga_spot.cameras import Shot
from saga_spot.state import SpotState


class Publishers:
    """`state` and `shot` may each be called from a thread of their own."""

    def __init__(self, node: Any, params: SensorParameters) -> None:
        self._prefix, self._frames = params.frame_prefix, params.layout.frames
        self._tf = node.create_publisher(TFMessage, topics.TF, 100)
        self._tf_static = node.create_publisher(TFMessage, topics.TF_STATIC, qos.LATCHED)
        self._joints = node.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._mounts: dict[str, tuple[Pose, Any]] = {}
        self._cameras = {
            camera.name: {
                part: node.create_publisher(kind, topic, qos.NEWEST)
                for part, kind, topic in (
                    ("depth", Image, camera.depth),
                    ("depth_info", CameraInfo, camera.depth_info),
                    ("color", Image, camera.color),
                    ("color_info", CameraInfo, camera.color_info),
                    ("jpeg", CompressedImage, topics.CameraTopics.spot(camera.name, compressed=True).color),
                )
            }
            for camera in params.layout.cameras
        }

    def color_wanted(self) -> list[str]:
        """The cameras whose colour somebody subscribes to."""
        return [name for name, parts in self._cameras.items() if _heard(parts["color"]) or _heard(parts["jpeg"])]

    def state(self, state: SpotState) -> None:
        frames = self._frames
        edges = [(frames.fixed, frames.body, state.fixed_from_body)]
        if state.robot and state.body_from_wrist is not None:
            body_from_hand = poses.invert(state.fixed_from_body) @ state.robot.fixed_from_hand
            edges += [(frames.body, frames.wrist, state.body_from_wrist), (frames.body, frames.hand, body_from_hand)]
        joints = JointState(header=messages.header(state.stamp, ""), name=[self._prefix + n for n in state.joints])
        joints.position, joints.velocity, joints.effort = np.reshape([*state.joints.values()], (-1, 3)).T.tolist()
        self._joints.publish(joints)
        self._tf.publish(TFMessage(transforms=[set_transform(TransformStamped(), state.stamp, *e) for e in edges]))

    def shot(self, shot: Shot) -> None:
        camera, kind = shot.source.camera, "depth" if shot.source.is_depth else "color"
        parts, header = self._cameras[camera], messages.header(shot.stamp, topics.sensor_frame(camera, self._prefix))
        self._mount(shot, header.frame_id)
        info = images.set_camera_info(CameraInfo(header=header), shot.view.intrinsics, *shot.view.size)
        parts[f"{kind}_info"].publish(info)
        if _heard(parts[kind]):
            pixels = shot.pixels()
            parts[kind].publish(images.set_image(Image(header=header), pixels, "bgr8" if pixels.ndim == 3 else None))
        if kind == "color" and _heard(parts["jpeg"]):
            parts["jpeg"].publish(CompressedImage(header=header, format="jpeg", data=images.as_bytes(shot.data)))

    def _mount(self, shot: Shot, frame: str) -> None:
        """Publish every camera's calibration again when one is new, since only the last message is latched."""
        known, mount_from_camera = self._mounts.get(frame), shot.view.mount_from_camera
        if known is None or np.abs(known[0] - mount_from_camera).max() > 1e-4:
            parent = self._frames.wrist if shot.source.camera == "hand" else self._frames.body
            edge = set_transform(TransformStamped(), shot.stamp, parent, frame, mount_from_camera)
            self._mounts[frame] = mount_from_camera, edge
            self._tf_static.publish(TFMessage(transforms=[edge for _, edge in self._mounts.values()]))


def _heard(publisher: Any) -> bool:
    return bool(publisher.get_subscription_count())
