"""Our conversions against ROS's own, wherever those are installed."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image

from saga_core.cameras import Frame, Intrinsics
from saga_core.scenes import GroundedScene
from saga_core.subtasks import ROLES
from saga_grounding.nodes import displays
from saga_grounding.overlay import point_colors
from saga_ros import images
from saga_ros.nodes import messages

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (10, 14, 3), np.uint8)
DEPTH_MM = RANDOM.integers(0, 9000, (10, 14), np.uint16)
REASON = "needs a full ROS 2 installation"


@pytest.fixture
def bridge():
    return pytest.importorskip("cv_bridge", reason=REASON).CvBridge()


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize(
    "pixels", [RGB, RGB[::2, ::-1], RGB[..., 0], DEPTH_MM, DEPTH_MM.astype(">u2"), DEPTH_MM / np.float32(1000)]
)
def test_cv_bridge_reads_our_images(bridge, pixels):
    assert np.array_equal(bridge.imgmsg_to_cv2(sent(images.set_image(Image(), pixels))), pixels)


@pytest.mark.parametrize(
    ("encoding", "channels"),
    [
        *{"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "mono8": 1, "yuv422": 2}.items(),
        *((f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")),
    ],
)
def test_we_read_colour_as_cv_bridge_does(bridge, encoding, channels):
    message = sent(bridge.cv2_to_imgmsg(np.dstack([RGB, RGB])[..., :channels].squeeze().copy(), encoding))
    assert np.array_equal(images.to_rgb(message), bridge.imgmsg_to_cv2(message, "rgb8"))


@pytest.mark.parametrize("depth", [DEPTH_MM, np.where(DEPTH_MM, DEPTH_MM / 1000, np.nan).astype(np.float32)])
def test_we_read_cv_bridges_depth(bridge, depth):
    assert np.array_equal(images.to_depth_mm(sent(bridge.cv2_to_imgmsg(depth))), DEPTH_MM)


def test_compressed_images_keep_their_colours_both_ways(bridge):
    assert np.array_equal(images.to_rgb(sent(bridge.cv2_to_compressed_imgmsg(RGB[..., ::-1].copy(), "png"))), RGB)
    orange = np.full_like(RGB, (230, 120, 20))
    frame = Frame("hand", 0.0, Intrinsics(10, 10, 7, 5), np.eye(4), DEPTH_MM, orange)
    strip = sent(displays.strip([frame], [orange], messages.header(0.0, "odom")))
    assert np.allclose(bridge.compressed_imgmsg_to_cv2(strip, "rgb8"), orange[0, 0], atol=3)


def test_sensor_msgs_py_reads_our_cloud():
    point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2", reason=REASON)
    points, heat = (RANDOM.random((50, width), np.float32) for width in (3, len(ROLES)))
    scene = GroundedScene(0.0, points, heat, np.zeros(0), "", {})
    rows = point_cloud2.read_points(sent(displays.cloud(scene, messages.header(0.0, "odom"))))
    assert np.array_equal(np.column_stack([rows[name] for name in ("x", "y", "z", *ROLES)]), np.hstack([points, heat]))
    assert np.array_equal(rows["rgb"].copy().view(np.uint8).reshape(-1, 4)[:, 2::-1], point_colors(scene))
