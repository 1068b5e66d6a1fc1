"""Fruit, vegetables and other food, at the size of the real thing or of its toy."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saga_sim.shapes import Part, ball, box, cylinder, lathe, ring
from saga_sim.textures import WHITE, bands, mottled, plain, spotted, tiles

STEM, LEAF = (85, 58, 30), (55, 135, 45)


def _stem(height: float, length: float = 0.018, radius: float = 0.002) -> Part:
    return cylinder(radius, length, STEM, sides=6).at((0, 0, height), pitch=0.25).decoration()


def _leaves(count: int, length: float, width: float, lift: float) -> list[Part]:
    """A rosette round the z axis, raised by `lift` radians."""
    leaf = ball(0.5, LEAF, sides=6).scaled((length, width, 0.003)).at((length / 2, 0, 0)).decoration()
    return [leaf.at(pitch=-lift, yaw=2 * np.pi * index / count) for index in range(count)]


def apple(rng: Generator) -> list[Part]:
    skin = bands((0, (170, 150, 50)), (0.14, (200, 35, 30)), (0.6, (175, 20, 28)), (1, (205, 90, 40)), blend=True)
    profile = [(0, 0.005), (0.014, 0), (0.029, 0.016), (0.036, 0.041), (0.029, 0.061), (0.014, 0.065), (0, 0.057)]
    leaf = _leaves(1, 0.034, 0.017, 0.35)[0].at((0.002, 0, 0.068))
    return [lathe(profile, mottled(rng, skin, 0.07, (6, 70))), _stem(0.057, 0.022), leaf]


def pear(rng: Generator) -> list[Part]:
    skin = spotted(rng, mottled(rng, (165, 190, 60), 0.05, (8, 8)), [(125, 125, 45)], 300, (0.002, 0.002))
    profile = [(0, 0), (0.02, 0.005), (0.031, 0.026), (0.026, 0.05), (0.016, 0.07), (0.011, 0.088), (0, 0.094)]
    return [lathe(profile, skin).lying(), _stem(0.092, 0.022).lying()]


def lemon(rng: Generator) -> list[Part]:
    half = [(0, -0.046), (0.006, -0.042), (0.011, -0.036), (0.023, -0.023)]
    profile = [*half, (0.029, 0), *((radius, -height) for radius, height in half[::-1])]
    return [lathe(profile, mottled(rng, (248, 220, 40), 0.04, (90, 90))).lying()]


def strawberry(rng: Generator) -> list[Part]:
    skin = spotted(rng, mottled(rng, (210, 25, 35), 0.07), [(245, 215, 110)], 190, (0.004, 0.009))
    berry = lathe([(0, 0), (0.009, 0.004), (0.021, 0.025), (0.028, 0.047), (0.021, 0.063), (0, 0.066)], skin)
    calyx = [leaf.at((0, 0, 0.066)) for leaf in _leaves(8, 0.032, 0.012, 0.1) + _leaves(4, 0.022, 0.008, 0.9)]
    return [part.at(pitch=1.2) for part in (berry, *calyx)]


def banana(rng: Generator) -> list[Part]:
    tip, peel = (70, 50, 25), (243, 208, 55)
    skin = bands((0, tip), (0.04, (150, 150, 45)), (0.16, peel), (0.93, peel), (0.97, tip), blend=True)
    skin = spotted(rng, mottled(rng, skin, 0.04, (3, 12)), [(130, 90, 35)], 25, (0.006, 0.003))
    profile = [(0, -0.085), (0.011, -0.072), (0.018, -0.04), (0.018, 0.03), (0.012, 0.065), (0.005, 0.08), (0.004, 0.1)]
    straight = lathe(profile, skin, sides=8).lying()
    bent = straight.vertices + np.outer(straight.vertices[:, 0] ** 2, (0, 4.5, 0))
    ends = [box((0.05, 0.022, 0.026), tip).at((0.05 * side, 0.012, 0), yaw=0.42 * side) for side in (-1, 1)]
    hulls = [part.collider() for part in (box((0.06, 0.034, 0.034), tip), *ends)]
    return [replace(straight, vertices=bent).decoration(), *hulls]


def carrot(rng: Generator) -> list[Part]:
    skin = mottled(rng, (240, 115, 25), 0.08, (70, 5))
    root = lathe([(0, 0), (0.005, 0.004), (0.013, 0.05), (0.019, 0.11), (0.016, 0.128), (0, 0.132)], skin, sides=10)
    return [part.lying() for part in (root, *(leaf.at((0, 0, 0.128)) for leaf in _leaves(6, 0.05, 0.01, 1.2)))]


def cucumber(rng: Generator) -> list[Part]:
    skin = spotted(rng, mottled(rng, (45, 105, 40), 0.22, (3, 22)), [(140, 175, 95)], 160, (0.008, 0.003))
    profile = [(0, 0), (0.012, 0.005), (0.02, 0.028), (0.021, 0.08), (0.019, 0.13), (0.011, 0.15), (0, 0.154)]
    return [lathe(profile, skin, sides=10).lying()]


def eggplant(rng: Generator) -> list[Part]:
    skin = mottled(rng, bands((0, (75, 130, 50)), (0.19, (72, 30, 88))), 0.07, (4, 12))
    profile = [(0, 0), (0.018, 0.006), (0.029, 0.034), (0.025, 0.07), (0.018, 0.105), (0.012, 0.124), (0, 0.13)]
    stalk = cylinder(0.005, 0.022, (75, 130, 50), sides=6).at((0, 0, 0.126)).decoration()
    return [lathe(profile, skin, sides=14).lying(), stalk.lying()]


def corn_cob(rng: Generator) -> list[Part]:
    kernels = tiles(np.array((250, 210, 55)) * rng.uniform(0.88, 1.02, (24, 14, 1)), (190, 135, 25), 0.24)
    profile = [(0, 0), (0.018, 0.003), (0.023, 0.025), (0.022, 0.08), (0.015, 0.125), (0.008, 0.137), (0, 0.14)]
    husk = ball(0.5, (120, 165, 70), sides=8).scaled((0.026, 0.008, 0.1)).decoration()
    husks = [husk.at((0, 0.021 * side, 0.028), roll=-0.22 * side) for side in (-1, 1)]
    return [part.lying() for part in (lathe(profile, kernels, sides=12), *husks)]


def pumpkin(rng: Generator) -> list[Part]:
    profile = [(0, 0.003), (0.02, 0), (0.034, 0.014), (0.038, 0.029), (0.033, 0.046), (0.018, 0.056), (0, 0.051)]
    grooves = 0.62 + 0.38 * np.abs(np.sin(np.linspace(0, 10 * np.pi, 256)))[:, None] ** 0.5
    body = lathe(profile, mottled(rng, plain((245, 125, 20)) * grooves, 0.03), sides=40)
    ribs = 0.92 + 0.08 * np.abs(np.sin(10 * np.pi * body.uv[:, :1]))
    return [replace(body, vertices=body.vertices * np.where((1, 1, 0), ribs, 1)), _stem(0.05, 0.022, 0.005)]


def mushroom(rng: Generator) -> list[Part]:
    cap = spotted(rng, bands((0, (205, 30, 25)), (0.58, (230, 215, 185))), [WHITE], 55, (0.016, 0.028))
    return [
        lathe([(0, 0), (0.019, 0.001), (0.016, 0.02), (0.013, 0.045), (0, 0.046)], (235, 225, 200), sides=12),
        lathe([(0, 0.04), (0.03, 0.038), (0.034, 0.045), (0.026, 0.062), (0.012, 0.071), (0, 0.072)], cap),
    ]


def donut(rng: Generator) -> list[Part]:
    icing = bands((0, (215, 160, 90)), (0.27, (235, 115, 190)), (0.72, (215, 160, 90)))
    sprinkles = [WHITE, (250, 220, 60), (70, 160, 235), (90, 200, 110)]
    icing[70:180] = spotted(rng, icing.copy(), sprinkles, 170, (0.008, 0.008))[70:180]
    return [ring(0.025, 0.0155, mottled(rng, icing, 0.02))]


def hamburger(rng: Generator) -> list[Part]:
    crust = spotted(rng, mottled(rng, (215, 145, 60), 0.03), [(250, 235, 190)], 120, (0.006, 0.01))
    return [
        cylinder(0.035, 0.013, (220, 160, 80), sides=16),
        cylinder(0.037, 0.012, mottled(rng, (80, 45, 28), 0.2), sides=16).at((0, 0, 0.013)),
        box((0.062, 0.062, 0.003), (250, 195, 35)).at((0, 0, 0.0265)).decoration(),
        cylinder(0.036, 0.005, (205, 45, 35), sides=16).at((0, 0, 0.028)).decoration(),
        *(
            ball(0.5, (95, 175, 55), 6).scaled((0.082, 0.03, 0.007)).at((0, 0, 0.035), yaw=t).decoration()
            for t in range(6)
        ),
        lathe([(0, 0.035), (0.033, 0.036), (0.034, 0.045), (0.024, 0.057), (0, 0.062)], crust),
    ]
