"""A sparse cloud as the RGB-D frame that it was taken from, so that it is observed and grounded like any other."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import NEAR_MM, Frame, Intrinsics, to_millimetres
from saga_core.poses import Pose

NAME = "cloud"
DEPTH_PX, COLOR_PX = 240, 960
"""The width of the frames that the policy observes, and at most that of the one that is grounded."""
_SIZE, _INTRINSICS = (640, 480), Intrinsics(550, 550, 319.5, 239.5)
_DOWN_RAD = 0.6
_SPREAD = 1.3
"""A point covers the pixels this far round it, in units of the usual distance between points."""


@dataclass(frozen=True, eq=False)
class Camera:
    """`size` is (width, height). Clouds are (N, 3) metres in the base frame, or (N, 6) with RGB up to 1 or 255."""

    base_from_camera: Pose
    intrinsics: Intrinsics
    size: tuple[int, int]

    @classmethod
    def facing(cls, cloud: Floats, base_from_camera: Pose | None = None) -> "Camera":
        """Unless its pose is given, it looks down on the whole cloud from across the table, back towards the base."""
        if base_from_camera is None:
            points = np.nan_to_num(cloud[:, :3], posinf=0, neginf=0)
            low, high = np.percentile(points, [1, 99], axis=0)
            aim = poses.from_euler((low + high) / 2, roll=-np.pi / 2 - _DOWN_RAD, yaw=np.pi / 2)
            base_from_camera = aim @ poses.from_parts((0, 0, -0.3 - float(np.linalg.norm(high - low))))
        return cls(base_from_camera, _INTRINSICS, _SIZE)

    def depth(self, cloud: Floats, stamp: float) -> Frame:
        intrinsics, _, depth_mm = self._render(cloud, DEPTH_PX)
        return Frame(NAME, stamp, intrinsics, self.base_from_camera, depth_mm)

    def colored(self, cloud: Floats, stamp: float, photo: Array | None = None) -> Frame:
        """With the colours of this camera's photo, or else those of the points on grey."""
        intrinsics, shown, depth_mm = self._render(cloud, min(COLOR_PX, self.size[0]))
        if photo is None:
            rgb = np.nan_to_num(cloud[:, 3:])
            photo = np.where(depth_mm[..., None] > 0, (rgb * 255 if rgb.max() <= 1 else rgb)[shown], 128)
        color = cv2.resize(photo.clip(0, 255).astype(np.uint8), shown.shape[::-1], interpolation=cv2.INTER_AREA)
        return Frame(NAME, stamp, intrinsics, self.base_from_camera, depth_mm, color)

    def _render(self, cloud: Floats, width: int) -> tuple[Intrinsics, Array, Array]:
        """The intrinsics at this width, the index of the point that each pixel shows, and the depth."""
        height = round(self.size[1] * width / self.size[0])
        intrinsics = self.intrinsics.scaled(width / self.size[0], height / self.size[1])
        with np.errstate(all="ignore"):
            points = poses.transform(poses.invert(self.base_from_camera), cloud[:, :3])
            pixels = np.rint(intrinsics.project(points))
        # Stores pad their clouds with zeros.
        usable = (points[:, 2] > NEAR_MM / 1000) & cloud[:, :3].any(axis=1)
        (inside,) = np.nonzero(usable & ((pixels >= 0) & (pixels < (width, height))).all(axis=1))
        nearest_first = inside[np.argsort(points[inside, 2])]
        places, first = np.unique(pixels[nearest_first].astype(int), axis=0, return_index=True)
        shown = np.full((height, width), -1)
        if len(places) < 2:
            return intrinsics, shown, np.zeros(shown.shape, np.uint16)
        shown[places[:, 1], places[:, 0]] = nearest_first[first]
        spacing = np.median(KDTree(places).query(places, 2)[0][:, 1])
        distance, nearest = ndimage.distance_transform_edt(shown < 0, return_indices=True)
        shown = shown[tuple(nearest)]
        return intrinsics, shown, to_millimetres(np.where(distance <= _SPREAD * spacing, points[shown, 2], 0))
