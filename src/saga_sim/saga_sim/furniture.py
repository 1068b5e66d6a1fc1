"""Tables, baskets and the room round them. Each stands on z = 0, centred on the z axis."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saga_core.arrays import Array
from saga_sim import textures
from saga_sim.shapes import Color, Part, box, cylinder, lathe

WOODS = ((200, 165, 115), (150, 105, 65), (105, 72, 48), (222, 200, 160))
PAINTS = ((228, 228, 222), (150, 152, 155), (70, 74, 80), (120, 145, 165), (150, 170, 145), (195, 185, 170))
STRAWS = ((205, 160, 95), (170, 115, 60), (220, 190, 130), (135, 88, 50))
ROOM_M = 7.0


def _tint(rng: Generator, palette: tuple[Color, ...]) -> Color:
    red, green, blue = np.clip(rng.choice(palette) + rng.integers(-10, 11, 3), 0, 255).tolist()
    return red, green, blue


def _surface(rng: Generator) -> Array:
    if rng.random() < 0.55:
        return textures.wood(rng, _tint(rng, WOODS))
    return textures.mottled(rng, _tint(rng, PAINTS), rng.uniform(0.005, 0.04), (96, 96))


def table(rng: Generator, depth: float, width: float, height: float) -> list[Part]:
    """On round legs, square legs or side panels."""
    thickness, frame = rng.uniform(0.02, 0.05), _tint(rng, WOODS + PAINTS)
    leg = height - thickness
    supports = [
        cylinder(0.022, leg, frame),
        box((0.05, 0.05, leg), frame).at((0, 0, leg / 2)),
        box((depth / 2, 0.025, leg), frame).at((0, 0, leg / 2)),
    ]
    style = int(rng.integers(3))
    inset = depth / 4 if style == 2 else 0.05
    corners = itertools.product((inset - depth / 2, depth / 2 - inset), (0.05 - width / 2, width / 2 - 0.05))
    top = box((depth, width, thickness), _surface(rng)).at((0, 0, height - thickness / 2))
    return [top, *(supports[style].at((x, y, 0)) for x, y in corners)]


def basket(rng: Generator) -> list[Part]:
    """Round or oval wicker, 19 to 26 cm across and 7 to 11 cm high."""
    radius, height, walls = rng.uniform(0.105, 0.12), rng.uniform(0.07, 0.11), 10
    base, straw = radius * 0.8, _tint(rng, STRAWS)
    outside = [(0, 0), (base, 0), (radius, height - 0.01), (radius + 0.005, height - 0.006), (radius, height)]
    inside = [(radius - 0.009, height - 0.004), (base - 0.007, 0.008), (0, 0.008)]
    weave = lathe([*outside, *inside], textures.wicker(rng, straw), smooth=False, sides=24)
    wall = box((0.008, 2 * np.pi * radius / walls, height - 0.004), straw)
    wall = wall.at(((base + radius) / 2 - 0.004, 0, height / 2 + 0.002), pitch=np.arctan2(radius - base, height))
    hulls = [cylinder(base, 0.008, straw), *(wall.at(yaw=2 * np.pi * index / walls) for index in range(walls))]
    oval = rng.uniform(1, 1.1)
    return [part.scaled((oval, 1 / oval, 1)) for part in (weave.decoration(), *(hull.collider() for hull in hulls))]


def room(rng: Generator) -> list[Part]:
    """A floor and four walls, to look at only: the world has its own ground to collide with."""
    ground = _surface(rng)
    if rng.random() < 0.4:
        ground = textures.tiles(np.array(_tint(rng, PAINTS)) * rng.uniform(0.9, 1, (4, 4, 1)), (90, 90, 90), 0.04)
    floor = box((ROOM_M, ROOM_M, 0.02), ground).at((0, 0, -0.01))
    wall = box((0.05, ROOM_M, 2.5), _tint(rng, PAINTS))
    walls = [wall.at((rng.uniform(2.4, 3.4), 0, 1.25)).at(yaw=np.pi / 2 * index) for index in range(4)]
    return [part.decoration() for part in (replace(floor, uv=floor.uv * 4), *walls)]
