"""Who may move the robot and when it stops, judged by the simulator's own log."""

import time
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

from .rigs import LIMITS, NOTHING, RULES, STOP


def test_by_default_the_robot_is_only_watched_while_the_tablet_drives(sim, start, operator):
    operator.ensure_client("lease").acquire()
    rig = start(enable_motion=Rules().enable_motion)
    rig.beat = rig.chunks = "a"
    assert rig.failure("a").code == rig.pilot.unavailable().code == Code.MOTION_DISABLED
    rig.running.close()
    calls = sim.referee.calls()
    assert calls["AcquireLease"] == 1
    assert not calls.keys() & {"TakeLease", "RetainLease", "ReturnLease", "PowerCommand", "RobotCommand"}


def test_an_armed_driver_leaves_the_robot_seated_until_a_goal_has_a_chunk(sim, start):
    sim.referee.reset(seated=True)
    rig = start()
    rig.beat = "a"
    sim.until(lambda: sim.referee.calls()["RetainLease"])
    rig.running.close()
    assert not sim.referee.calls().keys() & {"PowerCommand", "RobotCommand"}

    rig = start()
    rig.stand()
    assert [command.kinds for command in sim.commands()] == [("stand_request",)]
    state = rig.monitor.state
    assert state.fixed_from_body[2, 3] - state.floor_z == pytest.approx(0.52, abs=0.01)


def test_a_driver_that_is_stopped_while_it_powers_on_does_not_stand_the_robot(sim, start, monkeypatch):
    rig, power_on = start(), Control.power_on
    monkeypatch.setattr(Control, "power_on", lambda control: (power_on(control), rig.pilot.interrupt()))
    rig.beat = rig.chunks = "a"
    assert "the driver was stopped" in str(rig.failure("a"))
    assert sim.referee.motors_on() and not sim.commands()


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
    walked = begin.fixed_from_body @ poses.from_euler((-0.05, y, 0.08), pitch=-0.15, yaw=y)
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


def test_a_walk_does_not_expire_before_its_last_waypoint(sim, connect):
    control, state = Control(connect(), LIMITS), sim.state()
    for stage in (control.acquire, control.power_on):
        stage()
    back = state.fixed_from_body @ poses.from_parts((-0.1, 0, 0))
    actions = [Action(body, state.fixed_from_hand, True, walk=True) for body in (state.fixed_from_body, back)]
    sim.referee.set_faults(delay_sec=0.15)
    now = time.time()
    control.follow([Waypoint(now + 0.1, actions[0]), Waypoint(now + 10, actions[1])], now, back[2, 3] - 0.52)
    sim.until(lambda: poses.distance(sim.state().fixed_from_body, state.fixed_from_body) > 0.003)


def test_the_lease_is_kept_fresh_and_no_call_waits_the_sdks_30_seconds(sim, start):
    rig = start()
    sim.until(lambda: sim.referee.calls()["RetainLease"] >= 2)
    rig.move("a")
    rig.running.close()
    timeouts = sim.referee.timeouts_sec()
    del timeouts["TimeSyncUpdate"]  # It has a thread of its own.
    assert "RobotCommand" in timeouts and max(timeouts.values()) < 25


def test_of_a_backlog_only_the_newest_chunk_is_followed(sim, connect):
    link = connect()
    monitor = Monitor(link, [])
    pilot = Pilot(Control(link, LIMITS), monitor, RULES)
    pilot.start()
    chunk = sim.circling("a", monitor.state.robot)
    pilot.heartbeat("stand", NOTHING)
    pilot.offer(replace(chunk, goal_id="stand"))
    pilot.step()
    for age_sec in range(200, -1, -1):
        pilot.offer(replace(chunk, stamp=time.time() - age_sec))
    pilot.heartbeat("a", NOTHING)
    pilot.step()
    assert (pilot.failure, len(sim.trajectories())) == (None, 1)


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
    rig.stand()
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
        sim.until(sim.commands)
    else:
        assert "allow_simulation_only:=true" in str(rig.failure("a"))
        assert not sim.referee.motors_on()


def test_the_floor_is_the_robots_ground_plane(sim, start):
    hand_height_m = sim.state().fixed_from_hand[2, 3] - sim.state().fixed_from_body[2, 3] + 0.52
    rig = start(limits=replace(LIMITS, floor_clearance_m=hand_height_m - 0.1))
    rig.stand()
    state, rig.beat = rig.monitor.state.robot, "a"
    down = Action(state.fixed_from_body, state.fixed_from_hand @ poses.from_parts((0.2, 0, -0.3)), False)
    rig.pilot.offer(Chunk.from_actions("a", state.stamp, [down] * 3, step_sec=3.0))
    assert "floor" in str(rig.failure("a"))
    assert 0.02 < state.fixed_from_hand[2, 3] - sim.state().fixed_from_hand[2, 3] < 0.11


def test_the_hand_stops_short_of_what_the_heartbeat_says_to_avoid(sim, start):
    rig = start()
    rig.stand()
    state = rig.monitor.state.robot
    beyond = poses.from_parts(0.2 * state.fixed_from_body[:3, 0]) @ state.fixed_from_hand
    rig.avoid = beyond[None, :3, 3]
    rig.beat = "a"
    rig.pilot.offer(Chunk.from_actions("a", state.stamp, [Action(state.fixed_from_body, beyond, False)] * 20, 1.0))
    assert "avoid" in str(rig.failure("a"))
    rig.assert_still()
    assert poses.distance(sim.state().fixed_from_hand, beyond) > LIMITS.avoid_clearance_m
