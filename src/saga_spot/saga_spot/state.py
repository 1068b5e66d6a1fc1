"""What Spot reports about itself, in local time and the fixed frame."""

from collections.abc import Mapping
from dataclasses import dataclass

from bosdyn.api import robot_state_pb2

from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_spot import geometry
from saga_spot.connection import TIMEOUT_SEC, Connection
from saga_spot.geometry import BODY, GROUND, HAND, Message

NO_ARM = "this Spot has no arm, so it can only be watched"
_LIMBS = {"arm0": "arm", "fl": "front_left", "fr": "front_right", "hl": "rear_left", "hr": "rear_right"}
_LEG_JOINTS = {"hx": "hip_x", "hy": "hip_y", "kn": "knee"}


@dataclass(frozen=True, eq=False)
class SpotState:
    """One reading. A Spot without an arm has no wrist and no `robot`.

    Attributes:
        floor_z: Height of the robot's ground plane estimate in the fixed frame.
        joints: By spot_ros2's name: radians, radians a second and newton metres.
        fault: What an operator must clear before the robot can move; empty if nothing.
    """

    stamp: float
    fixed_from_body: Pose
    body_from_wrist: Pose | None
    robot: RobotState | None
    floor_z: float
    joints: Mapping[str, tuple[float, float, float]]
    holding: bool
    powered: bool
    fault: str


def read_state(connection: Connection, timeout_sec: float = TIMEOUT_SEC) -> SpotState:
    with connection.explained():
        message = connection.client("robot-state").get_robot_state(timeout=timeout_sec)
    kinematics = message.kinematic_state
    tree, stamp = kinematics.transforms_snapshot, connection.local_time(kinematics.acquisition_timestamp)
    fixed_from_body = geometry.lookup(tree, connection.fixed_frame, BODY)
    body_from_wrist, robot = None, None
    if wrist := geometry.wrist_name(tree):
        body_from_wrist = geometry.lookup(tree, BODY, wrist)
        opening = message.manipulator_state.gripper_open_percentage / 100
        robot = RobotState(stamp, fixed_from_body, geometry.lookup(tree, connection.fixed_frame, HAND), opening)
    joints = {
        joint_name(joint.name): (joint.position.value, joint.velocity.value, joint.load.value)
        for joint in kinematics.joint_states
    }
    floor_z = float(geometry.lookup(tree, connection.fixed_frame, GROUND)[2, 3])
    powered = message.power_state.motor_power_state == robot_state_pb2.PowerState.MOTOR_POWER_STATE_ON
    holding = message.manipulator_state.is_gripper_holding_item
    return SpotState(stamp, fixed_from_body, body_from_wrist, robot, floor_z, joints, holding, powered, _fault(message))


def joint_name(sdk_name: str) -> str:
    """spot_ros2's name for a joint: "arm0.sh0" is "arm_sh0" and "fl.hx" is "front_left_hip_x"."""
    limb, _, joint = sdk_name.partition(".")
    return f"{_LIMBS.get(limb, limb)}_{_LEG_JOINTS.get(joint, joint)}"


def _fault(message: Message) -> str:
    if any(estop.state != estop.STATE_NOT_ESTOPPED for estop in message.estop_states):
        return "the robot is e-stopped; release the e-stop"
    if message.power_state.shore_power_state == robot_state_pb2.PowerState.SHORE_POWER_STATE_ON:
        return "the robot is docked or on shore power; undock it with the tablet, or unplug it"
    if message.behavior_fault_state.faults:
        return "the robot has a behaviour fault; clear it with the tablet"
    return "" if geometry.wrist_name(message.kinematic_state.transforms_snapshot) else NO_ARM
