"""The driver beside a stand-in for spot_ros2."""

import time

import pytest
from std_msgs.msg import Empty

from saga_ros import names
from saga_ros.clients.session import Session
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_sim.server import frames
from saga_spot.kinematics import CAMERAS

from .rigs import STOP, Executive


@pytest.mark.parametrize("name", ["", "rex"])
def test_ours_only_commands_and_stops_for_the_others_frozen_camera(sim, spot_ros2, launch, session, name):
    prefix = f"{name}/" if name else ""
    spot_ros2(sim.run_folder, name)
    beside = {"publish_sensors": False, "cameras": "[hand]", "depth_age_sec": 4.0}
    launch(simulator=sim.run_folder, name=name, enable_motion=True, **beside)
    executive = Executive(sim, session, prefix)
    assert executive.run(until=lambda: len(sim.trajectories()) > 3) is None

    published = {topic for topic, _ in session.node.get_publisher_names_and_types_by_node("driver", f"/{name}")}
    plumbing = {"/rosout", "/parameter_events", f"/{prefix}driver/transition_event", names.DIAGNOSTICS}
    assert published - plumbing == {f"/{prefix}{names.DRIVER_STATUS}"}
    assert "ListImageSources" not in sim.referee.calls()

    sim.referee.set_faults(frozen={"hand"})
    assert f"/{prefix}depth_registered/hand/image is frozen" in str(executive.run())
    sim.until(lambda: sim.commands()[-1].kinds == STOP)
    assert sim.travel_m(time.time() + 0.3, 0.1) < 0.005
    assert (sim.referee.calls()["AcquireLease"], sim.referee.calls()["TakeLease"]) == (1, 0)


def test_its_topics_make_true_snapshots_and_the_full_driver_refuses_to_start(sim, spot_ros2, launch):
    spot_ros2(sim.run_folder, "rex", CAMERAS)
    with Session("test", "rex") as session:
        snapshots = []
        Feed(session.node, FeedParameters(frame_prefix="rex/"), True, snapshots.append)
        snapshot, truth = session.wait(lambda: snapshots, 120)[-1], sim.state()
    assert snapshot.state.fixed_from_hand == pytest.approx(truth.fixed_from_hand, abs=2e-3)
    for frame in snapshot.frames:
        mount, camera = frames.fixed_from_mount(frame.camera, truth), CAMERAS[frame.camera]
        assert frame.fixed_from_camera == pytest.approx(mount @ camera.parent_from_camera, abs=2e-3)

    driver = launch(simulator=sim.run_folder, name="rex", enable_motion=True)
    assert driver.wait(120) == 2
    assert "already publishes /rex/status/feet; stop it, or pass driver:=spot_ros2" in driver.stderr.read()
    assert not sim.referee.calls().keys() & {"AcquireLease", "PowerCommand"}


def test_a_second_driver_is_refused_and_the_first_gives_way_to_spot_ros2(sim, launch, session):
    first = launch(simulator=sim.run_folder, enable_motion=True)
    Executive(sim, session)
    second = launch(simulator=sim.run_folder, publish_sensors=False)
    assert second.wait(120) == 2 and "another SAGA driver" in second.stderr.read()
    assert first.poll() is None

    session.node.create_publisher(Empty, "status/feet", 1)
    assert first.wait(60) == 2 and "driver:=spot_ros2" in first.stderr.read()
    assert sim.referee.lease_owner() == ""
