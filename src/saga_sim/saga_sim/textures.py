"""Procedural RGB textures. Positions and sizes are fractions of the texture, from its top left."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from saga_core.arrays import Array, Floats
from saga_sim.shapes import Color

SIZE = 256
WHITE, BLACK = (240, 240, 235), (22, 22, 24)


def _noise(rng: Generator, rows: int, columns: int) -> Floats:
    coarse = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC))


def _shaded(image: Array | Color, light: Floats) -> Array:
    return np.clip(np.asarray(image, np.float32) * light[..., None], 0, 255).astype(np.uint8)


def bands(*stops: tuple[float, Color], blend: bool = False) -> Array:
    """Horizontal bands, each beginning at its height."""
    heights, colors = np.array([stop[0] for stop in stops]), np.array([stop[1] for stop in stops])
    rows = np.linspace(0, 1, SIZE)
    if blend:
        column = np.stack([np.interp(rows, heights, channel) for channel in colors.T], axis=1)
    else:
        column = colors[np.searchsorted(heights, rows, side="right") - 1]
    return np.asarray(column.astype(np.uint8)[:, None].repeat(SIZE, axis=1))


def plain(color: Color) -> Array:
    return bands((0, color))


def mottled(rng: Generator, base: Array | Color, amount: float = 0.05, cells: tuple[int, int] = (48, 48)) -> Array:
    """Uneven brightness, in so many rows and columns of blotches."""
    return _shaded(base, 1 + amount * _noise(rng, *cells))


def spotted(rng: Generator, image: Array, colors: Sequence[Color], count: int, size: tuple[float, float]) -> Array:
    axes = max(1, round(size[0] * SIZE)), max(1, round(size[1] * SIZE))
    for index, (u, v) in enumerate(rng.integers(SIZE, size=(count, 2)).tolist()):
        cv2.ellipse(image, (u, v), axes, 0, 0, 360, colors[index % len(colors)], -1, cv2.LINE_AA)
    return image


def disc(image: Array, centre: tuple[float, float], radius: float, color: Color) -> Array:
    cv2.circle(image, (round(centre[0] * SIZE), round(centre[1] * SIZE)), round(radius * SIZE), color, -1, cv2.LINE_AA)
    return image


def lettered(image: Array, text: str, centre: tuple[float, float], size: tuple[float, float], color: Color) -> Array:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 2, 5)
    stencil = np.zeros((height + 16, width + 8), np.uint8)
    cv2.putText(stencil, text, (4, height + 8), cv2.FONT_HERSHEY_DUPLEX, 2, 255, 5)
    left, top, columns, rows = (np.r_[np.subtract(centre, np.divide(size, 2)), size] * SIZE).astype(int).tolist()
    image[top : top + rows, left : left + columns][cv2.resize(stencil, (columns, rows)) > 100] = color
    return image


def tiles(colors: Array, gap: Color, gap_share: float = 0.1) -> Array:
    """A grid of (rows, columns, 3) colours."""
    v, u = (np.arange(SIZE) * count / SIZE for count in colors.shape[:2])
    image = colors[v.astype(int)][:, u.astype(int)].astype(np.uint8)
    image[np.abs(v % 1 - 0.5) > 0.5 - gap_share / 2] = gap
    image[:, np.abs(u % 1 - 0.5) > 0.5 - gap_share / 2] = gap
    return np.asarray(image)


def directions() -> Floats:
    """(SIZE, SIZE, 3) unit vector at which each texel lies on a ball."""
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, SIZE), np.linspace(0, np.pi, SIZE))
    return np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], axis=-1)


def wood(rng: Generator, color: Color) -> Array:
    return _shaded(color, 1 + 0.05 * _noise(rng, 90, 4) + 0.04 * _noise(rng, 14, 3))


def wicker(rng: Generator, color: Color) -> Array:
    """Strands that pass over and under stakes."""
    u, v = np.meshgrid(np.linspace(0, 14, SIZE), np.linspace(0, 36, SIZE))
    strand = np.abs(np.sin(np.pi * v)) ** 0.6 * (0.72 + 0.28 * np.cos(2 * np.pi * u + np.pi * np.floor(v)))
    return _shaded(color, 0.35 + 0.85 * strand + 0.05 * _noise(rng, 36, 14))
