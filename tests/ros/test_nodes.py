import signal
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Empty

from saga_core.chunks import Chunk
from saga_core.errors import Code, SagaError
from saga_core.gate import Limits
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import Click, Embedding, Subtask
from saga_ros import domains, parameters
from saga_ros.nodes import messages
from saga_ros.nodes.base import SagaNode, run
from saga_ros.parameters import parameter


@dataclass(frozen=True)
class Settings(parameters.SensorParameters):
    refuse: bool = parameter(False, "Fail to configure.")
    limits: Limits = parameter(Limits(), "A limit.", positive=True)  # noqa: RUF009


class Example(SagaNode[Settings]):
    def __init__(self, **options):
        super().__init__("example", Settings(), **options)

    def configure(self):
        if self.params.refuse:
            raise SagaError("no good; try another")

    def activate(self):
        self.create_subscription(Empty, "input", lambda _: None, 1)

    def deactivate(self):
        print("deactivated with ROS", self.context.ok(), flush=True)


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def test_parameters_are_taken_as_people_write_them():
    settings = parameters.apply(Settings(), {"cameras": "hand", "limits.reach_m": 1, "limits.body_height_m": [0.3, 1]})
    assert (settings.cameras, settings.limits) == (("hand",), Limits(reach_m=1.0, body_height_m=(0.3, 1.0)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("refuse", "false"),
        ("limits.reach_m", float("nan")),
        ("limits.reach_m", 0),
        ("limits.reach_m", True),
        ("limits.body_height_m", [0.3]),
    ],
)
def test_a_wrong_value_is_refused_by_name(name, value):
    with pytest.raises(SagaError, match=name):
        parameters.apply(Settings(), {name: value})


def test_a_misspelt_parameter_is_not_ignored(session):
    with pytest.raises(SagaError, match=r"did you mean limits\.hand_speed_mps"):
        Example(context=session.context, parameter_overrides=[Parameter("limits.hand_speed", value=0.1)])


def test_a_node_reports_its_health_and_listens_only_while_active(session):
    node = Example(context=session.context, namespace="lab")
    session.executor.add_node(node)
    reports = session.record(DiagnosticArray, "/diagnostics")
    node.start()
    assert session.wait(lambda: [r.status[0].message for r in reports if r.status[0].name == "/lab/example"], 30)
    for transition, listens in [(node.trigger_deactivate, False), (node.trigger_activate, True)]:
        transition()
        assert ("/lab/input" in [s.topic_name for s in node.subscriptions]) == listens == node.active
    assert node.describe_parameter("limits.reach_m").description == "A limit."
    node.close()


def test_a_refusal_is_one_line_and_status_two():
    done = subprocess.run(
        [sys.executable, __file__, "--ros-args", "-p", "refuse:=true"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.endswith("no good; try another\n")


def test_ctrl_c_deactivates_while_ros_still_works():
    process = subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert process.stderr.readline().endswith("ready\n")
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGTERM)
    assert process.communicate() == ("deactivated with ROS True\n", "")
    assert process.returncode == 0


def test_private_domains_never_coincide(private_domain):
    held = [domains.reserve() for _ in range(10)]
    assert len({private_domain, *(domain_id for domain_id, _ in held)}) == 11
    for _, reservation in held:
        reservation.close()


def test_messages_come_back_as_they_were_sent():
    rng = np.random.default_rng(0)
    chunk = Chunk("goal", 1_800_000_000.25, 0.2, rng.normal(size=(8, 21)))
    back = messages.to_chunk(over_the_wire(messages.from_chunk(chunk, "odom")))
    assert (back.goal_id, back.times.tolist(), back.vectors.tolist()) == (
        "goal",
        chunk.times.tolist(),
        chunk.vectors.tolist(),
    )

    tuned = Embedding("tuned", "siglip", (0.5, -0.25))
    subtask = Subtask({"grasp": "caf\u00e9 cup", "place": Click("hand", 0, 7), "avoid": tuned}, tuned)
    assert messages.to_subtask(over_the_wire(messages.from_subtask(subtask))) == subtask

    matches = {"grasp": Match("cup", True, 0.5, "hand", (3, 4), (1.0, 2.0, 3.0))}
    scene = GroundedScene(2.5, *(rng.random(shape, np.float32) for shape in ((50, 3), (50, 8), 0)), "siglip", matches)
    back = messages.to_scene(over_the_wire(messages.from_scene(scene, "odom")))
    assert all(np.array_equal(getattr(back, name), value) for name, value in vars(scene).items())


def test_a_ragged_chunk_is_unsafe():
    message = messages.from_chunk(Chunk("goal", 0.0, 0.2, np.zeros(22)), "odom")
    with pytest.raises(SagaError) as refusal:
        messages.to_chunk(message)
    assert refusal.value.code is Code.UNSAFE_MOTION


if __name__ == "__main__":
    run(Example)
