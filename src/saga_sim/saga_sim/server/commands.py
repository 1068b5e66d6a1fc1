"""The robot command service: who may command, and what each command means for the setpoints."""

import math
import time
from collections import deque
from collections.abc import Sequence

import numpy as np
from bosdyn.api.basic_command_pb2 import RobotCommandFeedbackStatus
from bosdyn.api.robot_command_pb2 import RobotCommandResponse
from bosdyn.api.spot.robot_command_pb2 import MobilityParams

from saga_core import poses
from saga_core.poses import Pose
from saga_sim.server import frames
from saga_sim.server.access import Access
from saga_sim.server.faults import Faults
from saga_sim.server.leases import Leases
from saga_sim.server.motion import Track
from saga_sim.server.power import Power
from saga_sim.server.realtime import Realtime
from saga_sim.server.referee import LOG_LENGTH, Command
from saga_spot import geometry, kinematics
from saga_spot.geometry import BODY, ODOM, VISION, Message

TOO_DISTANT_SEC = 300.0
BODY_SPEED_MPS, BODY_TURN_RPS, HAND_SPEED_MPS, HAND_TURN_RPS = 1.6, 1.5, 2.5, 6.0
"""Limits for commands that set none."""


class Refusal(Exception):
    """Its argument names a status of `RobotCommandResponse`."""


class Commands:
    def __init__(self, realtime: Realtime, access: Access, leases: Leases, power: Power, faults: Faults) -> None:
        self.log: deque[Command] = deque(maxlen=LOG_LENGTH)
        self._realtime, self._motion = realtime, realtime.motion
        self._nominal_z = realtime.floor_z + kinematics.STANDING_HEIGHT_M
        self._access, self._leases, self._power, self._faults = access, leases, power, faults
        self._count = 0
        self._running: dict[str, tuple[int, str]] = {}

    def RobotCommand(self, request: Message, response: Message) -> None:
        now, parts = time.time(), _parts(request.command)
        refusal, horizon_sec = "", 0.0
        try:
            self._admit(request, response)
            horizon_sec = self._start(request.command, parts, now)
            self._count += 1
            self._running.update({part: (self._count, kind) for part, kind in parts.items()})
            response.status, response.robot_command_id = response.STATUS_OK, self._count
        except Refusal as error:
            refusal = str(error)
            if refusal != "NO_LEASE":
                response.status = RobotCommandResponse.Status.Value(f"STATUS_{refusal}")
        self.log.append(Command(now, request.header.client_name, tuple(parts.values()), horizon_sec, refusal))

    def RobotCommandFeedback(self, request: Message, response: Message) -> None:
        """Feedback on the parts that still run that command. It is judged by the setpoints."""
        parts = {part: kind for part, (number, kind) in self._running.items() if number == request.robot_command_id}
        motion, feedback = self._motion, response.feedback.synchronized_feedback
        processing = RobotCommandFeedbackStatus.STATUS_PROCESSING
        if not parts:
            feedback.mobility_command_feedback.status = RobotCommandFeedbackStatus.STATUS_COMMAND_OVERRIDDEN
        if "mobility" in parts:
            mobility, arrived = feedback.mobility_command_feedback, _arrived(motion.body, motion.fixed_from_body)
            expired = not arrived and motion.body is not None and time.time() > motion.body.expires
            mobility.status = RobotCommandFeedbackStatus.STATUS_COMMAND_TIMED_OUT if expired else processing
            if parts["mobility"] == "stand_request":
                stand = mobility.stand_feedback
                stand.status = stand.STATUS_IS_STANDING if arrived else stand.STATUS_IN_PROGRESS
            elif parts["mobility"] == "se2_trajectory_request":
                walk = mobility.se2_trajectory_feedback
                walk.status = walk.STATUS_STOPPED if arrived else walk.STATUS_IN_PROGRESS
                walk.body_movement_status = walk.BODY_STATUS_SETTLED if arrived else walk.BODY_STATUS_MOVING
        if "arm" in parts:
            feedback.arm_command_feedback.status = processing
            arm, arrived = (
                feedback.arm_command_feedback.arm_cartesian_feedback,
                _arrived(motion.arm, motion.fixed_from_hand),
            )
            arm.status = arm.STATUS_TRAJECTORY_COMPLETE if arrived else arm.STATUS_IN_PROGRESS
        if "gripper" in parts:
            feedback.gripper_command_feedback.status = processing
            claw = feedback.gripper_command_feedback.claw_gripper_feedback
            reading = self._realtime.reading
            short = claw.STATUS_APPLYING_FORCE if reading.holding else claw.STATUS_IN_PROGRESS
            claw.status = claw.STATUS_AT_GOAL if abs(reading.state.gripper_open - motion.gripper_open) < 0.02 else short
        if "full_body" in parts:
            response.feedback.full_body_feedback.status = processing

    def _admit(self, request: Message, response: Message) -> None:
        for passes, refusal in (
            (self._leases.use(request.lease, response.lease_use_result), "NO_LEASE"),
            (self._access.is_synchronised(request.clock_identifier), "NO_TIMESYNC"),
            (self._power.motors_on, "NOT_POWERED_ON"),
            (not self._faults.fallen, "BEHAVIOR_FAULT"),
            (not self._faults.docked, "DOCKED"),
        ):
            if not passes:
                raise Refusal(refusal)

    def _start(self, command: Message, parts: dict[str, str], now: float) -> float:
        """Start every part or none. Returns how many seconds ahead the command reaches."""
        motion, request = self._motion, command.synchronized_command
        body, arm, gripper = motion.body, motion.arm, motion.gripper_open
        if not parts:
            raise Refusal("INVALID_REQUEST")
        for part, kind in parts.items():
            if part == "full_body" and kind in ("stop_request", "safe_power_off_request"):
                body = arm = None
            elif kind == "stop_request":
                body = None
            elif kind == "stand_request":
                body = self._stand(request.mobility_command, now)
            elif kind == "se2_trajectory_request":
                body = self._walk(request.mobility_command, now)
            elif kind == "arm_stop_command":
                arm = None
            elif kind == "arm_cartesian_command" and not self._faults.armless:
                arm = self._reach(request.arm_command.arm_cartesian_command, now)
            elif kind == "claw_gripper_command" and not self._faults.armless:
                points = request.gripper_command.claw_gripper_command.trajectory.points
                if not points or not math.isfinite(points[-1].point):
                    raise Refusal("INVALID_REQUEST")
                gripper = kinematics.gripper_opening(points[-1].point)
            else:
                raise Refusal("UNSUPPORTED")
        new = [track for track in (body, arm) if track is not None and track not in (motion.body, motion.arm)]
        motion.body, motion.arm, motion.gripper_open = body, arm, gripper
        if "safe_power_off_request" in parts.values():
            self._power.motors_on = False
        return max((track.times[-1] - now for track in new), default=0.0)

    def _stand(self, mobility: Message, now: float) -> Track:
        control = _params(mobility).body_control
        if control.HasField("body_pose"):
            root, trajectory = self._frame(control.body_pose.root_frame_name), control.body_pose.base_offset_rt_root
        else:
            root = geometry.footprint(self._motion.fixed_from_body, self._nominal_z)
            trajectory = control.base_offset_rt_footprint
            if not trajectory.points:
                trajectory.points.add().pose.rotation.w = 1
        path = [root @ geometry.from_proto(point.pose) for point in trajectory.points]
        return self._track(trajectory, path, now, BODY_SPEED_MPS, BODY_TURN_RPS)

    def _walk(self, mobility: Message, now: float) -> Track:
        request, params = mobility.se2_trajectory_request, _params(mobility)
        if request.se2_frame_name not in (ODOM, VISION, BODY):
            raise Refusal("UNKNOWN_FRAME")
        expires = self._faults.local_time(request.end_time)
        if not now < expires < now + TOO_DISTANT_SEC:
            raise Refusal("EXPIRED" if expires <= now else "TOO_DISTANT")
        root = geometry.footprint(self._frame(request.se2_frame_name), self._nominal_z)
        offsets = [geometry.from_proto(point.pose) for point in params.body_control.base_offset_rt_footprint.points]
        path = []
        for index, point in enumerate(request.trajectory.points):
            place = poses.from_euler((point.pose.position.x, point.pose.position.y, 0), yaw=point.pose.angle)
            path.append(root @ place @ (offsets[min(index, len(offsets) - 1)] if offsets else np.eye(4)))
        speed, turn = BODY_SPEED_MPS, BODY_TURN_RPS
        if params.vel_limit.HasField("max_vel"):
            most = params.vel_limit.max_vel
            speed, turn = min(speed, most.linear.x, most.linear.y), min(turn, most.angular)
        return self._track(request.trajectory, path, now, speed, turn, expires)

    def _reach(self, request: Message, now: float) -> Track:
        root = self._frame(request.root_frame_name) @ geometry.from_proto(request.root_tform_task)
        tool_from_hand: Pose = np.eye(4)
        if request.HasField("wrist_tform_tool"):
            tool_from_hand = poses.invert(geometry.from_proto(request.wrist_tform_tool)) @ kinematics.WRIST_FROM_HAND
        trajectory = request.pose_trajectory_in_task
        path = [root @ geometry.from_proto(point.pose) @ tool_from_hand for point in trajectory.points]
        speed, turn = request.max_linear_velocity.value, request.max_angular_velocity.value
        return self._track(trajectory, path, now, speed or HAND_SPEED_MPS, turn or HAND_TURN_RPS)

    def _frame(self, name: str) -> Pose:
        known = frames.command_frames(self._motion.fixed_from_body)
        if name not in known:
            raise Refusal("UNKNOWN_FRAME")
        return known[name]

    def _track(
        self,
        trajectory: Message,
        path: Sequence[Pose],
        now: float,
        speed: float,
        turn: float,
        expires: float = math.inf,
    ) -> Track:
        if not path or not np.isfinite(path).all() or not math.isfinite(speed + turn):
            raise Refusal("INVALID_REQUEST")
        start = self._faults.local_time(trajectory.reference_time) if trajectory.HasField("reference_time") else now
        times = [start + point.time_since_reference.ToNanoseconds() * 1e-9 for point in trajectory.points]
        if times[-1] > now + TOO_DISTANT_SEC:
            raise Refusal("TOO_DISTANT")
        return Track(times, path, max(speed, 1e-9), max(turn, 1e-9), expires)


def _parts(command: Message) -> dict[str, str]:
    """The kind of request for each part of the robot that a command addresses."""
    both = command.synchronized_command
    requests = {
        "full_body": command.full_body_command,
        "mobility": both.mobility_command,
        "arm": both.arm_command,
        "gripper": both.gripper_command,
    }
    return {part: kind for part, request in requests.items() if (kind := request.WhichOneof("command"))}


def _params(mobility: Message) -> Message:
    params = MobilityParams()
    mobility.params.Unpack(params)
    return params


def _arrived(track: Track | None, pose: Pose) -> bool:
    return track is None or (poses.distance(track.path[-1], pose) < 1e-3 and poses.angle(track.path[-1], pose) < 1e-2)
