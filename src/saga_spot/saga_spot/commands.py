"""Gated waypoints as Spot's synchronised commands. Times are local: the SDK adds the clock skew when it sends."""

from collections.abc import Sequence

from bosdyn.api import geometry_pb2, robot_command_pb2, trajectory_pb2
from bosdyn.api.spot.robot_command_pb2 import HINT_AUTO, MobilityParams

from saga_core import poses
from saga_core.follower import Waypoint
from saga_core.gate import Limits
from saga_core.poses import Pose
from saga_spot import geometry, kinematics
from saga_spot.geometry import Message

HEADROOM = 1.25
"""The robot enforces our speed limits too, this much higher so that it can make up for a command's time in transit."""


def follow(waypoints: Sequence[Waypoint], now: float, frame: str, floor_z: float, limits: Limits) -> Message:
    """Body, arm and gripper in one command. The first waypoint's flags apply; obstacle avoidance stays on."""
    command = robot_command_pb2.RobotCommand()
    parts, first = command.synchronized_command, waypoints[0].action
    times = [waypoint.time for waypoint in waypoints]
    bodies = [waypoint.action.fixed_from_body for waypoint in waypoints]

    params = MobilityParams(locomotion_hint=HINT_AUTO)
    if first.walk:
        parts.mobility_command.se2_trajectory_request.se2_frame_name = frame
        _walk(parts.mobility_command.se2_trajectory_request.trajectory, bodies, times, now)
        _limit_speed(params.vel_limit, limits)
        nominal_z = floor_z + kinematics.STANDING_HEIGHT_M
        offsets = [poses.invert(geometry.footprint(body, nominal_z)) @ body for body in bodies]
        _trace(params.body_control.base_offset_rt_footprint, offsets, times, now)
        params.body_control.rotation_setting = params.body_control.ROTATION_SETTING_ABSOLUTE
    else:
        parts.mobility_command.stand_request.SetInParent()
        params.body_control.body_pose.root_frame_name = frame
        _trace(params.body_control.body_pose.base_offset_rt_root, bodies, times, now)
    parts.mobility_command.params.Pack(params)

    arm = parts.arm_command.arm_cartesian_command
    arm.root_frame_name = frame
    _trace(arm.pose_trajectory_in_task, [waypoint.action.fixed_from_hand for waypoint in waypoints], times, now)
    arm.max_linear_velocity.value = HEADROOM * limits.hand_speed_mps
    arm.max_angular_velocity.value = HEADROOM * limits.hand_turn_rps
    arm.max_pos_tracking_error.value = limits.hand_tracking_m

    claw = parts.gripper_command.claw_gripper_command
    claw.trajectory.points.add(point=kinematics.finger_angle(0.0 if first.gripper_closed else 1.0))
    claw.maximum_open_close_velocity.value = kinematics.FINGER_SPEED_RPS
    return command


def stop() -> Message:
    """Stop body and arm. The gripper is left out, so it goes on with its last command and keeps what it holds."""
    command = robot_command_pb2.RobotCommand()
    command.synchronized_command.mobility_command.stop_request.SetInParent()
    command.synchronized_command.arm_command.arm_stop_command.SetInParent()
    return command


def _trace(trajectory: Message, path: Sequence[Pose], times: Sequence[float], now: float) -> None:
    """Straight lines between the poses, since those are what the gate checked."""
    trajectory.pos_interpolation = trajectory_pb2.POS_INTERP_LINEAR
    trajectory.ang_interpolation = trajectory_pb2.ANG_INTERP_LINEAR
    _timed(trajectory, [geometry.to_proto(pose) for pose in path], times, now)


def _walk(trajectory: Message, path: Sequence[Pose], times: Sequence[float], now: float) -> None:
    trajectory.interpolation = trajectory_pb2.POS_INTERP_LINEAR
    places = [geometry_pb2.SE2Pose(position={"x": p[0, 3], "y": p[1, 3]}, angle=poses.heading(p)) for p in path]
    _timed(trajectory, places, times, now)


def _timed(trajectory: Message, points: Sequence[Message], times: Sequence[float], now: float) -> None:
    trajectory.reference_time.FromNanoseconds(round(now * 1e9))
    for point, time in zip(points, times, strict=True):
        trajectory.points.add(pose=point).time_since_reference.FromNanoseconds(round((time - now) * 1e9))


def _limit_speed(limit: Message, limits: Limits) -> None:
    """Every number is set, because one that is left out counts as 0."""
    for velocity, scale in ((limit.max_vel, HEADROOM), (limit.min_vel, -HEADROOM)):
        velocity.linear.x = velocity.linear.y = scale * limits.body_speed_mps
        velocity.angular = scale * limits.body_turn_rps
