from dataclasses import replace

import numpy as np
import pytest
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from saga_interfaces.msg import Heartbeat
from tf2_msgs.msg import TFMessage

from saga_bags.nodes.player import Player
from saga_core import poses
from saga_core.errors import SagaError
from saga_ros import names
from saga_ros.nodes import qos, sensors
from saga_ros.transforms import to_seconds

from . import recordings as r
from .checks import assert_plain


@pytest.fixture
def play(session, tmp_path):
    players = []

    def start(sent, **values):
        values["bag"] = str(r.write(tmp_path / "bag", r.in_order(sent), "SQLITE3"))
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        players.append(Player(context=session.context, parameter_overrides=overrides))
        session.executor.add_node(players[0])
        players[0].start()
        return players[0]

    yield start
    players[0].close()


def test_a_named_robot_on_another_clock_plays_as_the_driver_would(session, play):
    second = r.Sent("/tf_static", 0.1, r.tf(0.1, ("spot/body", "spot/head", poses.from_parts((1, 0, 0)))))
    command = r.Sent("/spot/cmd_vel", 0.5, r.new("geometry_msgs/Twist"))
    sent = [replace(one, at=one.at + 3600) for one in (*r.spot(name="spot"), second, command)]
    player = play(sent, loop=True, start_sec=0.3, rate=2.0, follow_task=True)
    clock, taken = session.record(Clock, "/clock"), []
    assert player.health()[1].startswith("waiting")
    assembler = sensors.Feed(session.node, sensors.FeedParameters(("hand",)), True, taken.append).assembler
    session.wait(lambda: assembler.jumps and clock, 60)

    frames = [round((snapshot.stamp - r.EPOCH - 0.11) / 0.2) for snapshot in taken]
    assert_plain(taken, frames)
    assert min(frames) >= 1
    assert all(0.2 < to_seconds(tick.clock) - r.EPOCH < 1.5 for tick in clock)
    late = session.record(TFMessage, "/tf_static", qos.STATIC_TRANSFORMS)
    session.wait(lambda: late, 60)
    assert {stamped.child_frame_id for stamped in late[0].transforms} == {r.SENSOR, "head"}
    published = {publisher.topic_name.lstrip("/") for publisher in player.publishers}
    sensor_topics = {topic.lstrip("/") for topic in assembler.layout.topics(color=True)}
    assert published == sensor_topics | {"clock", "diagnostics", "parameter_events"}
    np.testing.assert_allclose(assembler.transforms.lookup("body", "head", 0)[:3, 3], (1, 0, 0))


def test_it_stands_still_unless_a_task_is_acting(session, play):
    play(r.spot(), loop=True, follow_task=True)
    clock, heartbeats = session.record(Clock, "/clock"), session.node.create_publisher(Heartbeat, names.HEARTBEAT, 1)

    def distinct_times(goal_id):
        heartbeats.publish(Heartbeat(goal_id=goal_id))
        return len({to_seconds(tick.clock) for tick in clock[-10:]})

    session.wait(lambda: len(clock) >= 10, 60)
    assert distinct_times("") == 1
    session.wait(lambda: distinct_times("goal") == 10, 60)
    session.wait(lambda: distinct_times("") == 1, 60)


def test_it_ends_with_the_bag_and_status_0(session, play):
    player = play(r.spot(), rate=100.0)
    assert session.wait(lambda: player.failure, 60).code == 0


def test_a_bag_that_cannot_give_a_frame_is_refused_at_the_start(play):
    with pytest.raises(SagaError, match="no transform from odom"):
        play(r.without(r.spot(), "/tf_static"))
