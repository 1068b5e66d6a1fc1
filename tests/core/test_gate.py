from dataclasses import replace

import numpy as np
import pytest

from saga_core import poses
from saga_core.chunks import Action, Chunk
from saga_core.errors import Code, SagaError
from saga_core.gate import Gate, Limits, UnsafeMotion
from saga_core.robot import RobotState

FLOOR, NOW = -0.4, 1000.0
LIMITS = Limits()
GATE = Gate(LIMITS, FLOOR, np.zeros(3))


def at(hand=(0.7, 0, 0.8), body=(0, 0, 0.52), **body_angles):
    """Heights are above the floor."""
    lift = np.array([0, 0, FLOOR])
    return Action(poses.from_euler(body + lift, **body_angles), poses.from_parts(hand + lift), False)


def avoiding(*points):
    return replace(GATE, avoid=np.array(points, np.float32) + np.float32([0, 0, FLOOR]))


STATE = RobotState(NOW, at().fixed_from_body, at().fixed_from_hand, 1.0)
CHUNK = Chunk.from_actions("goal", NOW, [at(), at((0.75, 0, 0.8))])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e308])
def test_a_wild_number_in_any_pose_is_refused(value):
    GATE.check_chunk(CHUNK, STATE, NOW)
    for column in range(18):
        vectors = CHUNK.vectors.copy()
        vectors[1, column] = value
        with pytest.raises(UnsafeMotion):
            GATE.check_chunk(replace(CHUNK, vectors=vectors), STATE, NOW)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"stamp": NOW - 120}, "120.0 s old"),
        ({"stamp": NOW + 3600}, "clocks"),
        ({"stamp": np.nan}, "not finite"),
        ({"step_sec": 0.0}, "not positive"),
        ({"vectors": np.empty((0, 21))}, "1 to 1000"),
        ({"vectors": np.zeros((2, 20))}, "21 numbers"),
        ({"vectors": np.tile(at().to_vector(), (1001, 1))}, "1 to 1000"),
        ({"vectors": np.zeros((2, 21))}, "no rotation"),
        ({"vectors": at((0.7, 0.6, 0.8)).to_vector()[None]}, "jumps 0.6 m"),
        ({"vectors": np.stack([at().to_vector(), at(body=(2, 0, 0.52)).to_vector()])}, "jumps 2 m"),
    ],
)
def test_a_bad_chunk_is_refused_with_its_reason(change, reason):
    with pytest.raises(UnsafeMotion, match=reason):
        GATE.check_chunk(replace(CHUNK, **change), STATE, NOW)


@pytest.mark.parametrize("stamp", [NOW - 0.6, NOW + 3600, np.nan])
def test_a_state_from_another_time_is_no_sensor_data(stamp):
    with pytest.raises(SagaError) as refusal:
        GATE.check_tracking(at(), replace(STATE, stamp=stamp), NOW)
    assert refusal.value.code == Code.NO_SENSOR_DATA


def test_tracking_errors_name_the_part():
    GATE.check_tracking(at((0.8, 0, 0.8), (0.2, 0, 0.52)), STATE, NOW)
    with pytest.raises(UnsafeMotion, match=r"hand is 0\.20 m"):
        GATE.check_tracking(at((0.9, 0, 0.8)), STATE, NOW)
    with pytest.raises(UnsafeMotion, match=r"body is 0\.40 m"):
        GATE.check_tracking(at(body=(0.4, 0, 0.52)), STATE, NOW)


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (at((1.4, 0, 0.8)), "out of reach"),
        (at((0.6, 0, 0.01)), "floor"),
        (at(body=(0, 0, 0.2)), "too low"),
        (at(body=(0, 0, 0.9)), "too high"),
        (at(roll=0.5), "too steep"),
        (at((3.1, 0, 0.8), (2.4, 0, 0.52)), "geofence"),
        (at((np.nan, 0, 0.8)), "not finite"),
    ],
)
def test_a_forbidden_place_is_refused(target, reason):
    with pytest.raises(UnsafeMotion, match=reason):
        GATE.advance(at(), target, 100.0)


def test_a_hand_that_is_too_low_may_rise_but_not_sink():
    low = at((0.6, 0, 0.005))
    assert GATE.advance(low, at((0.6, 0, 0.01)), 0.1).fixed_from_hand[2, 3] == pytest.approx(FLOOR + 0.01)
    with pytest.raises(UnsafeMotion, match="floor"):
        GATE.advance(low, at((0.6, 0, 0.004)), 0.1)


def test_the_hand_may_leave_what_it_avoids_but_not_approach_it():
    gate = avoiding((0.75, 0, 0.8))
    assert gate.advance(at(), at((0.69, 0, 0.8)), 0.1).fixed_from_hand[0, 3] == pytest.approx(0.69)
    with pytest.raises(UnsafeMotion, match=r"hand.*avoid"):
        gate.advance(at(), at((0.71, 0, 0.8)), 0.1)


def test_a_body_that_stands_near_something_does_not_excuse_the_hand():
    gate = avoiding((0.0, 0.25, 0.3), (0.8, 0, 0.8))
    with pytest.raises(UnsafeMotion, match=r"hand.*avoid"):
        gate.advance(at(), at((0.74, 0, 0.8)), 0.1)


def test_a_long_step_cannot_pass_through_what_it_avoids():
    with pytest.raises(UnsafeMotion, match="avoid"):
        avoiding((0.7, 0.15, 0.8)).advance(at(), at((0.7, 0.3, 0.8)), 1.0)


def test_the_body_does_not_walk_into_what_it_avoids():
    with pytest.raises(UnsafeMotion, match=r"body.*avoid"):
        avoiding((0.0, 0.4, 0.1)).advance(at(), at(body=(0, 0.1, 0.52)), 0.1)


@pytest.mark.parametrize("seed", range(10))
def test_whatever_is_let_through_keeps_every_limit(seed):
    rng = np.random.default_rng(seed)
    gate, now, passed = avoiding(*rng.uniform((0.9, -0.5, 0), (1.3, 0.5, 1), (30, 3))), at(), 0
    for step in range(200):
        if step % 20 == 0:
            body = at(body=rng.normal((0, 0, 0.52), 0.15), yaw=rng.normal(), pitch=rng.normal(0, 0.3)).fixed_from_body
            target = Action(body, poses.from_euler(rng.normal((0.8, 0, 0.1), 0.5), *rng.normal(size=3)), False)
        try:
            then = gate.advance(now, target, 0.1)
        except UnsafeMotion:
            continue
        hand = then.fixed_from_hand[:3, 3]
        assert poses.distance(now.fixed_from_hand, then.fixed_from_hand) <= 0.1 * LIMITS.hand_speed_mps + 1e-9
        assert poses.angle(now.fixed_from_hand, then.fixed_from_hand) <= 0.1 * LIMITS.hand_turn_rps + 1e-6
        assert poses.distance(now.fixed_from_body, then.fixed_from_body) <= 0.1 * LIMITS.body_speed_mps + 1e-9
        assert poses.angle(now.fixed_from_body, then.fixed_from_body) <= 0.1 * LIMITS.body_turn_rps + 1e-6
        assert hand[2] >= FLOOR + LIMITS.floor_clearance_m
        assert np.linalg.norm(gate.avoid - hand, axis=1).min() >= LIMITS.avoid_clearance_m
        now, passed = then, passed + 1
    assert passed >= 20
