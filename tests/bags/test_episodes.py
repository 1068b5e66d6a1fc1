import math

import pytest

from saga_bags.bag import Bag
from saga_bags.episodes import end_marker, find_episodes, start_marker
from saga_bags.survey import survey
from saga_core.errors import SagaError
from saga_core.subtasks import Click, Subtask

from .recordings import in_order, marker, spot, write_mcap

MUG, CLICK = Subtask({"grasp": "mug"}, "slowly"), Subtask({"place": Click("hand", 3, 4)})
MARKERS = [(0.1, end_marker()), (0.2, start_marker(MUG)), (0.4, end_marker()), (0.6, start_marker(CLICK))]


@pytest.fixture
def episodes(tmp_path):
    def find(markers, *arguments):
        with Bag(write_mcap(tmp_path / "a.mcap", in_order(spot() + [marker(*one) for one in markers]))) as bag:
            found = find_episodes(bag, *arguments, topic=survey(bag).markers)
        return [(round(episode.start, 6), round(episode.end, 6), episode.subtask) for episode in found]

    return find


def test_an_unmarked_bag_is_one_episode(episodes):
    assert episodes([], MUG, 0.5) == [(0.5, math.inf, MUG)]


def test_an_episode_ends_at_its_marker_the_next_start_or_the_end(episodes):
    assert episodes([*MARKERS, (0.9, start_marker())]) == [(0.2, 0.4, MUG), (0.6, 0.9, CLICK), (0.9, math.inf, None)]


def test_a_span_cuts_episodes_and_given_roles_replace_theirs(episodes):
    assert episodes(MARKERS, MUG, 0.5, 0.8) == [(0.6, 0.8, MUG)]


@pytest.mark.parametrize(
    ("markers", "span", "message"),
    [
        (MARKERS, (0.45, 0.55), "none of the bag's 2 marked episodes"),
        ([], (1, 0.5), "before the end"),
        ([], (math.nan, 1), "must be 0 or more"),
        ([], (1.7e9, math.inf), "only 1.3 s long"),
        ([(0.3, "go")], (), "marker at 0.3 s on /saga/episode: 'go' is not like"),
        ([(0.3, '{"event": "start", "roles": {"grasp": 3}}')], (), "is not like"),
        ([(0.3, '{"event": "start", "roles": {"grab": "mug"}}')], (), "unknown role 'grab'"),
    ],
)
def test_bad_spans_and_markers(episodes, markers, span, message):
    with pytest.raises(SagaError, match=message):
        episodes(markers, None, *span)
