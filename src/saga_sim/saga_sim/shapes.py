"""Textured meshes, from which every thing in a scene is built. Lengths are in metres."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from saga_core import poses
from saga_core.arrays import Array, Floats

Color = tuple[int, int, int]
Paint = Color | Array
"""An RGB colour, or an (H, W, 3) uint8 texture."""


@dataclass(frozen=True, eq=False)
class Part:
    """A triangle mesh with a texture coordinate per vertex. If `solid`, it collides as its convex hull.

    `label` names the part of a prop that it belongs to, such as "handle".
    """

    vertices: Floats
    faces: Array
    uv: Floats
    paint: Paint
    solid: bool = True
    visible: bool = True
    label: str = ""

    def at(self, position: ArrayLike = (0, 0, 0), roll: float = 0, pitch: float = 0, yaw: float = 0) -> "Part":
        return replace(self, vertices=poses.transform(poses.from_euler(position, roll, pitch, yaw), self.vertices))

    def scaled(self, factors: ArrayLike) -> "Part":
        return replace(self, vertices=self.vertices * np.asarray(factors))

    def decoration(self) -> "Part":
        return replace(self, solid=False)

    def collider(self) -> "Part":
        return replace(self, visible=False)

    def labelled(self, label: str) -> "Part":
        return replace(self, label=label)

    def lying(self) -> "Part":
        """With its z axis turned onto x."""
        return self.at(pitch=np.pi / 2)


def lathe(profile: Sequence[tuple[float, float]], paint: Paint, smooth: bool = True, sides: int = 20) -> Part:
    """Turn (radius, height) pairs about z, listed from the bottom outwards and up. The texture wraps round once."""
    points = np.array(profile, float)
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    if smooth:
        samples = np.linspace(0, along[-1], 15)
        points, along = PchipInterpolator(along, points)(samples), samples
    else:  # Doubled corners keep their edges sharp.
        points, along = points.repeat(2, axis=0)[1:-1], along.repeat(2)[1:-1]
    u, v = np.meshgrid(np.linspace(0, 1, sides + 1), 1 - along / along[-1])
    radius, height = np.maximum(points[:, :1], 1e-4), points[:, 1:]
    vertices = np.stack([radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u), height + 0 * u], axis=-1)
    index = np.arange(u.size).reshape(u.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    quads = (quads if smooth else quads[::2]).reshape(-1, 4)
    faces = np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    return Part(vertices.reshape(-1, 3), faces, np.stack([u, v], axis=-1).reshape(-1, 2), paint)


def ball(radius: float, paint: Paint, sides: int = 20) -> Part:
    turn = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(list(zip(radius * np.sin(turn), -radius * np.cos(turn), strict=True)), paint, sides=sides)


def cylinder(radius: float, height: float, paint: Paint, sides: int = 12) -> Part:
    """Standing on z = 0."""
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], paint, smooth=False, sides=sides)


def ring(radius: float, thickness: float, paint: Paint, sides: int = 20) -> Part:
    turn = np.linspace(-np.pi / 2, 1.5 * np.pi, 13)
    profile = zip(radius + thickness * np.cos(turn), thickness * np.sin(turn), strict=True)
    return lathe(list(profile), paint, sides=sides)


def box(size: ArrayLike, paint: Paint | list[Array]) -> Part:
    """Centred on the origin. A list paints the four sides, the top and the bottom each with its own texture."""
    x, y, z = np.eye(3)
    sides = [(x, y, z), (y, -x, z), (-x, -y, z), (-y, x, z), (z, x, y), (-z, x, -y)]
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    vertices = np.concatenate([out + corners @ np.stack([right, up]) for out, right, up in sides])
    uv = np.tile((corners * (0.49, -0.49)) + 0.5, (6, 1))
    if isinstance(paint, list):
        uv[:, 0] = (uv[:, 0] + np.arange(6).repeat(4)) / 6
        paint = np.hstack(paint)
    faces = (np.array([[0, 1, 2], [0, 2, 3]]) + 4 * np.arange(6)[:, None, None]).reshape(-1, 3)
    return Part(vertices * np.asarray(size) / 2, faces, uv, paint)


def solid_vertices(parts: Sequence[Part]) -> Floats:
    return np.concatenate([part.vertices for part in parts if part.solid])


def extent(parts: Sequence[Part]) -> Floats:
    """(2, 3) lowest and highest corner of the solid parts."""
    vertices = solid_vertices(parts)
    return np.stack([vertices.min(axis=0), vertices.max(axis=0)])
