"""What the graphs must do, however they were started. Each starter's tests give the `truth` fixture."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from saga_interfaces.msg import ActionChunk, DriverStatus, Prompt, Subtask
from sensor_msgs.msg import Image, PointCloud2

from saga_core import poses
from saga_core.errors import Code
from saga_executive import look
from saga_executive.clients import tasks
from saga_executive.clients.tasks import Goal, TaskClient
from saga_ros import domains, images, names
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_ros.transforms import to_seconds
from saga_sim.server import referee
from saga_sim.server.staging import SIT_M

from ..bags import recordings

NAME = "rex"
ARGUMENTS = {"sim": "true", "seed": "10000", "spot_name": NAME, "config": str(Path(__file__).with_name("patient.yaml"))}
NODES = ("driver", "grounding", "policy", "executive")
PATIENCE_SEC = 240
START_SEC = 900
"""A first run downloads the models."""
CLICKS = Subtask(prompts=[Prompt(role=r, camera="hand", u=u, v=260) for r, u in (("grasp", 280), ("place", 400))])


def connect(temporary, check=lambda: None):
    """The referee of the graph whose folder is in `temporary`, once all nodes are active."""
    with Session("waiter", NAME) as session:
        session.wait_until_active(NODES, START_SEC, check)
    return referee.connect(next(temporary.glob("saga-*/referee")))


def travel_m(truth, since):
    first, *rest = truth.motion(since)
    return max(poses.distance(first.fixed_from_hand, state.fixed_from_hand) for state in rest)


def replay_arguments(folder):
    bag = recordings.write(folder / "bag", recordings.spot(frames=20, shrink=2))
    return {"bag": str(bag), "roles": "grasp=@hand:120,100; place=@hand:200,140"}


def check_replay(domain_id, has_ended):
    assert str(domain_id) != os.environ["ROS_DOMAIN_ID"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in domains.localhost_settings(domain_id).items():
            patch.setenv(name, value)
        session = Session("listener", "replay")
    with session:
        chunks = session.record(ActionChunk, names.CHUNKS)
        session.wait(has_ended, START_SEC)
    assert chunks
    assert all(0 <= chunk.header.stamp.sec - recordings.EPOCH <= 4 for chunk in chunks)


def despite_load(attempt):
    """The graph rightly gives a task up when a busy machine holds a process back, so that is tried again."""
    deadline, stalls = time.monotonic() + PATIENCE_SEC, (Code.NO_SENSOR_DATA, Code.NODE_SILENT, Code.ROBOT_UNREACHABLE)
    while (result := attempt()).code in stalls and time.monotonic() < deadline:
        pass
    return result


class SpotScenarios:
    @pytest.fixture
    def client(self, truth):
        with Session("scenario", NAME) as session, TaskClient(session) as client:
            yield client

    def finish(self, client, goal):
        client.send(goal)
        client.session.wait(lambda: client.finished, PATIENCE_SEC)
        return client.result()

    def test_every_node_reports_its_health(self, client):
        reports = client.session.record(DiagnosticArray, names.DIAGNOSTICS)
        wanted = {f"/{NAME}/{node}" for node in NODES}
        assert client.session.wait(lambda: wanted <= {report.status[0].name for report in reports}, PATIENCE_SEC)

    def test_an_unknown_role_moves_nothing(self, client, truth):
        began = time.time()
        result = self.finish(client, Goal(subtasks=[Subtask(prompts=[Prompt(role="grab", text="mug")])]))
        assert result.code == Code.BAD_REQUEST and "the roles are grasp" in result.message
        assert not truth.commands(began)

    def test_a_dry_run_shows_heatmaps_and_moves_nothing(self, client, truth):
        began, session = time.time(), client.session
        result = despite_load(lambda: self.finish(client, Goal(instruction=truth.instruction(), mode=Goal.DRY_RUN)))
        assert {match.role for match in result.matches} == {"grasp", "place"}
        assert images.to_rgb(result.heatmaps).shape == (480, 640 + 2 * 360, 3)
        assert not truth.commands(began)

        clouds = session.record(PointCloud2, names.HEAT_CLOUD, qos.LATCHED)
        overlays = session.record(Image, names.HEAT_IMAGE.format(camera="hand"), qos.LATCHED)
        session.wait(lambda: clouds and overlays, PATIENCE_SEC)
        cloud = clouds[0]
        rows = np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields])
        assert (cloud.header.frame_id, len(rows)) == (f"{NAME}/odom", cloud.width)
        assert np.ptp(rows["z"]) > 0.2 and 0 <= rows["grasp"].min() <= rows["grasp"].max() <= 1
        assert images.to_rgb(overlays[0]).shape == (480, 640, 3)

    def test_the_robot_looks_then_the_policy_acts_until_stopped(self, client, truth):
        session, began = client.session, time.time()
        chunks = session.record(ActionChunk, names.CHUNKS)

        def act():
            client.send(Goal(subtasks=[CLICKS]))
            session.wait(lambda: client.finished or any(chunk.simulation_only for chunk in chunks), PATIENCE_SEC)
            tasks.stop(session)
            return client.result()

        assert despite_load(lambda: self.finish(client, Goal(mode=Goal.LOOK_ONLY))).message == "done"
        assert look.has_arrived(truth.motion(began)[-1])
        result = despite_load(act)
        assert any(chunk.simulation_only for chunk in chunks), result.message

        session.wait(lambda: any("arm_stop_command" in last.kinds for last in truth.commands(began)[-1:]), PATIENCE_SEC)
        halted = truth.commands(began)[-1].time
        session.wait(lambda: len(truth.motion(halted + 1.0)) > 10, PATIENCE_SEC)
        assert travel_m(truth, halted + 1.0) < 0.01

    def test_an_estop_ends_the_task_and_the_next_stands_the_robot_up_with_what_it_holds(self, client, truth):
        session, statuses = client.session, client.session.record(DriverStatus, names.DRIVER_STATUS)

        def until_available():
            now = time.time()
            session.wait(lambda: statuses and to_seconds(statuses[-1].header.stamp) > now, PATIENCE_SEC)
            session.wait(lambda: not statuses[-1].unavailable.code, PATIENCE_SEC)

        def interrupted():
            truth.press_estop(False)
            truth.reset(carrying=True)
            until_available()
            began = time.time()
            client.send(Goal(mode=Goal.LOOK_ONLY))
            client.wait(lambda: any("arm_cartesian_command" in command.kinds for command in truth.commands(began)))
            truth.press_estop(True)
            return client.result()

        result = despite_load(interrupted)
        assert result.code == Code.ROBOT_FAULT and "e-stop" in result.message
        assert truth.is_carrying()

        truth.reset(carrying=True, seated=True)  # As a real robot lies after an e-stop.
        truth.press_estop(False)
        until_available()
        assert not truth.motors_on()
        assert despite_load(lambda: self.finish(client, Goal(mode=Goal.LOOK_ONLY))).message == "done"
        first, *_, last = truth.motion()
        assert last.fixed_from_body[2, 3] - first.fixed_from_body[2, 3] == pytest.approx(SIT_M, abs=0.02)
        assert truth.is_carrying()
