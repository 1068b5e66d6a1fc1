"""The real executive and policy nodes over DDS, beside a robot that only reports and a grounding that only answers."""

import itertools
import subprocess
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from rclpy.parameter import Parameter
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat
from saga_interfaces.srv import Ground
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_core import poses
from saga_core.cameras import Intrinsics
from saga_core.chunks import DONE
from saga_core.robot import RobotState
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import ROLES
from saga_executive import watching
from saga_executive.clients.tasks import TaskClient
from saga_executive.nodes import peers
from saga_executive.nodes.executive import Executive
from saga_policy.nodes.policy import PolicyNode
from saga_policy.policy import Rollout
from saga_ros import images, names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.transforms import set_transform
from saga_spot.kinematics import LOOK_POSE

PATIENCE_SEC = 60
_NAMESPACES = (f"bench{number}" for number in itertools.count())


class Bench:
    """Tests change `status`, `depth_mm`, `unmounted`, `silent`, `found`, and `done`, which overrules the policy's."""

    def __init__(self, session, client):
        self.session, self.client, node = session, client, session.node
        self.status = {"simulated": True, "accepts_simulation_only": True}
        self.depth_mm, self.unmounted, self.silent, self.found = 600, (), (), True
        self.done = False
        self.beats = session.record(Heartbeat, names.HEARTBEAT, 1000)
        self.chunks = session.record(ActionChunk, names.CHUNKS, 1000)
        self._status = node.create_publisher(DriverStatus, names.DRIVER_STATUS, qos.NEWEST)
        self._tf = node.create_publisher(TFMessage, topics.TF, 10)
        self._joints = node.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._cameras = {
            c.name: (node.create_publisher(Image, c.depth, 1), node.create_publisher(CameraInfo, c.depth_info, 1))
            for c in topics.Layout.spot().cameras
        }
        node.create_service(Ground, names.GROUND, self._ground)
        node.create_timer(0.1, self._publish)

    def wait(self, condition):
        return self.session.wait(condition, PATIENCE_SEC)

    def goal_id(self):
        return self.beats[-1].goal_id if self.beats else None

    def until_acting(self):
        self.wait(lambda: any(chunk.goal_id.endswith("acting") for chunk in self.chunks))
        return self.chunks[-1].goal_id

    def result(self):
        """Also waits for the heartbeat that follows it, which must name no goal."""
        self.wait(lambda: self.client.finished)
        self.wait(lambda: self.goal_id() == "")
        return self.client.result()

    def motions(self):
        """The phases in which the robot was allowed to move."""
        return [*dict.fromkeys(beat.goal_id.rpartition("/")[2] for beat in self.beats if beat.goal_id)]

    def saga(self, *words, named=True, **options):
        command = [sys.executable, "-m", "saga_bringup.cli", *words]
        command += ["--namespace", self.session.node.get_namespace()] * named
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes, **options)

    def _publish(self):
        state = RobotState(time.time(), np.eye(4), LOOK_POSE, 1.0)
        if "driver" not in self.silent:
            self._status.publish(messages.driver_status(state, "odom", **self.status))
        camera = LOOK_POSE @ poses.from_euler((0, 0, 0), roll=-np.pi / 2, yaw=-np.pi / 2)
        edges = {"body": np.eye(4), "hand": LOOK_POSE}
        edges |= {topics.sensor_frame(name): camera for name in self._cameras if name not in self.unmounted}
        stamped = [set_transform(TransformStamped(), state.stamp, "odom", *edge) for edge in edges.items()]
        self._tf.publish(TFMessage(transforms=stamped))
        self._joints.publish(JointState(header=messages.header(state.stamp, ""), name=["arm_f1x"], position=[-1.57]))
        for name, (image, info) in self._cameras.items():
            header = messages.header(state.stamp, topics.sensor_frame(name))
            info.publish(images.set_camera_info(CameraInfo(header=header), Intrinsics(55, 55, 32, 24), 64, 48))
            if name not in self.silent:
                image.publish(images.set_image(Image(header=header), np.full((48, 64), self.depth_mm, np.uint16)))

    def _ground(self, request, response):
        points = np.random.default_rng(0).uniform((0.6, -0.15, -0.15), (0.6, 0.15, 0.15), (2000, 3))
        points = poses.transform(LOOK_POSE, points).astype(np.float32)
        heat, matches = np.zeros((len(points), len(ROLES)), np.float32), {}
        for index, prompt in enumerate(request.subtask.prompts):
            heat[:, ROLES.index(prompt.role)] = np.linalg.norm(points - points[index], axis=1) < 0.04
            matches[prompt.role] = Match(prompt.text, self.found, 0.5, "hand", (1, 2), tuple(points[index]))
        response.scene = messages.from_scene(GroundedScene(0.0, points, heat, np.empty(0), "", matches), "odom")
        response.heatmaps.data = b"picture"
        return response


@pytest.fixture
def bench(monkeypatch):
    namespace = next(_NAMESPACES)
    with Session("bench", namespace) as session:
        patience = [Parameter("stale_sec", value=2.5), Parameter("timeouts.silence_sec", value=30.0)]
        monkeypatch.setattr(peers, "DRIVER_SILENCE_SEC", 4.0)
        monkeypatch.setattr(watching, "STALLED_SEC", np.inf)  # This robot never moves.
        options = {"context": session.context, "namespace": namespace, "parameter_overrides": patience}
        nodes = [PolicyNode(**options), Executive(**options)]
        for node in nodes:
            session.executor.add_node(node)
            node.start()
        with TaskClient(session) as client:
            bench, act = Bench(session, client), Rollout.act

            def act_as_told(rollout, snapshot):
                chunk = act(rollout, snapshot)
                chunk.vectors[:, DONE] = bench.done
                return chunk

            monkeypatch.setattr(Rollout, "act", act_as_told)
            yield bench
        for node in nodes:
            node.close()
