"""Heat as colour: on a camera's image, and on the cloud."""

import cv2
import numpy as np
from scipy import ndimage

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame
from saga_core.scenes import GroundedScene
from saga_core.subtasks import ROLES

ROLE_COLORS = {
    "grasp": (0, 230, 80),
    "place": (30, 120, 255),
    "function": (255, 220, 0),
    "direct_contact": (0, 230, 230),
    "indirect_contact": (255, 130, 0),
    "avoid": (255, 30, 30),
    "walk_to": (170, 80, 255),
    "step_on": (255, 90, 200),
}
"""RGB."""
_PALETTE = np.array([ROLE_COLORS[role] for role in ROLES], np.float32)
_GREY = 140
_WORKING_PX = 320


def point_colors(scene: GroundedScene) -> Array:
    """(N, 3) uint8 RGB: grey, turning into the colour of a point's hottest role."""
    return _tint(np.float32(_GREY), _PALETTE[scene.heat.argmax(axis=1)], scene.heat.max(axis=1))


def overlay(frame: Frame, scene: GroundedScene) -> Array:
    """(H, W, 3) uint8 RGB: the frame, dimmed, with the heat that it sees and a named mark on each of its matches."""
    height, width = frame.depth_mm.shape
    image = np.full((height, width, 3), _GREY, np.uint8) if frame.color is None else frame.color
    nearest = _nearest_points(frame, scene.points)
    heat = np.vstack([scene.heat, np.zeros(len(ROLES), np.float32)])
    colors, strength = _PALETTE[heat.argmax(axis=1)][nearest], heat.max(axis=1)[nearest]
    colors, strength = (
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_NEAREST) for layer in (colors, strength)
    )
    picture = _tint(image * np.float32(0.8), colors, 0.6 * strength)
    size = max(height, width) / 640
    for role, match in scene.matches.items():
        if match.camera == frame.camera:
            label = match.prompt[:40] + ("" if match.found else " (not found)")
            (length, _), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * size, 1)
            corner = (
                max(0, min(match.pixel[0] - length // 2, width - length)),
                max(round(14 * size), match.pixel[1] - round(12 * size)),
            )
            for color, offset in (((0, 0, 0), 1), ((255, 255, 255), 0)):
                at = corner[0] + offset, corner[1] + offset
                cv2.putText(
                    picture, label, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * size, color, max(1, round(size)), cv2.LINE_AA
                )
            for color, radius in (((255, 255, 255), 6), (ROLE_COLORS.get(role, (0, 0, 0)), 4)):
                cv2.circle(picture, match.pixel, round(radius * size), color, -1, cv2.LINE_AA)
    return picture


def turned_upright(frame: Frame, picture: Array) -> Array:
    """A picture of the frame's view, turned by quarters until up is at its top."""
    up_u, up_v = frame.fixed_from_camera[2, :2]
    return np.rot90(picture, round(np.arctan2(up_u, -up_v) / (np.pi / 2)))


def _nearest_points(frame: Frame, points: Floats) -> Array:
    """For each pixel of a shrunken image, the index of the nearest point that the camera sees; -1 if none is near."""
    height, width = frame.depth_mm.shape
    seen = poses.transform(poses.invert(frame.fixed_from_camera), points)
    index = np.flatnonzero(seen[:, 2] > 0.05)
    pixels = np.rint(frame.intrinsics.project(seen[index])).astype(int)
    inside = ((pixels >= 0) & (pixels < (width, height))).all(axis=1)
    index, (u, v) = index[inside], pixels[inside].T
    visible = np.abs(frame.depth_mm[v, u] / 1000 - seen[index, 2]) < 0.02 + 0.02 * seen[index, 2]
    step = -(-max(height, width) // _WORKING_PX)
    drawn = np.full((-(-height // step), -(-width // step)), -1)
    drawn[v[visible] // step, u[visible] // step] = index[visible]
    distance, source = ndimage.distance_transform_edt(drawn < 0, return_indices=True)
    return np.where(distance < 5, drawn[tuple(source)], -1)


def _tint(base: Floats | np.float32, colors: Floats, strength: Floats) -> Array:
    return np.asarray(base + (colors - base) * strength[..., None], np.uint8)
