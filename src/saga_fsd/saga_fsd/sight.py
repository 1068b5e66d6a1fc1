"""One RGB-D frame in 3D, and the thing under any of its pixels."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.cameras import Frame
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_fsd.coordinates import Size, size_of
from saga_fsd.heights import Heights, footprint, middle, within
from saga_fsd.stances import Stances
from saga_grounding import hierarchy, patches, planes, views
from saga_spot import kinematics

RANGE_M = 1.8
"""Nothing further from the camera takes part in a plan."""
MISS_M = 0.02
"""A point this near to a thing means that thing."""
NARROW_M, PART_M, WHOLE_M = 0.1, 0.13, 0.22
"""A narrow region is not split further once it is as short as a part or, if it stands alone, as a whole thing."""
CLEAR_BORDER = 0.65
"""A stronger border counts no more than this, or a heap, which borders on nothing, would always win."""


class NoPlan(SagaError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, Code.NO_PLAN)


@dataclass(frozen=True, eq=False)
class Thing:
    """Something to pick up.

    Attributes:
        points: (N, 3) its seen surface, in the fixed frame.
        marked: (3,) the point of it that was pointed at.
        base_z: The height of what it stands on.
        others: Everything else, with the place where it stood left free.
    """

    points: Floats
    marked: Floats
    base_z: float
    others: Heights

    @cached_property
    def base(self) -> Floats:
        """(3,) the middle of its footprint."""
        return np.append(middle(self.points), self.base_z)

    @cached_property
    def height(self) -> float:
        return float(np.quantile(self.points[:, 2], 0.98) - self.base_z)

    @cached_property
    def sole(self) -> Floats:
        """(P, 3) its whole outline at the height of its base, as offsets from `base`. Its underside is never seen."""
        offsets = self.points[:, :2] - self.base[:2]
        cells = np.unique(np.round(offsets / 0.006).astype(int) @ (1, 1j)) * 0.006
        return np.stack([cells.real, cells.imag, np.zeros(len(cells))], axis=1)


@dataclass(frozen=True, eq=False)
class Sight:
    """Arrays are on the grid of `view`.

    Attributes:
        points: (H, W, 3) in the fixed frame, whose z must be up.
        solid: (H, W) which of them were measured and are in range.
        stances: Where the robot may stand; None for a camera without a robot.
    """

    view: views.View
    points: Floats
    solid: Array
    patches: patches.Patches
    regions: list[hierarchy.Node]
    stances: Stances | None

    @classmethod
    def of(cls, snapshot: Snapshot, camera: str | None = None) -> "Sight":
        """From the named camera, or else the first. The others only show where the body may not go."""
        frame, state = frame_of(snapshot, camera), snapshot.state
        capsules = None if state is None else kinematics.arm_capsules(state)
        view = _view(frame, capsules)
        points = poses.transform(frame.fixed_from_camera, view.points)
        solid = view.measured & (np.einsum("hwc,hwc->hw", view.points, view.points) < RANGE_M**2)
        if not solid.any():
            raise SagaError(f"camera {frame.camera} sees nothing within {RANGE_M} m", Code.NO_SENSOR_DATA)
        cut = patches.cut(view, *planes.find_planes([view]))
        stances = None if state is None else Stances.around(state, snapshot.frames, frame)
        return cls(view, points, solid, cut, hierarchy.merge(cut), stances)

    @property
    def frame(self) -> Frame:
        return self.view.frame

    @property
    def size(self) -> Size:
        return size_of(self.frame.depth_mm)

    @property
    def eye(self) -> Floats:
        return self.frame.fixed_from_camera[:3, 3]

    @property
    def heading(self) -> float:
        """The direction in which the viewer faces: the robot, or else the camera."""
        if self.stances:
            return poses.heading(self.stances.state.fixed_from_body)
        return poses.heading(self.frame.fixed_from_camera) + np.pi / 2

    @cached_property
    def heights(self) -> Heights:
        return Heights.from_points(self.points[self.solid])

    def rays(self, pixels: Floats) -> Floats:
        """(..., 2) pixels to (..., 3) unit directions in the fixed frame."""
        rays = self.frame.intrinsics.unproject(pixels[..., 0], pixels[..., 1], np.ones(pixels.shape[:-1]))
        return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ self.frame.fixed_from_camera[:3, :3].T)

    def pixels(self, points: Floats) -> Floats:
        """(..., 3) points in the fixed frame to (..., 2) pixels."""
        return self.frame.intrinsics.project(poses.transform(poses.invert(self.frame.fixed_from_camera), points))

    def box(self, points: Floats) -> Floats:
        """(4,) pixels round (N, 3) points."""
        return np.asarray(np.quantile(self.pixels(points), (0.005, 0.995), axis=0).clip(0, self.size).ravel())

    def in_view(self, points: Floats) -> Floats:
        """Those of (N, 3) points that lie in front of the camera and within its image."""
        points = points[(points - self.eye) @ self.frame.fixed_from_camera[:3, 2] > 0]
        pixels = self.pixels(points)
        return np.asarray(points[((pixels > -0.5) & (pixels < self.size)).all(axis=1)])

    def thing_at(self, pixel: Floats) -> Thing:
        """The thing that a pixel shows or, where it falls in a hole or just off an edge, the nearest one."""
        grid = np.flatnonzero(self.solid & (self.patches.plane[self.patches.labels] == 0))
        offsets = self.points.reshape(-1, 3)[grid] - self.eye
        misses = np.linalg.norm(np.cross(offsets, self.rays(pixel)), axis=1)
        for index in misses.argsort()[:40]:
            mask = self._region(self.patches.labels.flat[grid[index]]) if misses[index] < MISS_M else None
            if mask is not None:
                return self._thing(mask, offsets[index] + self.eye)
        raise NoPlan(f"there is nothing to pick up at pixel ({pixel[0]:.0f}, {pixel[1]:.0f}), or no depth there")

    def _region(self, patch: int) -> Array | None:
        """Of the nested regions round a patch, the one whose outer border is clearest."""
        nested = [region for region in self.regions if patch in region.patches]
        labels, points = self.patches.labels[self.solid], self.points[self.solid]
        candidates = []
        for region in reversed(nested):
            inside = np.isin(labels, region.patches, kind="table")
            labels, points = labels[inside], points[inside]
            if len(points) < 10:
                break
            candidates.append(region)
            width, length = footprint(points)
            if width < NARROW_M and max(length, float(np.ptp(points[:, 2]))) < (
                WHOLE_M if region is nested[-1] else PART_M
            ):
                break
        best = max(candidates, key=lambda region: min(region.outer, CLEAR_BORDER) - region.inner, default=None)
        return None if best is None else np.isin(self.patches.labels, best.patches, kind="table")

    def _thing(self, mask: Array, marked: Floats) -> Thing:
        # What lies within its outline, such as a lid or the far wall of a cup, comes along with it.
        points = self.points[mask & self.solid]
        low, high = points.min(axis=0) + np.array([-0.01, -0.01, 0.01]), points.max(axis=0) + 0.02
        over = self.solid & ((self.points > low) & (self.points < high)).all(axis=2)
        over[over] = within(self.points[over], points, 0.006)
        mask = mask | over
        points = self.points[mask & self.solid]
        fringe, around = (cv2.dilate(mask.astype(np.uint8), np.ones((n, n), np.uint8)) > 0 for n in (5, 21))
        low, high = points.min(axis=0), points.max(axis=0)
        beside = self.points[around & ~fringe & self.solid]
        beside = beside[((beside > low - 0.06) & (beside < np.r_[high[:2] + 0.06, low[2] + 0.01])).all(axis=1), 2]
        base_z = float(min(np.median(beside), low[2]) if len(beside) > 10 else low[2])
        cleared = np.c_[points[:, :2], np.full(len(points), base_z)]
        stray = fringe & (np.linalg.norm(self.points - self.points.clip(low, high), axis=2) < 0.01)
        return Thing(points, marked, base_z, Heights.from_points(np.r_[self.points[self.solid & ~stray], cleared]))


def frame_of(snapshot: Snapshot, camera: str | None) -> Frame:
    for frame in snapshot.frames:
        if camera in (None, frame.camera) and frame.color is not None:
            return frame
    raise SagaError(
        f"there is no colour image from {f'camera {camera}' if camera else 'any camera'}", Code.NO_SENSOR_DATA
    )


def levelled(frame: Frame) -> Frame:
    """For a camera whose pose is unknown: up is the commonest normal that faces up the image, or the camera."""
    view = _view(frame, None)
    upward = view.measured & ((view.normals[..., 1] < -0.25) | (view.normals[..., 2] < -0.9))
    if upward.mean() < 0.02:
        raise NoPlan("the image shows no table or floor, so which way is up cannot be told")
    normals, points = (
        array[upward][:: upward.sum() // 8000 + 1].astype(float) for array in (view.normals, view.points)
    )
    up = normals[::40][(normals[::40] @ normals.T > 0.98).sum(axis=1).argmax()]
    flat = normals @ up > 0.95
    up = normals[flat].mean(axis=0)
    for tolerance in (0.02, 0.01, 0.005, 0.005):
        levels = points[flat] @ up
        level = levels[::20][(np.abs(levels[::20, None] - levels) < tolerance).sum(axis=1).argmax()]
        surface = points[flat][np.abs(levels - level) < tolerance]
        up = np.linalg.svd(surface - surface.mean(axis=0), full_matrices=False)[2][-1]
        up *= -np.sign(up @ surface[0])
    ahead = np.cross(up, (1, 0, 0))
    ahead /= np.linalg.norm(ahead)
    pose = poses.from_parts((0, 0, -up @ surface.mean(axis=0)), [ahead, np.cross(up, ahead), up])
    return replace(frame, fixed_from_camera=pose)


def _view(frame: Frame, capsules: Floats | None) -> views.View:
    if (view := views.make_view(frame, capsules)) is None:
        raise SagaError(f"camera {frame.camera} has no depth", Code.NO_SENSOR_DATA)
    return view
