"""Who may move the robot and when it stops, judged by the simulator's own log."""

import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from bosdyn.api.estop_pb2 import EstopConfig
from bosdyn.api.spot.robot_command_pb2 import MobilityParams

from saga_core import poses
from saga_core.chunks import Action, Chunk
from saga_core.errors import Code, SagaError
from saga_core.follower import Waypoint
from saga_core.gate import Limits
from saga_spot import commands
from saga_spot.control import Control
from saga_spot.monitor import Monitor
from saga_spot.pilot import Pilot, Rules
from saga_spot.threads import Loop

# Ages are generous, so that a loaded machine trips none; the test of each one tightens it.
LIMITS = Limits(chunk_age_sec=10.0, state_age_sec=10.0)
RULES = Rules(enable_motion=True, limits=LIMITS, heartbeat_age_sec=20.0, depth_age_sec=20.0)
STOP = ("stop_request", "arm_stop_command")
NOTHING = np.empty((0, 3))


class Rig:
    """A pilot, and a stand-in for executive and policy that keeps sending whatever happens."""

    def __init__(self, sim, link, rules, stack):
        self.sim, self.crashes = sim, []
        self.beat, self.chunks, self.avoid, self.gripper_closed = "", "", NOTHING, False
        self.monitor = Monitor(link, ["frontleft"])
        self.pilot = Pilot(Control(link, rules.limits), self.monitor, rules)
        self.monitor.poll_images()
        self.running = stack.enter_context(ExitStack())
        for step, period_sec in ((self.monitor.poll_state, 0.05), (self.monitor.poll_images, 0.2), (self.send, 0.1)):
            stack.callback(Loop(step, period_sec, self.crashes.append).close)
        self.running.callback(self.pilot.finish)
        self.pilot.start()
        self.running.callback(Loop(self.pilot.step, 0, self.crashes.append).close)

    def send(self):
        if self.beat is not None:
            self.pilot.heartbeat(self.beat, self.avoid)
        state = self.monitor.state.robot
        if self.chunks and abs(state.stamp - time.time()) < 5:
            self.pilot.offer(self.sim.circling(self.chunks, state, self.gripper_closed))

    def move(self, goal_id):
        start, since = self.sim.state(), time.time()
        self.beat = self.chunks = goal_id
        self.sim.until(lambda: self.sim.trajectories(since))
        self.sim.until(lambda: poses.distance(start.fixed_from_hand, self.sim.state().fixed_from_hand) > 0.02)

    def failure(self, goal_id):
        self.sim.until(lambda: self.pilot.failure and self.pilot.failure[0] == goal_id)
        return self.pilot.failure[1]

    def assert_still(self):
        since = time.time()
        assert self.sim.travel_m(since + 0.4, 0.2) < 0.005
        assert not self.sim.trajectories(since)


@pytest.fixture
def start(sim, connect):
    rigs = []

    def start(fixed_frame="odom", **rules):
        rigs.append(Rig(sim, connect(fixed_frame), replace(RULES, **rules), stack))
        return rigs[-1]

    with ExitStack() as stack:
        yield start
    assert not any(rig.crashes for rig in rigs)
    assert not sim.referee.calls().keys() & {"RegisterEstopEndpoint", "EstopCheckIn"}


def test_by_default_the_robot_is_only_watched_while_the_tablet_drives(sim, start, operator):
    operator.ensure_client("lease").acquire()
    rig = start(enable_motion=Rules().enable_motion)
    rig.beat = rig.chunks = "a"
    assert rig.failure("a").code == rig.pilot.unavailable().code == Code.MOTION_DISABLED
    rig.running.close()
    calls = sim.referee.calls()
    assert calls["AcquireLease"] == 1
    assert not calls.keys() & {"TakeLease", "RetainLease", "ReturnLease", "PowerCommand", "RobotCommand"}


def test_a_lease_that_is_held_is_not_taken(sim, start, operator):
    operator.ensure_client("lease").acquire()
    with pytest.raises(SagaError, match="controlled by another client"):
        start()
    assert sim.referee.lease_owner().startswith("tablet")


def test_without_an_operators_estop_nothing_is_powered(sim, start, operator):
    client = operator.ensure_client("estop")
    client.set_config(EstopConfig(), client.get_config().unique_id)
    with pytest.raises(SagaError, match="no e-stop endpoint"):
        start()
    assert not sim.referee.calls().keys() & {"AcquireLease", "PowerCommand"}
    assert sim.referee.calls()["SetEstopConfig"] == 1


@pytest.mark.parametrize(("fault", "message"), [("docked", "undock"), ("fallen", "fault"), ("armless", "no arm")])
def test_a_robot_that_is_not_ready_is_left_alone(sim, start, fault, message):
    sim.referee.set_faults(**{fault: True})
    with pytest.raises(SagaError, match=message):
        start()
    assert not sim.referee.calls().keys() & {"AcquireLease", "PowerCommand"}


@pytest.mark.parametrize(("fixed_frame", "skew_sec", "y"), [("odom", 3600.0, 0.15), ("vision", -3600.0, -0.15)])
def test_body_hand_and_gripper_go_where_a_chunk_says(sim, start, fixed_frame, skew_sec, y):
    sim.referee.set_faults(skew_sec=skew_sec)
    rig = start(fixed_frame)
    rig.beat, begin = "a", rig.monitor.state.robot
    walked = begin.fixed_from_body @ poses.from_euler((-0.05, y, 0), yaw=y)
    leaning = walked @ poses.from_euler((0.02, 0, -y / 3), roll=y)
    hand = walked @ poses.from_euler((0.7, 0, 0.45), pitch=0.3)
    for body, walk in ((walked, True), (leaning, False)):

        def arrived(body=body, walk=walk):
            now = rig.monitor.state.robot
            rig.pilot.offer(Chunk.from_actions("a", now.stamp, [Action(body, hand, walk, walk)] * 4))
            errors = np.abs([now.fixed_from_body - body, now.fixed_from_hand - hand])
            return errors.max() < 0.01 and abs(now.gripper_open - (not walk)) < 0.02

        sim.until(arrived)
    sent = sim.trajectories()
    assert {command.kinds[0] for command in sent} == {"se2_trajectory_request", "stand_request"}
    assert 0.1 < max(command.horizon_sec for command in sent) <= 0.3


def test_walking_keeps_obstacle_avoidance_and_limits_every_direction():
    action = Action(poses.from_parts((0, 0, 0.52)), poses.from_parts((0.7, 0, 0.8)), False, walk=True)
    params = MobilityParams()
    command = commands.follow([Waypoint(10.1, action)], 10.0, "odom", 0.0, Limits())
    command.synchronized_command.mobility_command.params.Unpack(params)
    assert not params.HasField("obstacle_params")
    for limit, sign in ((params.vel_limit.max_vel, 1), (params.vel_limit.min_vel, -1)):
        assert np.array([limit.linear.x, limit.linear.y, limit.angular]) * sign == pytest.approx([0.375, 0.375, 0.75])


def test_only_the_heartbeats_goal_moves_and_an_ended_goal_never_resumes(sim, start):
    rig = start()
    rig.beat, rig.chunks = "a", "another"
    rig.pilot.refuse("another", SagaError("not ours to report"))
    rig.assert_still()
    rig.move("a")
    rig.beat = ""
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.beat = "a"
    rig.assert_still()
    assert rig.pilot.failure is None
    rig.move("b")


def test_a_chunk_that_overtakes_its_heartbeat_is_followed(sim, start):
    rig = start()
    rig.pilot.offer(sim.circling("a", rig.monitor.state.robot))
    rig.beat = "a"
    sim.until(sim.trajectories)


@pytest.mark.parametrize("gripper_closed", [False, True])
def test_finishing_stops_the_robot_keeps_the_gripper_and_returns_the_lease(sim, start, gripper_closed):
    rig = start()
    rig.gripper_closed = gripper_closed
    rig.move("a")
    rig.running.close()
    assert sim.commands()[-1].kinds == STOP
    rig.assert_still()
    assert sim.state().gripper_open == pytest.approx(1 - gripper_closed, abs=0.02)
    assert (sim.referee.lease_owner(), sim.referee.motors_on()) == ("", True)


@pytest.mark.parametrize("allowed", [False, True])
def test_simulation_only_motion_needs_the_second_switch(sim, start, allowed):
    rig = start(simulation_only=allowed)
    rig.beat = "a"
    rig.pilot.offer(sim.circling("a", rig.monitor.state.robot), simulation_only=True)
    if allowed:
        sim.until(sim.trajectories)
    else:
        assert "allow_simulation_only:=true" in str(rig.failure("a"))
        assert not sim.trajectories()


def test_bad_chunks_end_their_goal_and_never_reach_the_robot(sim, start):
    rig = start()
    state = rig.monitor.state.robot
    good = sim.circling("", state)
    for reason, chunk in {
        "not finite": replace(good, vectors=good.vectors * np.nan),
        "jumps": replace(good, vectors=good.vectors + 5 * np.eye(21)[9]),
        "old": replace(good, stamp=good.stamp - 180),
    }.items():
        rig.beat = reason
        rig.pilot.offer(replace(chunk, goal_id=reason))
        assert reason in str(rig.failure(reason))
    assert not sim.trajectories()


def test_the_floor_is_the_robots_ground_plane(sim, start):
    hand_height_m = sim.state().fixed_from_hand[2, 3] - sim.state().fixed_from_body[2, 3] + 0.52
    rig = start(limits=replace(LIMITS, floor_clearance_m=hand_height_m - 0.1))
    state, rig.beat = rig.monitor.state.robot, "a"
    down = Action(state.fixed_from_body, poses.from_parts((0, 0, -0.3)) @ state.fixed_from_hand, False)
    rig.pilot.offer(Chunk.from_actions("a", state.stamp, [down] * 3, step_sec=3.0))
    assert "floor" in str(rig.failure("a"))
    assert 0.02 < state.fixed_from_hand[2, 3] - sim.state().fixed_from_hand[2, 3] < 0.11


def test_the_hand_stops_short_of_what_the_heartbeat_says_to_avoid(sim, start):
    rig = start()
    state = rig.monitor.state.robot
    beyond = poses.from_parts(0.2 * state.fixed_from_body[:3, 0]) @ state.fixed_from_hand
    rig.avoid = beyond[None, :3, 3]
    rig.beat = "a"
    rig.pilot.offer(Chunk.from_actions("a", state.stamp, [Action(state.fixed_from_body, beyond, False)] * 20, 1.0))
    assert "avoid" in str(rig.failure("a"))
    rig.assert_still()
    assert poses.distance(sim.state().fixed_from_hand, beyond) > LIMITS.avoid_clearance_m


def test_a_silent_heartbeat_ends_the_goal_for_good(sim, start):
    rig = start(heartbeat_age_sec=1.5)
    rig.move("a")
    rig.beat = None
    assert rig.failure("a").code == Code.NODE_SILENT
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.beat = "a"
    rig.assert_still()


FAULTS = {
    "link cut": ({"offline": True}, {"offline": False}, "cannot reach"),
    "frozen camera": ({"frozen": {"frontleft"}}, {"frozen": ()}, "frozen"),
    "failing camera": ({"failing": {"frontleft"}}, {"failing": ()}, "failed"),
    "fall": ({"fallen": True}, {"fallen": False}, "behaviour fault"),
    "clock jump": ({"skew_sec": 3600.0}, {}, "clock"),
}


@pytest.mark.parametrize("fault", [*FAULTS, "e-stop", "lease taken", "restart"])
def test_a_fault_ends_the_goal_with_its_cause_and_a_new_goal_works_after_recovery(sim, start, operator, fault):
    rig = start(depth_age_sec=3.0 if "camera" in fault else RULES.depth_age_sec)
    rig.move("a")
    if fault == "e-stop":
        sim.referee.press_estop(True)
        assert "e-stop" in str(rig.failure("a"))
        sim.referee.press_estop(False)
    elif fault == "lease taken":
        leases = operator.ensure_client("lease")
        lease = leases.take()
        assert "lease was lost" in str(rig.failure("a"))
        leases.retain_lease(lease)
        rig.beat = rig.chunks = "too soon"
        assert "another client" in str(rig.failure("too soon"))
        leases.return_lease(lease)
    elif fault == "restart":
        sim.referee.restart()
        assert rig.failure("a").code in (Code.ROBOT_UNREACHABLE, Code.ROBOT_FAULT)
    else:
        begin, end, cause = FAULTS[fault]
        sim.referee.set_faults(**begin)
        assert cause in str(rig.failure("a"))
        sim.referee.set_faults(**end)
    rig.assert_still()
    assert sim.referee.motors_on() == (fault not in ("e-stop", "restart"))
    sim.until(lambda: rig.pilot.unavailable() is None)
    rig.move("b")
    assert sim.referee.calls()["TakeLease"] == (fault == "lease taken")


def test_a_slow_link_ends_the_goal(sim, start):
    rig = start(limits=replace(LIMITS, state_age_sec=1.5))
    rig.move("a")
    sim.referee.set_faults(delay_sec=1.6)
    assert rig.failure("a").code in (Code.ROBOT_UNREACHABLE, Code.NO_SENSOR_DATA)
    sim.referee.set_faults(delay_sec=0.0)
    sim.until(lambda: any(command.kinds == STOP for command in sim.commands()))
    rig.assert_still()
