"""What a robot knows about itself, and what it senses at one time."""

from dataclasses import dataclass

from saga_core.cameras import Frame
from saga_core.poses import Pose


@dataclass(frozen=True, eq=False)
class RobotState:
    """Measured poses in the fixed frame, whose z is up but whose z = 0 is not the floor.

    Attributes:
        stamp: Seconds.
        gripper_open: 0 when shut on nothing, 1 when wide open.
    """

    stamp: float
    fixed_from_body: Pose
    fixed_from_hand: Pose
    gripper_open: float


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One frame from each camera, and the state at the time of the newest. Files and some bags have no state."""

    frames: tuple[Frame, ...]
    state: RobotState | None = None

    @property
    def stamp(self) -> float:
        return max(frame.stamp for frame in self.frames)
