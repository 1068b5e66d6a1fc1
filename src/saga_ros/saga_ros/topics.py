"""Where a robot's sensors are: topic and frame names, spot_ros2's by default.

Names without a leading slash are relative to the robot's namespace.
"""

from collections.abc import Iterable
from dataclasses import dataclass

CAMERAS = ("hand", "frontleft", "frontright")
TF, TF_STATIC, CLOCK, JOINT_STATES = "/tf", "/tf_static", "/clock", "joint_states"
TRANSPORTS = ("compressed", "compressedDepth", "zstd")
"""The last part of a topic name under which image_transport publishes a CompressedImage."""

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, JOINT_STATE = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/JointState"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"


@dataclass(frozen=True)
class CameraTopics:
    """One RGB-D camera. Depth need not be registered to the colour image, nor of its size."""

    name: str
    color: str
    color_info: str
    depth: str
    depth_info: str

    @classmethod
    def spot(cls, name: str, registered: bool = True, compressed: bool = False) -> "CameraTopics":
        color, depth = f"camera/{name}", f"{'depth_registered' if registered else 'depth'}/{name}"
        image = "compressed" if compressed else "image"
        return cls(name, f"{color}/{image}", f"{color}/camera_info", f"{depth}/image", f"{depth}/camera_info")


@dataclass(frozen=True)
class FrameNames:
    fixed: str = "odom"
    body: str = "body"
    hand: str = "hand"
    wrist: str = "arm_link_wr1"

    @classmethod
    def spot(cls, prefix: str = "", fixed: str = "odom") -> "FrameNames":
        """`prefix` is empty, or a robot's name with its slash, such as "spot/"."""
        return cls(*(prefix + name for name in (fixed, cls.body, cls.hand, cls.wrist)))


@dataclass(frozen=True)
class Gripper:
    """The joint that tells the opening, matched by the end of its name, and its position at either stop."""

    joint: str = "arm_f1x"
    closed: float = 0.0
    open: float = -1.5708

    def opening(self, position: float) -> float:
        return min(1.0, max(0.0, (position - self.closed) / (self.open - self.closed)))


@dataclass(frozen=True)
class Layout:
    """Everything that snapshots are assembled from. Without `joint_states` they hold no robot state."""

    cameras: tuple[CameraTopics, ...]
    frames: FrameNames = FrameNames()
    joint_states: str | None = JOINT_STATES
    gripper: Gripper = Gripper()
    tf: str = TF
    tf_static: str = TF_STATIC

    @classmethod
    def spot(cls, cameras: Iterable[str] = CAMERAS, frame_prefix: str = "", fixed: str = "odom") -> "Layout":
        return cls(tuple(map(CameraTopics.spot, cameras)), FrameNames.spot(frame_prefix, fixed))

    def topics(self, color: bool) -> dict[str, str]:
        """The message type of each topic to subscribe to, for depth alone or with colour."""
        types = {self.tf: TF_MESSAGE, self.tf_static: TF_MESSAGE}
        if self.joint_states:
            types[self.joint_states] = JOINT_STATE
        for camera in self.cameras:
            types |= {camera.depth: _image_type(camera.depth), camera.depth_info: CAMERA_INFO}
            if color:
                types |= {camera.color: _image_type(camera.color), camera.color_info: CAMERA_INFO}
        return types


def sensor_frame(camera: str, prefix: str = "") -> str:
    """The optical frame of a Spot camera's colour image and registered depth."""
    return prefix + ("hand_color_image_sensor" if camera == "hand" else f"{camera}_fisheye")


def is_rectified(topic: str) -> bool:
    """Whether its name says that lens distortion has been removed, as in image_rect_raw."""
    return "rect" in topic.replace("/", "_").split("_")


def _image_type(topic: str) -> str:
    return COMPRESSED_IMAGE if topic.rpartition("/")[2] in TRANSPORTS else IMAGE
