import numpy as np
import pytest

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_core.follower import SWAY_M, TICK_SEC, Follower
from saga_core.gate import Gate, Limits, UnsafeMotion
from saga_core.robot import RobotState

LIMITS = Limits()
BODY, HAND = poses.from_parts((0, 0, 0.52)), poses.from_parts((0.7, 0, 0.8))


def moved(pose, x=0.0, y=0.0, z=0.0):
    return poses.from_parts((x, y, z)) @ pose


class Robot:
    """Does what it is told, `lag` ticks later."""

    def __init__(self, lag=0):
        self.follower = Follower(Gate(LIMITS, 0.0, np.zeros(3)))
        self.sent, self.lag = [Action(BODY, HAND, False)], lag

    @property
    def now(self):
        return 100 + (len(self.sent) - 1) * TICK_SEC

    def state(self, ticks_ago=0):
        action = self.sent[max(0, len(self.sent) - 1 - self.lag - ticks_ago)]
        return RobotState(self.now - ticks_ago * TICK_SEC, action.fixed_from_body, action.fixed_from_hand, 1.0)

    def accept(self, actions, stamp=None):
        self.follower.accept(Chunk.from_actions("goal", stamp or self.now, actions), self.state(), self.now)

    def run(self, ticks):
        for _ in range(ticks):
            waypoints = self.follower.command(self.state(), self.now)
            assert all(self.now < waypoint.time <= self.now + 0.3 + 1e-9 for waypoint in waypoints)
            self.sent.append(waypoints[0].action if waypoints else self.sent[-1])

    def steps(self, part):
        return np.diff([getattr(action, f"fixed_from_{part}")[:3, 3] for action in self.sent], axis=0)


def onwards(state, speed_mps):
    """Walk along x, hand and all."""
    shifts = speed_mps * STEP_SEC * np.arange(1, 9)
    return [Action(moved(state.fixed_from_body, x), moved(state.fixed_from_hand, x), False, walk=True) for x in shifts]


def test_actions_are_reached_when_they_are_due_and_then_nothing_is_sent():
    robot = Robot()
    assert robot.follower.command(robot.state(), robot.now) == []
    robot.accept([Action(BODY, moved(HAND, y=0.04), False), Action(BODY, moved(HAND, y=0.04, z=0.06), True)])
    robot.run(4)
    assert robot.steps("hand") == pytest.approx(np.array([[0, 0.02, 0]] * 2 + [[0, 0, 0.03]] * 2))
    assert [action.gripper_closed for action in robot.sent[1:]] == [False, False, True, True]
    assert robot.follower.command(robot.state(), robot.now + 0.01) == []


def test_a_slow_inference_causes_no_lunge():
    robot = Robot()
    seen = robot.state()
    robot.run(9)
    robot.accept(onwards(seen, 0.25), seen.stamp)
    robot.run(7)
    assert robot.steps("hand")[:, 0].max() == pytest.approx(LIMITS.hand_speed_mps * TICK_SEC)
    assert robot.steps("body")[:, 0].max() == pytest.approx(LIMITS.body_speed_mps * TICK_SEC)


def test_a_chunk_that_is_too_old_is_refused_and_one_that_was_overtaken_is_ignored():
    robot = Robot()
    with pytest.raises(UnsafeMotion, match="old"):
        robot.accept(onwards(robot.state(), 0.1), robot.now - 60)
    robot.accept(onwards(robot.state(), 0.1))
    robot.accept(onwards(robot.state(), -0.1), robot.now - 0.2)
    robot.run(4)
    assert robot.steps("hand")[:, 0] == pytest.approx(0.01)


@pytest.mark.parametrize("seed", range(30))
def test_seams_cause_no_rollback_whatever_the_lag_and_latency(seed):
    rng = np.random.default_rng(seed)
    robot = Robot(lag=rng.integers(4))
    for _ in range(20):
        seen = robot.state(ticks_ago=rng.integers(3))
        robot.accept(onwards(seen, rng.uniform(0.1, 0.25)), seen.stamp)
        robot.run(rng.integers(1, 4))
    for part in ("hand", "body"):
        assert robot.steps(part)[:, 0].min() > -1e-9
        assert robot.steps(part)[:, 0].sum() > 0.15


def test_a_source_may_turn_back():
    robot = Robot()
    robot.accept(onwards(robot.state(), 0.2))
    robot.run(4)
    robot.accept(onwards(robot.state(), -0.2))
    robot.run(4)
    assert robot.steps("hand")[4:, 0] == pytest.approx(-0.02)


def test_a_part_that_overshot_comes_back_to_where_its_source_converges():
    robot = Robot(lag=2)
    robot.accept(onwards(robot.state(), 0.25))
    robot.run(5)
    for _ in range(6):
        start = robot.state().fixed_from_hand
        robot.accept([Action(BODY, poses.interpolate(moved(HAND, 0.09), start, 0.5**k), False) for k in range(1, 9)])
        robot.run(2)
    assert robot.sent[-1].fixed_from_hand[0, 3] == pytest.approx(0.79, abs=0.005)


def test_planted_feet_allow_a_crouch_but_neither_a_stroll_nor_a_spin():
    robot = Robot()
    robot.accept([Action(moved(BODY, z=-0.15), HAND, False)] * 8)
    robot.run(16)
    assert robot.sent[-1].fixed_from_body[2, 3] == pytest.approx(0.37)
    for _ in range(10):
        robot.accept([Action(moved(robot.state().fixed_from_body, y=0.03), HAND, False)])
        robot.run(2)
    assert 0.05 < robot.sent[-1].fixed_from_body[1, 3] <= SWAY_M
    robot.accept([Action(robot.state().fixed_from_body @ poses.from_euler((0, 0, 0), yaw=1.5), HAND, False)] * 8)
    robot.run(16)
    assert poses.heading(robot.sent[-1].fixed_from_body) == pytest.approx(0)


def test_a_hand_that_is_held_back_ends_the_motion():
    robot = Robot(lag=1000)
    robot.accept(onwards(robot.state(), 0.2))
    with pytest.raises(UnsafeMotion, match="in its way"):
        robot.run(16)
    assert robot.steps("hand")[:, 0].sum() < LIMITS.hand_tracking_m + 0.03


@pytest.mark.parametrize("seed", range(10))
def test_setpoints_keep_the_speed_limits_across_chunks_at_irregular_times(seed):
    rng = np.random.default_rng(seed)
    follower, now, hand = Follower(Gate(LIMITS, 0.0, np.zeros(3))), 100.0, HAND
    for _ in range(60):
        state = RobotState(now, BODY, hand, 1.0)
        targets = [poses.from_euler(rng.uniform(-0.12, 0.12, 3), *rng.normal(0, 0.5, 3)) for _ in range(4)]
        actions = [Action(BODY, HAND @ target, False) for target in targets]
        follower.accept(Chunk.from_actions("goal", now - rng.uniform(0, 0.5), actions), state, now)
        first = follower.command(state, now)[0].action.fixed_from_hand
        assert poses.distance(hand, first) <= LIMITS.hand_speed_mps * TICK_SEC + 1e-9
        assert poses.angle(hand, first) <= LIMITS.hand_turn_rps * TICK_SEC + 1e-6
        fraction = rng.uniform(0.05, 1)
        now, hand = now + fraction * TICK_SEC, poses.interpolate(hand, first, fraction)
