"""Faults while the robot carries something, judged by the simulator's own log."""

from dataclasses import replace

import numpy as np
import pytest

from saga_core.errors import Code
from saga_spot import clock, pilot
from saga_spot.pilot import Rules

from .rigs import LIMITS, RULES, STOP


@pytest.fixture
def carry(sim, start):
    """Gives a rig whose goal "a" is moving the object. Whatever the test does, the object is not dropped."""

    def carry(**rules):
        sim.referee.reset(carrying=True)
        rig = start(**rules)
        rig.gripper_closed = True
        rig.move("a")
        return rig

    yield carry
    assert sim.referee.is_carrying()


def test_a_silent_heartbeat_ends_the_goal_for_good(sim, carry):
    rig = carry(heartbeat_age_sec=1.5)
    rig.beat = None
    assert rig.failure("a").code == Code.NODE_SILENT
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.beat = "a"
    rig.assert_still()


def test_the_robot_waits_for_a_heartbeat_that_falters(sim, carry, monkeypatch):
    rig = carry()
    monkeypatch.setattr(pilot, "FALTERING", 0.3 / RULES.heartbeat_age_sec)
    rig.beat = None
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.assert_still()
    assert rig.pilot.failure is None
    rig.move("a")


FAULTS = {
    "link cut": ({"offline": True}, {"offline": False}, "cannot reach"),
    "frozen camera": ({"frozen": {"frontleft"}}, {"frozen": ()}, "frozen"),
    "failing camera": ({"failing": {"frontleft"}}, {"failing": ()}, "failed"),
    "fall": ({"fallen": True}, {"fallen": False}, "behaviour fault"),
    "clock jump": ({"skew_sec": 3600.0}, {}, "clock"),
    "time sync": ({"time_sync_fails": True}, {"time_sync_fails": False}, "does not synchronise"),
}


@pytest.mark.parametrize("fault", [*FAULTS, "e-stop", "lease taken", "restart"])
def test_a_fault_ends_the_goal_with_its_cause_and_a_new_one_works_afterwards(sim, carry, operator, monkeypatch, fault):
    monkeypatch.setattr(clock, "RESYNC_SEC", 0.8)
    rig = carry(depth_age_sec=2.0 if "camera" in fault else RULES.depth_age_sec)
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


def test_a_slow_link_ends_the_goal(sim, carry):
    rig = carry(limits=replace(LIMITS, state_age_sec=1.5))
    sim.referee.set_faults(delay_sec=1.6)
    assert rig.failure("a").code in (Code.ROBOT_UNREACHABLE, Code.NO_SENSOR_DATA)
    sim.referee.set_faults(delay_sec=0.0)
    sim.until(lambda: any(command.kinds == STOP for command in sim.commands()))
    rig.assert_still()


def test_bad_chunks_end_their_goal_and_never_reach_the_robot(sim, carry):
    rig = carry()
    for reason, spoil in {
        "not finite": lambda chunk: replace(chunk, vectors=chunk.vectors * np.nan),
        "jumps": lambda chunk: replace(chunk, vectors=chunk.vectors + 5 * np.eye(21)[9]),
        "old": lambda chunk: replace(chunk, stamp=chunk.stamp - 180),
    }.items():
        rig.move(reason)
        rig.chunks, commands = "", rig.pilot.commands
        sim.until(lambda sent=commands: rig.pilot.commands > sent + 1)  # No good chunk is still on its way.
        rig.pilot.offer(spoil(sim.circling(reason, rig.monitor.state.robot, gripper_closed=False)))
        assert reason in str(rig.failure(reason))
        sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.assert_still()


def test_the_rest_of_a_silent_sources_chunk_is_not_followed(sim, carry):
    rig = carry(chunk_gap_sec=Rules().chunk_gap_sec)
    rig.chunks, last = "", sim.circling("a", rig.monitor.state.robot, gripper_closed=True)
    rig.pilot.offer(replace(last, step_sec=60.0))
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.assert_still()
    assert rig.pilot.failure is None
    rig.move("a")


def test_the_robot_waits_for_a_camera_that_falters(sim, carry):
    rig = carry()
    sim.referee.set_faults(frozen={"frontleft"})
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    rig.assert_still()
    assert rig.pilot.failure is None
