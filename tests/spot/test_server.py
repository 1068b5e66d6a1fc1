"""The simulator, as the plain SDK sees it."""

import math
import time

import cv2
import numpy as np
import pytest
from bosdyn.api.image_pb2 import Image
from bosdyn.client import auth, estop, exceptions, frame_helpers, image, lease, power, robot_command
from bosdyn.client.robot_command import RobotCommandBuilder as Build

from saga_core import poses
from saga_sim.tasks import TASKS
from saga_spot import kinematics


@pytest.fixture
def commander(operator):
    operator.time_sync.wait_for_sync(30)
    operator.ensure_client("lease").acquire()
    operator.power_on()
    return operator.ensure_client("robot-command")


def tree(robot):
    return robot.ensure_client("robot-state").get_robot_state().kinematic_state.transforms_snapshot


def test_only_the_owner_can_read_the_login(sim):
    assert sim.run_folder.stat().st_mode & 0o077 == 0
    assert [path.stat().st_mode & 0o077 for path in sim.run_folder.iterdir()] == [0, 0]


def test_the_referee_knows_the_seeds_trial(sim):
    assert sim.referee.instruction() == TASKS["table_pick_place"].trial(10000).instruction
    assert not sim.referee.succeeded()
    assert sim.referee.spectator().std() > 10


def test_only_the_identity_is_open_before_login(tablet):
    assert tablet.get_id().species == "spot"
    with pytest.raises(exceptions.UnauthenticatedError):
        tablet.list_services()


def test_six_failed_logins_lock_out_the_right_password(sim, tablet):
    for _ in range(6):
        with pytest.raises(auth.InvalidLoginError):
            tablet.authenticate(sim.login.username, "wrong")
    with pytest.raises(auth.TemporarilyLockedOutError):
        tablet.authenticate(sim.login.username, sim.login.password)


def test_a_token_can_be_refreshed(operator):
    before = operator.user_token
    operator.authenticate_with_token(before)
    assert operator.user_token != before
    assert operator.list_services()


def test_the_state_has_the_real_frame_tree(operator):
    snapshot = tree(operator)
    assert frame_helpers.validate_frame_tree_snapshot(snapshot)
    parents = {child: edge.parent_frame_name for child, edge in snapshot.child_to_parent_edge_map.items()}
    children = ("odom", "vision", "flat_body", "feet_center", "hand", "arm0.link_wr1", "link_wr1")
    assert parents == {"body": "", "gpe": "odom", **dict.fromkeys(children, "body")}
    assert frame_helpers.get_a_tform_b(snapshot, "gpe", "body").z == pytest.approx(0.52, abs=0.01)
    assert frame_helpers.get_a_tform_b(snapshot, "arm0.link_wr1", "hand").x == pytest.approx(0.19557)


def test_the_sdks_own_point_cloud_finds_the_floor(operator):
    (response,) = operator.ensure_client("image").get_image_from_sources(["frontleft_depth_in_visual_frame"])
    shot = response.shot
    odom_from_camera = frame_helpers.get_a_tform_b(shot.transforms_snapshot, "odom", shot.frame_name_image_sensor)
    heights = odom_from_camera.transform_cloud(image.depth_image_to_pointcloud(response, max_dist=2.0))[:, 2]
    floor_z = frame_helpers.get_a_tform_b(tree(operator), "odom", "gpe").z
    assert np.percentile(heights, 20) == pytest.approx(floor_z, abs=0.02)


def test_raw_colour_is_rgb_and_jpeg_shows_the_same(operator):
    requests = [
        image.build_image_request("frontleft_fisheye_image", 95, form, Image.PIXEL_FORMAT_RGB_U8)
        for form in (Image.FORMAT_RAW, Image.FORMAT_JPEG)
    ]
    raw, jpeg = (
        np.frombuffer(r.shot.image.data, np.uint8) for r in operator.ensure_client("image").get_image(requests)
    )
    assert np.abs(raw.reshape(480, 640, 3).astype(int) - cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1]).mean() < 3


def test_one_unknown_source_fails_the_whole_call(operator):
    with pytest.raises(image.UnknownImageSourceError):
        operator.ensure_client("image").get_image_from_sources(["hand_color_image", "periscope"])


def test_commands_need_the_lease_a_synchronised_clock_and_power(sim, operator):
    operator.time_sync.wait_for_sync(30)
    client, leases = operator.ensure_client("robot-command"), operator.ensure_client("lease")
    first = leases.acquire()
    with pytest.raises(lease.ResourceAlreadyClaimedError):
        leases.acquire()
    with pytest.raises(robot_command.NotPoweredOnError):
        client.robot_command(Build.synchro_stand_command())
    operator.power_on()
    robot_command.blocking_stand(client)

    request = client._get_robot_command_request(operator.lease_wallet.advance().lease_proto, Build.stop_command())
    request.clock_identifier = "never synchronised"
    response = client._stub.RobotCommand(request)
    assert response.status == response.STATUS_NO_TIMESYNC

    leases.take()
    with pytest.raises(exceptions.LeaseUseError):
        client.robot_command(Build.stop_command(), lease=first.lease_proto)
    assert [command.refusal for command in sim.commands()] == ["NOT_POWERED_ON", "", "NO_TIMESYNC", "NO_LEASE"]


def test_the_estop_cuts_power_and_its_release_does_not_restore_it(sim, operator, commander):
    with pytest.raises(estop.MotorsOnError):
        estop.EstopEndpoint(operator.ensure_client("estop"), "mine", 9).force_simple_setup()
    sim.referee.press_estop(True)
    assert operator.is_estopped()
    with pytest.raises(power.EstoppedError):
        operator.power_on()
    sim.referee.press_estop(False)
    assert not operator.is_powered_on()


def test_an_estop_endpoint_that_falls_silent_cuts_power(sim, operator):
    endpoint = estop.EstopEndpoint(operator.ensure_client("estop"), "mine", 1.5)
    endpoint.force_simple_setup()
    assert operator.is_estopped()
    operator.ensure_client("lease").acquire()
    endpoint.allow()
    operator.power_on()
    sim.until(lambda: not sim.referee.motors_on())


def test_bad_commands_get_the_robots_errors(commander):
    walk = Build.synchro_se2_trajectory_point_command(0, 0, 0, "odom")
    for command, end_time, error in (
        (walk, None, robot_command.ExpiredError),
        (walk, 5.0, robot_command.ExpiredError),
        (walk, time.time() + 3600, robot_command.TooDistantError),
        (Build.arm_pose_command(0.7, 0, 0.5, 1, 0, 0, 0, "spot/odom"), None, robot_command.UnknownFrameError),
        (Build.arm_pose_command(math.nan, 0, 0.5, 1, 0, 0, 0, "body"), None, exceptions.InvalidRequestError),
        (Build.selfright_command(), None, robot_command.UnsupportedError),
    ):
        with pytest.raises(error):
            commander.robot_command(command, end_time)


def test_a_walk_ends_at_its_end_time_and_carries_the_arm(sim, operator, commander):
    start, end_time = sim.state(), time.time() + 1.0
    away = Build.synchro_trajectory_command_in_body_frame(-20, 0, 0, tree(operator))
    commander.robot_command(away, end_time)
    assert sim.travel_m(end_time + 0.5) < 0.01
    end = sim.state()
    assert 0.02 < poses.distance(start.fixed_from_body, end.fixed_from_body) < 1.7
    before, after = (poses.invert(state.fixed_from_body) @ state.fixed_from_hand for state in (start, end))
    assert poses.distance(before, after) < 0.01


def test_a_part_that_a_command_leaves_out_goes_on(sim, commander):
    reach = commander.robot_command(Build.arm_pose_command(0.75, 0.1, 0.45, 1, 0, 0, 0, "body", seconds=0.8))
    commander.robot_command(Build.claw_gripper_open_fraction_command(0.5))
    assert robot_command.block_until_arm_arrives(commander, reach, 30)
    sim.until(lambda: abs(sim.state().gripper_open - 0.5) < 0.02)
    target = sim.state().fixed_from_body @ poses.from_parts((0.75, 0.1, 0.45))
    sim.until(lambda: poses.distance(sim.state().fixed_from_hand, target) < 0.01)
    assert kinematics.finger_angle(sim.state().gripper_open) == pytest.approx(-math.pi / 4, abs=0.04)
