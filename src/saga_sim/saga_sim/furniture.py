"""Furniture, baskets and the room round them. Each stands on z = 0, centred on the z axis."""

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
ROOM_M = 10.0


def _share(palette: tuple[Color, ...], training: bool) -> tuple[Color, ...]:
    """Training and evaluation each have half of the colours."""
    return palette[training::2]


def _tint(rng: Generator, palette: tuple[Color, ...]) -> Color:
    red, green, blue = np.clip(rng.choice(palette) + rng.integers(-10, 11, 3), 0, 255).tolist()
    return red, green, blue


def _surface(rng: Generator, training: bool) -> Array:
    if rng.random() < 0.55:
        return textures.wood(rng, _tint(rng, _share(WOODS, training)))
    return textures.mottled(rng, _tint(rng, _share(PAINTS, training)), rng.uniform(0.005, 0.04), (96, 96))


def table(rng: Generator, depth: float, width: float, height: float, training: bool) -> list[Part]:
    """On square legs in training; on round legs or side panels in evaluation."""
    thickness, frame = rng.uniform(0.02, 0.05), _tint(rng, _share(WOODS + PAINTS, training))
    leg = height - thickness
    supports = [
        cylinder(0.022, leg, frame),
        box((0.05, 0.05, leg), frame).at((0, 0, leg / 2)),
        box((depth / 2, 0.025, leg), frame).at((0, 0, leg / 2)),
    ]
    style = 1 if training else 2 * int(rng.integers(2))
    inset = depth / 4 if style == 2 else 0.05
    corners = itertools.product((inset - depth / 2, depth / 2 - inset), (0.05 - width / 2, width / 2 - 0.05))
    top = box((depth, width, thickness), _surface(rng, training)).at((0, 0, height - thickness / 2))
    return [top, *(supports[style].at((x, y, 0)) for x, y in corners)]


def basket(rng: Generator, training: bool) -> list[Part]:
    """Round or oval wicker, 19 to 26 cm across and 7 to 11 cm high."""
    radius, height, walls = rng.uniform(0.105, 0.12), rng.uniform(0.07, 0.11), 10
    base, straw = radius * 0.8, _tint(rng, _share(STRAWS, training))
    outside = [(0, 0), (base, 0), (radius, height - 0.01), (radius + 0.005, height - 0.006), (radius, height)]
    inside = [(radius - 0.009, height - 0.004), (base - 0.007, 0.008), (0, 0.008)]
    weave = lathe([*outside, *inside], textures.wicker(rng, straw), smooth=False, sides=24)
    wall = box((0.008, 2 * np.pi * radius / walls, height - 0.004), straw)
    wall = wall.at(((base + radius) / 2 - 0.004, 0, height / 2 + 0.002), pitch=np.arctan2(radius - base, height))
    hulls = [cylinder(base, 0.008, straw), *(wall.at(yaw=2 * np.pi * index / walls) for index in range(walls))]
    oval = rng.uniform(1, 1.1)
    return [part.scaled((oval, 1 / oval, 1)) for part in (weave.decoration(), *(hull.collider() for hull in hulls))]


def shelf(rng: Generator, width: float, board: float, gap: float, training: bool) -> list[Part]:
    """Open towards -x and 30 cm deep, with a board whose top is at `board` and another `gap` above it."""
    paint, height = _surface(rng, training), board + gap + 0.02
    boards = [box((0.3, width, 0.02), paint).at((0, 0, top - 0.01)) for top in (board / 3, board, height)]
    sides = [box((0.3, 0.02, height), paint).at((0, side * (width / 2 + 0.01), height / 2)) for side in (-1, 1)]
    return [*boards, *sides, box((0.01, width, height), paint).at((0.145, 0, height / 2))]


def stair(rng: Generator, depth: float, width: float, height: float, training: bool) -> list[Part]:
    """One step, with a grip strip along its nose."""
    tread = box((depth, width, height), _surface(rng, training)).at((0, 0, height / 2))
    strip = box((0.05, width, 0.004), (235, 200, 30) if rng.random() < 0.5 else (35, 35, 35))
    return [tread, strip.at((0.026 - depth / 2, 0, height)).decoration()]


def cabinet(rng: Generator, training: bool) -> tuple[list[Part], list[Part], float]:
    """A carcass with its face at x = 0, looking towards -x; its top drawer, shut and centred on its front; and the
    height of that drawer's middle."""
    width, height, opening = rng.uniform(0.36, 0.48), rng.uniform(0.52, 0.7), rng.uniform(0.13, 0.18)
    paint, metal, below = _surface(rng, training), (170, 172, 178), height - opening - 0.04
    carcass = [
        box((0.42, width, below), paint).at((0.21, 0, below / 2)),
        box((0.44, width + 0.06, 0.03), paint).at((0.21, 0, height - 0.015)),
        *(box((0.42, 0.02, height), paint).at((0.21, side * (width / 2 + 0.01), height / 2)) for side in (-1, 1)),
    ]
    handle = box((0.008, 0.12, 0.014), metal).decoration()
    for level in np.arange(below, 0.15, -opening):
        seam = box((0.002, width, 0.006), (30, 28, 26)).decoration()
        carcass += [seam.at((0, 0, level - opening)), handle.at((-0.004, 0, level - opening / 2))]
    inside = _tint(rng, WOODS)
    drawer = [
        box((0.018, width - 0.01, opening - 0.004), paint).at((0.009, 0, 0)),
        handle.at((-0.004, 0, 0)),
        box((0.36, width - 0.04, 0.008), inside).at((0.19, 0, 0.015 - opening / 2)).decoration(),
        *(
            box((0.36, 0.01, opening - 0.04), inside).at((0.19, side * (width / 2 - 0.025), 0)).decoration()
            for side in (-1, 1)
        ),
    ]
    return carcass, drawer, below + 0.005 + opening / 2


def room(rng: Generator, training: bool) -> list[Part]:
    """A floor and four walls, to look at only: the world has its own ground to collide with."""
    ground = _surface(rng, training)
    if rng.random() < 0.4:
        ground = textures.tiles(np.array(_tint(rng, PAINTS)) * rng.uniform(0.9, 1, (4, 4, 1)), (90, 90, 90), 0.04)
    floor = box((ROOM_M, ROOM_M, 0.02), ground).at((0, 0, -0.01))
    wall = box((0.05, ROOM_M, 5), _tint(rng, PAINTS))
    walls = [wall.at((rng.uniform(4.0, 4.9), 0, 2.5)).at(yaw=np.pi / 2 * index) for index in range(4)]
    return [part.decoration() for part in (replace(floor, uv=floor.uv * 6), *walls)]
