"""The real console, executive, grounding and policy over DDS, beside a robot whose cameras show one simulated view."""

import os
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from geometry_msgs.msg import TransformStamped
from rclpy.parameter import Parameter
from saga_interfaces.msg import ActionChunk, DriverStatus, GroundedScene, Heartbeat, ToolUse
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_console.nodes.console import Console
from saga_core.robot import RobotState
from saga_executive import watching
from saga_executive.nodes import peers
from saga_executive.nodes.executive import Executive
from saga_fsd.nodes.reasoner import ReasonerNode
from saga_grounding.nodes.grounding import GroundingNode
from saga_policy.nodes.policy import PolicyNode
from saga_ros import icub, images, names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.transforms import set_transform
from saga_sim.tasks import TASKS
from saga_spot.kinematics import finger_angle
from saga_workflows import closed_loop

from . import pages

PATIENCE_SEC = 120
SETTINGS = {
    GroundingNode: {"patience_sec": 60.0},
    PolicyNode: {"stale_sec": 30.0},
    ReasonerNode: {"patience_sec": 60.0},
    Executive: {f"timeouts.{name}_sec": 120.0 for name in ("silence", "looking", "grounding", "acting")},
    Console: {"port": 0, "has_reasoner": True, "view_rate_hz": 0.2, "page_timeout_sec": 30.0},
}


class Robot:
    """Its hand goes at once to the first action of a dragged chunk. It stays still for the policy, which never ends."""

    def __init__(self, session):
        self.trial = TASKS["table_pick_place"].trial(10000)
        closed_loop.look(self.trial.world)
        self.frame, self.start = self.trial.world.frame("hand"), self.trial.world.state()
        self.hand, self.gripper_open, self.status = self.start.fixed_from_hand, 1.0, {}
        self.beats, self.scenes = session.record(Heartbeat, names.HEARTBEAT), session.record(GroundedScene, names.SCENE)
        self.chunks, self.follows, node = [], False, session.node
        camera = topics.CameraTopics.spot("hand")
        kinds = {camera.color: Image, camera.depth: Image, camera.depth_info: CameraInfo, camera.color_info: CameraInfo}
        kinds |= {topics.TF: TFMessage, topics.JOINT_STATES: JointState}
        self.sensors = [node.create_publisher(kind, topic, 1) for topic, kind in kinds.items()]
        self._status = node.create_publisher(DriverStatus, names.DRIVER_STATUS, qos.NEWEST)
        node.create_subscription(ActionChunk, names.CHUNKS, self._follow, qos.NEWEST)
        node.create_timer(0.2, self._publish)

    @property
    def goal_id(self):
        return self.beats[-1].goal_id if self.beats else ""

    def _follow(self, message):
        self.chunks.append(message)
        if self.follows and message.goal_id == self.goal_id and self.goal_id.endswith("acting"):
            action = messages.to_chunk(message).action(0)
            self.hand, self.gripper_open = action.fixed_from_hand, float(not action.gripper_closed)

    def _publish(self):
        state, frame = RobotState(time.time(), self.start.fixed_from_body, self.hand, self.gripper_open), self.frame
        status = {"simulated": True, "accepts_simulation_only": True, **self.status}
        self._status.publish(messages.driver_status(state, "odom", **status))
        header = messages.header(state.stamp, topics.sensor_frame("hand"))
        edges = {"body": state.fixed_from_body, "hand": self.hand, header.frame_id: frame.fixed_from_camera}
        info = images.set_camera_info(CameraInfo(header=header), frame.intrinsics, *frame.depth_mm.shape[::-1])
        sent = [
            *(images.set_image(Image(header=header), pixels) for pixels in (frame.color, frame.depth_mm)),
            *(info, info),
            TFMessage(transforms=[set_transform(TransformStamped(), state.stamp, "odom", *e) for e in edges.items()]),
            JointState(header=header, name=["arm_f1x"], position=[finger_angle(self.gripper_open)]),
        ]
        for publisher, message in zip(self.sensors, sent, strict=True):
            publisher.publish(message)


class Bench:
    def __init__(self, session, robot, console, folder):
        self.session, self.robot, self.console, self.folder = session, robot, console, folder
        self.fault, self.closed = None, False
        self.uses = session.node.create_publisher(ToolUse, f"/{icub.TOOL_USE}", 1)

    @contextmanager
    def page_timeout(self, seconds):
        desk = self.console._desk
        usual, desk.params = desk.params, replace(desk.params, page_timeout_sec=seconds)
        yield
        desk.params = usual

    def spin(self):
        try:
            self.session.wait(lambda: self.closed)
        except Exception as error:
            self.fault = error
            raise

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE_SEC
        while not (result := condition()):
            assert self.fault is None and time.monotonic() < deadline
            time.sleep(0.02)
        return result


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(peers, "DRIVER_SILENCE_SEC", 30.0)
        patch.setattr(watching, "STALLED_SEC", float("inf"))  # This robot stays still for the policy.
        session = stack.enter_context(Session("bench", "desk"))
        for kind, own in SETTINGS.items():
            values = {"cameras": ["hand"], "folder": str(folder), **own}
            settings = [Parameter(name, value=value) for name, value in values.items()]
            node = kind(context=session.context, namespace="desk", parameter_overrides=settings)
            session.executor.add_node(node)
            stack.callback(node.close)
            node.start()
        bench = Bench(session, Robot(session), node, folder)
        spinner = threading.Thread(target=bench.spin)
        spinner.start()
        yield bench
        bench.closed = True
        spinner.join()
        assert bench.fault is None


@pytest.fixture(scope="module")
def browser():
    if (path := pages.find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium or google-chrome on the path")
    with pages.chromium(path) as browser:
        yield browser
