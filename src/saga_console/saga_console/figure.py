"""A Spot made of plain shapes. The body and the arm are where they are measured; the legs only stand."""

import numpy as np
from viser import SceneApi, SceneNodeHandle

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.poses import Pose
from saga_core.robot import RobotState
from saga_spot.kinematics import STANDING_HEIGHT_M, arm_capsules

YELLOW, DARK = (245, 190, 30), (112, 116, 126)
_ARM_LOOKS = ((0.04, YELLOW), (0.036, YELLOW), (0.04, DARK), (0.02, DARK), (0.022, YELLOW))
"""The radius and colour of each of `arm_capsules`, whose own radii leave a margin."""
Color = tuple[int, int, int]


def place(node: SceneNodeHandle, pose: Pose) -> None:
    """Rounded, so that the noise of a robot at rest does not keep every page drawing."""
    node.position, node.wxyz = pose[:3, 3].round(3), poses.to_wxyz(pose).round(3)


class Figure:
    def __init__(self, scene: SceneApi, state: RobotState) -> None:
        self._body = scene.add_frame("/robot/body", show_axes=False)
        scene.add_box("/robot/body/shell", YELLOW, (0.72, 0.23, 0.12), position=(0, 0, 0.03))
        scene.add_box("/robot/body/belly", DARK, (0.84, 0.19, 0.14), position=(0, 0, -0.015))
        scene.add_cylinder("/robot/body/mount", 0.055, 0.12, DARK, position=(0.292, 0, 0.13))
        for number, (x, y) in enumerate([(0.3, 0.16), (0.3, -0.16), (-0.3, 0.16), (-0.3, -0.16)]):
            hip, knee, foot = np.array([(x, y, 0), (x - 0.2, y, -0.25), (x, y, -STANDING_HEIGHT_M)])
            _limb(scene, f"/robot/body/thigh{number}", hip, knee, 0.04, YELLOW)
            _limb(scene, f"/robot/body/shin{number}", knee, foot, 0.02, DARK)
        self._arm = [
            _limb(scene, f"/robot/arm{number}", ends[:3], ends[3:], *looks)
            for number, (ends, looks) in enumerate(zip(_arm(state), _ARM_LOOKS, strict=True))
        ]
        self.show(state)

    def show(self, state: RobotState) -> None:
        place(self._body, state.fixed_from_body)
        for limb, ends in zip(self._arm, _arm(state), strict=True):
            place(limb, _between(ends[:3], ends[3:]))


def _arm(state: RobotState) -> Floats:
    """(5, 6) both ends of each limb. The jaw is drawn from the palm, which its capsule only comes near."""
    limbs = arm_capsules(state)[:, :6]
    limbs[3, :3] = limbs[2, 3:]
    return limbs


def _limb(scene: SceneApi, name: str, start: Floats, end: Floats, radius: float, color: Color) -> SceneNodeHandle:
    length = float(np.linalg.norm(end - start))
    limb = scene.add_cylinder(name, radius, length, color, radial_segments=14)
    scene.add_icosphere(f"{name}/joint", 1.15 * radius, color, subdivisions=2, position=(0, 0, -length / 2))
    place(limb, _between(start, end))
    return limb


def _between(start: Floats, end: Floats) -> Pose:
    """Half-way, with z along the way."""
    x, y, z = end - start
    return poses.from_euler((start + end) / 2, pitch=np.arctan2(np.hypot(x, y), z), yaw=np.arctan2(y, x))
