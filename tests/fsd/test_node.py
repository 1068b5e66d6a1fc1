"""The real reasoner and executive over DDS and HTTP, beside a robot that shows one simulated view and stays still."""

import itertools
import threading
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Path
from rclpy.parameter import Parameter
from saga_interfaces.msg import ActionChunk, DriverStatus
from saga_interfaces.srv import CheckTask, Ground
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_core import poses
from saga_core.chunks import STEP_SEC
from saga_core.errors import Code, SagaError
from saga_executive.clients.tasks import Goal, TaskClient
from saga_executive.nodes import peers, reasoned
from saga_executive.nodes.executive import Executive
from saga_fsd.nodes.reasoner import ReasonerNode
from saga_ros import images, names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.transforms import set_transform, to_pose, to_seconds
from saga_vlm.testing import completion, serving
from saga_workflows import closed_loop
from saga_workflows.fsd_evaluation import place_trial

from .scenes import true_answer

PATIENCE_SEC = 60
_NAMESPACES = (f"fsd{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def view():
    trial = place_trial(10001)  # Its table is near, so the look ends where this still robot begins.
    closed_loop.look(trial.world)
    return trial.world.frame("hand"), trial.world.state(), true_answer(trial)


class Bench:
    def __init__(self, session, client, view):
        self.session, self.client, (self.frame, self.state, self.answer) = session, client, view
        self.respond, self.accepts, node = lambda request: self.answer.raw, True, session.node
        self.chunks, self.paths = session.record(ActionChunk, names.CHUNKS, 1000), session.record(Path, names.PATH)
        camera = topics.CameraTopics.spot("hand")
        kinds = {camera.color: Image, camera.depth: Image, camera.depth_info: CameraInfo, camera.color_info: CameraInfo}
        kinds |= {topics.TF: TFMessage, topics.JOINT_STATES: JointState}
        self._sensors = [node.create_publisher(kind, topic, 1) for topic, kind in kinds.items()]
        self._status = node.create_publisher(DriverStatus, names.DRIVER_STATUS, qos.NEWEST)
        node.create_timer(0.1, self._publish)

    def wait(self, condition):
        return self.session.wait(condition, PATIENCE_SEC)

    def send(self, fsd=Goal.FSD_PLAN, **fields):
        self.client.send(Goal(instruction="put it there", fsd=fsd, **fields), PATIENCE_SEC)

    def acting(self):
        return [chunk for chunk in self.chunks if chunk.goal_id.endswith("acting")]

    def result(self):
        self.wait(lambda: self.client.finished)
        return self.client.result()

    def _publish(self):
        frame, state, optical = self.frame, replace(self.state, stamp=time.time()), topics.sensor_frame("hand")
        self._status.publish(messages.driver_status(state, "odom", accepts_simulation_only=self.accepts))
        header = messages.header(state.stamp, optical)
        edges = {"body": state.fixed_from_body, "hand": state.fixed_from_hand, optical: frame.fixed_from_camera}
        sensed = [
            *(images.set_image(Image(header=header), image) for image in (frame.color, frame.depth_mm)),
            *[images.set_camera_info(CameraInfo(header=header), frame.intrinsics, 640, 480)] * 2,
            TFMessage(transforms=[set_transform(TransformStamped(), state.stamp, "odom", *e) for e in edges.items()]),
            JointState(header=header, name=["arm_f1x"], position=[-1.57]),
        ]
        for publisher, message in zip(self._sensors, sensed, strict=True):
            publisher.publish(message)


@pytest.fixture
def bench(view, monkeypatch):
    monkeypatch.setattr(peers, "DRIVER_SILENCE_SEC", PATIENCE_SEC)
    monkeypatch.setattr(reasoned, "REASONER_PATIENCE_SEC", PATIENCE_SEC)
    namespace = next(_NAMESPACES)
    with ExitStack() as stack:
        session = stack.enter_context(Session("bench", namespace))
        url = stack.enter_context(serving(lambda request: bench.respond(request)))
        shared = {"cameras": ["hand"]}
        for kind, values in (
            (ReasonerNode, {**shared, "server": url, "profile": "fsd", "patience_sec": 60.0}),
            (Executive, {**shared, "timeouts.silence_sec": 60.0, "timeouts.looking_sec": 60.0}),
        ):
            overrides = [Parameter(name, value=value) for name, value in values.items()]
            node = kind(context=session.context, namespace=namespace, parameter_overrides=overrides)
            session.executor.add_node(node)
            node.start()
            stack.callback(node.close)
        bench = Bench(session, stack.enter_context(TaskClient(session)), view)
        yield bench


def test_an_answer_becomes_a_timed_path_and_chunks_marked_as_simulation_only(bench):
    bench.send()
    chunk = bench.wait(bench.acting)[0]
    assert chunk.simulation_only and chunk.header.frame_id == "odom"
    (path,) = bench.wait(lambda: bench.paths)
    first, second, *_ = path.poses
    assert poses.distance(to_pose(first.pose), bench.state.fixed_from_hand) < 1e-3
    assert to_seconds(second.header.stamp) - to_seconds(first.header.stamp) == pytest.approx(STEP_SEC, abs=1e-4)
    assert poses.distance(messages.to_chunk(chunk).action(0).fixed_from_hand, to_pose(second.pose)) < 0.1


def test_a_dry_run_draws_the_plan_and_moves_nothing(bench):
    bench.send(mode=Goal.DRY_RUN)
    result = bench.result()
    assert (result.code, [match.role for match in result.matches]) == (Code.NONE, ["grasp", "place"])
    assert images.to_rgb(result.heatmaps).shape == (480, 1280, 3) and not bench.chunks


def test_a_cut_off_answer_moves_nothing(bench):
    bench.respond = lambda request: completion(bench.answer.raw, "length")
    bench.send()
    result = bench.result()
    assert result.code == Code.NO_PLAN and "cut off" in result.message
    assert not bench.acting() and not bench.paths


def test_a_real_robot_needs_the_second_switch(bench):
    bench.accepts = False
    bench.send()
    assert bench.result().code == Code.MOTION_DISABLED and not bench.chunks


def test_a_cancel_frees_the_reasoner_from_a_silent_model(bench):
    asked, finished = threading.Event(), threading.Event()
    bench.respond = lambda request: (asked.set(), finished.wait(), "late")[-1]
    bench.send(mode=Goal.DRY_RUN)
    bench.wait(asked.is_set)
    (reasoner,) = (node for node in bench.session.executor.get_nodes() if isinstance(node, ReasonerNode))
    bench.client.cancel()
    assert bench.result().code == Code.CANCELLED
    bench.wait(lambda: not reasoner._handle.is_active)
    finished.set()
    assert not bench.paths


def test_the_answers_ends_become_clicks_for_grounding(bench):
    asked = []

    def ground(request, response):
        asked.append(messages.to_subtask(request.subtask))
        response.failure = messages.from_error(SagaError("enough", Code.NOT_FOUND))
        return response

    bench.session.node.create_service(Ground, names.GROUND, ground)
    bench.session.node.create_service(CheckTask, names.CHECK_TASK, lambda request, response: response)
    bench.send(Goal.FSD_CLICKS)
    assert bench.result().message == "enough"
    for click, pixel in zip(asked[0].roles.values(), bench.answer.points[[0, -1]], strict=True):
        assert (click.u, click.v) == pytest.approx(pixel, abs=1.5)
