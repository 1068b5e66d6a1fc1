"""Toys, packages and household things."""

import itertools

import numpy as np
from numpy.random import Generator

from saga_sim.shapes import Part, ball, box, cylinder, lathe, ring
from saga_sim.textures import BLACK, WHITE, bands, directions, disc, lettered, mottled, plain, spotted, tiles

METAL, BLUE, RED = (195, 197, 202), (30, 90, 190), (205, 25, 30)


def _tumbled(rng: Generator, part: Part) -> list[Part]:
    return [part.at((0, 0, 0), *rng.uniform(0, 2 * np.pi, 3))]


def tennis_ball(rng: Generator) -> list[Part]:
    x, y, z = np.moveaxis(directions(), -1, 0)
    felt = mottled(rng, (200, 228, 55), 0.05, (128, 128))
    felt[np.abs(z - 0.9 * (x * x - y * y)) < 0.07] = WHITE
    return _tumbled(rng, ball(0.033, felt))


def basketball(rng: Generator) -> list[Part]:
    x, y, z = np.moveaxis(directions(), -1, 0)
    leather = mottled(rng, (222, 105, 35), 0.05, (128, 128))
    leather[(np.abs(x) < 0.03) | (np.abs(z) < 0.03) | (np.abs(np.abs(x) - 0.55 - 0.25 * y * y) < 0.025)] = BLACK
    return _tumbled(rng, ball(0.036, leather))


def soccer_ball(rng: Generator) -> list[Part]:
    golden, signs = (1 + 5**0.5) / 2, list(itertools.product((-1, 1), repeat=2))
    pentagons = [np.roll((0, a, b * golden), shift) for a, b in signs for shift in range(3)]
    hexagons = [np.roll((0, a * golden, b / golden), shift) for a, b in signs for shift in range(3)]
    centres = np.array([*pentagons, *hexagons, *itertools.product((-1, 1), repeat=3)])
    nearness = directions() @ (centres / np.linalg.norm(centres, axis=1, keepdims=True)).T
    nearness[..., :12] *= 0.975
    panels = plain(WHITE)
    panels[np.diff(np.partition(nearness, -2)[..., -2:])[..., 0] < 0.012] = (120, 120, 120)
    panels[nearness.argmax(axis=-1) < 12] = BLACK
    return _tumbled(rng, ball(0.036, panels))


def dice(rng: Generator) -> list[Part]:
    pairs = [[(0.25, 0.25), (0.75, 0.75)], [(0.25, 0.75), (0.75, 0.25)], [(0.25, 0.5), (0.75, 0.5)]]
    faces = []
    for pips in rng.permutation(6) + 1:
        faces.append(plain(WHITE))
        for centre in [(0.5, 0.5)] * (pips % 2) + list(itertools.chain(*pairs[: pips // 2])):
            disc(faces[-1], centre, 0.1, BLACK)
    return [box((0.05, 0.05, 0.05), faces)]


def rubiks_cube(rng: Generator) -> list[Part]:
    stickers = np.array([RED, BLUE, WHITE, (250, 215, 30), (25, 160, 70), (250, 120, 20)])
    return [box((0.057, 0.057, 0.057), [tiles(rng.choice(stickers, (3, 3)), BLACK, 0.14) for _ in range(6)])]


def sponge(rng: Generator) -> list[Part]:
    foam = spotted(rng, mottled(rng, (245, 212, 65), 0.06), [(190, 150, 35), (215, 175, 45)], 260, (0.008, 0.014))
    scourer = mottled(rng, (35, 110, 60), 0.25, (128, 128))
    return [box((0.1, 0.06, 0.01), scourer), box((0.1, 0.06, 0.028), foam).at((0, 0, 0.019))]


def soda_can(rng: Generator) -> list[Part]:
    label = bands((0, METAL), (0.2, RED), (0.6, WHITE), (0.63, RED), (0.81, METAL))
    for centre in (0.17, 0.5, 0.83):
        lettered(label, "Cola", (centre, 0.43), (0.29, 0.2), WHITE)
    profile = [(0, 0), (0.025, 0), (0.03, 0.007), (0.03, 0.092), (0.025, 0.102), (0.023, 0.098), (0, 0.098)]
    tab = ring(0.005, 0.0015, (150, 150, 155), sides=8).at((0.004, 0, 0.0995))
    mouth = cylinder(0.007, 0.001, BLACK).at((-0.011, 0, 0.098))
    return [lathe(profile, mottled(rng, label, 0.02), smooth=False), tab.decoration(), mouth.decoration()]


def milk_carton(rng: Generator) -> list[Part]:
    side = spotted(rng, bands((0, WHITE), (0.55, BLUE)), [WHITE], 20, (0.05, 0.03))
    lettered(side, "MILK", (0.5, 0.28), (0.9, 0.36), BLUE)
    roof = lettered(plain(BLUE), "MILK", (0.5, 0.5), (0.85, 0.55), WHITE)
    gable = box((0.055, 0.055, 0.022), [plain(WHITE), roof] * 3)
    gable.vertices[gable.vertices[:, 2] > 0, 1] *= 0.05
    seam = box((0.055, 0.003, 0.01), WHITE).at((0, 0, 0.106)).decoration()
    return [box((0.055, 0.055, 0.08), side).at((0, 0, 0.04)), gable.at((0, 0, 0.091)), seam]


def mug(rng: Generator) -> list[Part]:
    profile = [(0, 0), (0.031, 0), (0.035, 0.006), (0.035, 0.078), (0.031, 0.078), (0.031, 0.058), (0, 0.058)]
    glaze = bands((0, (60, 35, 20)), (0.157, WHITE), (0.36, BLUE), (0.41, WHITE))
    handle = ring(0.02, 0.005, WHITE, sides=14).at((0.038, 0, 0.042), roll=np.pi / 2)
    return [lathe(profile, mottled(rng, glaze, 0.01), smooth=False), handle]


def rubber_duck(rng: Generator) -> list[Part]:
    yellow = (252, int(rng.integers(205, 222)), 30)
    body = lathe([(0, 0), (0.022, 0), (0.03, 0.016), (0.025, 0.034), (0, 0.043)], yellow).scaled((1.35, 1, 1))
    details = [
        ball(0.5, (245, 100, 20), 10).scaled((0.028, 0.022, 0.009)).at((0.041, 0, 0.052)),
        ball(0.5, yellow, 10).scaled((0.036, 0.024, 0.016)).at((-0.037, 0, 0.035), pitch=0.8),
    ]
    for side in (-1, 1):
        details.append(ball(0.0038, BLACK, 6).at((0.03, 0.012 * side, 0.064)))
        details.append(ball(0.5, (240, 190, 20), 10).scaled((0.042, 0.012, 0.022)).at((-0.004, 0.026 * side, 0.026)))
    return [body, ball(0.02, yellow, 14).at((0.018, 0, 0.055)), *(part.decoration() for part in details)]


def toy_car(rng: Generator) -> list[Part]:
    paint = (int(rng.integers(190, 225)), 25, 30)
    window = tiles(np.array([[(140, 195, 230)]]), paint, 0.2)
    windows = tiles(np.array([[(140, 195, 230)] * 2]), paint, 0.2)
    cabin = box((0.066, 0.044, 0.02), [window, windows, window, windows, plain(paint), plain(paint)])
    cabin.vertices[cabin.vertices[:, 2] > 0] *= (0.58, 0.85, 1)
    wheel = cylinder(0.012, 0.009, bands((0, METAL), (0.2, BLACK), (0.8, METAL))).at((0, 0.0045, 0), roll=np.pi / 2)
    parts = [box((0.11, 0.048, 0.02), paint).at((0, 0, 0.018)), cabin.at((-0.006, 0, 0.038))]
    for side in (-1, 1):
        parts += [wheel.at((x, 0.023 * side, 0.012)) for x in (-0.034, 0.034)]
        parts.append(ball(0.005, (255, 245, 190), 6).at((0.054, 0.016 * side, 0.021)).decoration())
    return parts
