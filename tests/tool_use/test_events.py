import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_sim.icub import show
from saga_sim.icub.table import ACTIONS, RATE_HZ, Table
from saga_tool_use.classifier import Status
from saga_tool_use.events import Watcher
from saga_tool_use.tracking import Pair

from .drawings import cloth, trial, with_ball

QUICK = settings(max_examples=40, deadline=None, derandomize=True)


def events(*phases):
    """Of (image, seconds) at 10 Hz. An image of None is a gap in the stream."""
    watcher, frames = Watcher(), [image for image, seconds in phases for _ in range(round(10 * seconds))]
    found = (watcher.add(index / 10, [image]) for index, image in enumerate(frames) if image is not None)
    return [event for event in found if event]


def with_arm(image):
    return cv2.rectangle(image.copy(), (120, 0), (140, 70), (240, 190, 160), -1)


@QUICK
@given(st.integers(0, 99), st.floats(0, 6.28), st.floats(6, 40), st.floats(0.6, 1.3), st.integers(-4, 4))
def test_a_move_is_measured_through_head_jitter_and_exposure(seed, angle, length, exposure, jitter):
    table, shift = cloth(seed), np.round(length * np.array([np.cos(angle), np.sin(angle)]))
    after = np.roll(with_ball(table, shift + np.array([80, 60])), jitter, axis=1)
    pair = Pair.of(with_ball(table, (80, 60)), cv2.convertScaleAbs(after, alpha=exposure))
    assert pair.moved
    assert np.allclose(pair.move.shift, shift, atol=1.5)


@QUICK
@given(st.integers(0, 99), st.integers(-60, 60), st.integers(-30, 30), st.floats(-8, 8), st.floats(0.4, 1.8))
def test_head_and_light_move_nothing(seed, pan, tilt, roll, exposure):
    room = with_ball(cloth(seed, (320, 240)), (160, 120))
    turn = cv2.getRotationMatrix2D((160, 120), roll, 1) + np.array([[0, 0, pan], [0, 0, tilt]])
    turned = cv2.convertScaleAbs(cv2.warpAffine(room, turn, (320, 240)), alpha=exposure)
    assert not Pair.of(room[60:180, 80:240], turned[60:180, 80:240]).moved


def test_a_shadow_that_swings_round_is_no_move():
    def lit_from(side):
        shade = with_ball(np.full((120, 160, 3), 255, np.uint8), (80 + 13 * side, 62), (130, 130, 130), 9) / 255
        return with_ball((cloth(0) * 1.8 * shade).astype(np.uint8), (80, 60))

    assert not Pair.of(lit_from(-1), lit_from(1)).moved


def test_a_grey_object_on_a_grey_table_moves():
    assert Pair.of(*(with_ball(cloth(0), (x, 60), (30, 30, 30)) for x in (60, 90))).moved


def test_a_trial_is_one_event_with_its_times():
    before, after = trial(0)
    (event,) = events((before * 0, 1), (before, 2), (with_arm(before), 0.3), (after, 9))
    assert (event.started, event.ended) == pytest.approx((2.9, 4.0), abs=0.11)
    assert np.array_equal(event.pairs[0].before.image, before)


def test_an_arm_that_rests_in_view_is_waited_for():
    before, after = trial(0)
    (event,) = events((before, 1), (with_arm(before), 2), (with_arm(after), 2), (after, 2))
    assert np.array_equal(event.pairs[0].before.image, before)
    assert np.array_equal(event.pairs[0].after.image, after)


def test_bringing_and_taking_things_and_what_was_not_seen_are_no_events():
    before, after = trial(0)
    assert not events((cloth(0), 1), (before, 1), (with_arm(before), 5), (before, 5), (cloth(0), 1))
    assert not events((before, 1), (None, 4), (after, 1))


def test_a_simulated_session_gives_each_trial_once_and_nothing_else(shipped):
    watcher, stamp = Watcher(), 0.0
    for act in show.acts(seed=100, trials=3, stillness_sec=60):
        found = [event for image in act.frames if (event := watcher.add(stamp := stamp + 1 / RATE_HZ, [image]))]
        verdicts = [shipped.classify(event.pairs) for event in found]
        assert [(verdict.tool, verdict.action) for verdict in verdicts] == ([act.truth] if act.truth else []), act.title


@pytest.mark.parametrize(("action", "axis", "sign"), [("left_to_right", 0, -1), ("pull", 1, -1)])
def test_directions_are_the_facing_operators(action, axis, sign):
    table = Table("ruler", action, 1)
    before, start = table.image(), table.position
    list(table.use_tool())
    assert (table.position - start) @ ACTIONS[action] > 0.04
    assert sign * Pair.of(before, table.image()).move.shift[axis] > 5


def test_nothing_but_the_tool_tells_the_tool():
    assert np.array_equal(Table("ruler", "pull", 5).image(), Table("spatula", "push", 5).image())


def test_the_classifier_declines_instead_of_guessing(shipped):
    table = Table("ruler", "pull", 1)
    before, again = table.image(), table.image()
    list(table.use_tool())
    pair = Pair.of(before, table.image())
    verdict = shipped.classify([pair])
    assert (verdict.status, verdict.text) == (Status.RECOGNIZED, "ruler, pull")
    assert sum(verdict.tool_probabilities.values()) == pytest.approx(1)

    assert shipped.classify([Pair.of(before, again)]).text == "nothing moved"
    assert "unlike the training data" in shipped.classify([Pair.of(*trial(0))]).text
    doubted = shipped.classify([pair], min_confidence=1.0)
    assert (doubted.status, doubted.tool, doubted.action) == (Status.UNSURE, "", "")
    tool = cv2.resize(cv2.dilate(pair.newcomer.mask(), np.ones((5, 5))), (320, 240))[..., None]
    by_hand = shipped.classify([Pair.of(before, np.where(tool, again, pair.after.image))])
    assert by_hand.status is Status.UNSURE
    list(table.turn_head(0.3))
    assert "head moved" in shipped.classify([Pair.of(before, table.image())]).text
