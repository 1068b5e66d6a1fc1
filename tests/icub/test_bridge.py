"""The bridge on a real name server, with YARP's fake grabber and with frames of known pixels."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image

from saga_core.errors import SagaError
from saga_icub.nodes.camera_bridge import CameraBridge
from saga_ros import icub, images
from saga_ros.nodes.base import ERROR, OK, WARN
from saga_ros.transforms import to_seconds
from saga_sim.icub.camera import Camera

TIMEOUT_SEC = 60
LEFT = "/icub/cam/left"
EYES = "[CAMERA_CALIBRATION_LEFT]\nw 640\nh 480\nfx 440\nfy 444\ncx 319.5\ncy 239.5\nk1 -0.4\nk2 0.1\np1 0\np2 0\n"


def make(session, **values):
    overrides = [Parameter(name.replace("__", "."), value=value) for name, value in values.items()]
    return CameraBridge(context=session.context, parameter_overrides=overrides)


@pytest.fixture
def bridge(session, network):
    nodes = []

    def start(**values):
        nodes.append(make(session, yarp_python=network.python, **values))
        session.executor.add_node(nodes[-1])
        nodes[-1].start()
        return nodes[-1]

    yield start
    for node in nodes:
        node.close()


def record(session, camera="left"):
    return session.record(Image, icub.IMAGE.format(camera=camera))


def through(session, camera, received, pixels, stamp, code="RGB"):
    """The message that the bridge makes of a frame, which is sent until it arrives."""

    def arrived():
        camera.send(pixels, stamp, code)
        return [each for each in received if stamp is None or abs(to_seconds(each.header.stamp) - stamp) < 1e-6]

    return session.wait(arrived, TIMEOUT_SEC)[-1]


def streams(session, received):
    since = time.time()
    return session.wait(lambda: received and to_seconds(received[-1].header.stamp) > since, TIMEOUT_SEC)


def says(session, node, level, text):
    return session.wait(lambda: (health := node.health())[0] == level and text in health[1], TIMEOUT_SEC, text)


def test_pixels_stamps_and_calibration_arrive_exactly(session, network, bridge, tmp_path):
    (tmp_path / "icubEyes.ini").write_text(EYES)
    node = bridge(cameras=["left", "depth"], calibration=str(tmp_path / "icubEyes.ini"))
    eye, sensor, rng = Camera(network, LEFT), Camera(network, "/depthCamera/depthImage:o"), np.random.default_rng(0)
    received, depths = record(session), record(session, "depth")
    infos = session.record(CameraInfo, icub.CAMERA_INFO.format(camera="left"))
    for width in (640, 322, 321, 1, 320):
        pixels = rng.integers(0, 256, (240, width, 3), np.uint8)
        message = through(session, eye, received, pixels, 1000.25 + width)
        assert (message.encoding, message.step) == ("rgb8", 3 * width)
        assert np.array_equal(images.to_rgb(message), pixels)
    info = session.wait(lambda: eye.send(pixels, 1320.25) or [i for i in infos if i.width == 320], TIMEOUT_SEC)[-1]
    assert info.header == message.header
    assert list(info.k) == [220, 0, 159.5, 0, 222, 119.5, 0, 0, 1]
    assert list(info.d) == [-0.4, 0.1, 0, 0, 0]

    assert np.array_equal(images.to_rgb(through(session, eye, received, pixels[..., ::-1], 1.0, "BGR")), pixels)
    grbg = np.tile(np.array([[120, 200], [40, 120]], np.uint8), (20, 21))
    for stamp, code in ((2.0, "MONO"), (3.0, "ENCODING_BAYER_GRBG8")):
        assert (images.to_rgb(through(session, eye, received, grbg, stamp, code)) == (200, 120, 40)).all()
    metres = rng.uniform(0.2, 4, (7, 33)).astype(np.float32)
    message = through(session, sensor, depths, metres, 4.0, "MONO_FLOAT")
    assert (message.encoding, bytes(message.data)) == ("32FC1", metres.tobytes())

    session.wait(lambda: sensor.send(pixels, 5.0) or "rgb8, which is no depth" in node.health()[1], TIMEOUT_SEC)
    assert {publisher.topic_name for publisher in node.publishers if "image" in publisher.topic_name} == {
        "/icub/left/image_raw",
        "/icub/depth/image_raw",
    }


def test_frames_without_envelope_get_their_arrival_time(session, network, bridge):
    node, started = bridge(stale_sec=30.0), time.time()
    message = through(session, Camera(network, LEFT), record(session), np.zeros((4, 4, 3), np.uint8), None)
    assert started < to_seconds(message.header.stamp) < time.time()
    assert says(session, node, WARN, "no time stamps")


def test_streaming_survives_what_goes_wrong_in_a_lab(session, network, bridge):
    node, received = bridge(stale_sec=1.0), record(session)
    supervisor = node.cameras["left"].supervisor
    assert says(session, node, ERROR, f"{LEFT} does not answer")
    grabber = network.start_grabber(LEFT, 64, 48)
    assert streams(session, received) and says(session, node, OK, "streaming")

    grabber.kill()
    grabber.wait()
    grabber = network.start_grabber(LEFT, 64, 48)
    assert streams(session, received)

    os.kill(supervisor.pid, signal.SIGKILL)
    assert streams(session, received)

    for process in (network.server, grabber):
        process.kill()
        process.wait()
    assert says(session, node, ERROR, "name server")
    network.start_server()
    grabber = network.start_grabber(LEFT, 64, 48)
    assert streams(session, received)

    grabber.send_signal(signal.SIGSTOP)
    assert says(session, node, ERROR, "no frame for")
    grabber.send_signal(signal.SIGCONT)
    assert streams(session, received)

    grabber.send_signal(signal.SIGSTOP)
    node.trigger_deactivate()
    with pytest.raises(ProcessLookupError):
        os.kill(supervisor.pid, 0)


def test_a_port_that_sends_no_images_ends_only_the_reader(session, network, bridge):
    node, received = bridge(stale_sec=30.0), record(session)
    writer = network.start("yarp", "write", LEFT, stdin=subprocess.PIPE, bufsize=0)
    line = " ".join(["a word 1 2.5"] * 20).encode() + b"\n"
    assert session.wait(lambda: writer.stdin.write(line) and "send images?" in node.health()[1], TIMEOUT_SEC)
    writer.kill()
    writer.wait()
    network.start_grabber(LEFT, 64, 48)
    assert streams(session, received)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cameras": ["middle"]}, "left, right, color, depth"),
        ({"bayer": "rgb"}, "grbg"),
        ({"ports__left": "icub/cam/left"}, "starts with /"),
        ({"calibration": "/nowhere/icubEyes.ini"}, "/nowhere/icubEyes.ini"),
        ({"yarp_python": "/nowhere/python"}, "/nowhere/python cannot import yarp"),
    ],
)
def test_bad_parameters_are_named(session, values, message):
    node = make(session, **{"yarp_python": "false"} | values)
    with pytest.raises(SagaError, match=message):
        node.start()
    node.close()
