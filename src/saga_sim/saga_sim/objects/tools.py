"""Tools, and things to keep clear of. Each rests on z = 0 and is centred on the z axis."""

import itertools
import math

import numpy as np
from numpy.random import Generator

from saga_sim.shapes import Part, box, cylinder, lathe
from saga_sim.textures import WHITE, bands, mottled

BRUSH_HEAD_M, BRUSH_GRIP_M = 0.06, -0.045
"""Along the brush's x axis: the middle of its head, and where to hold it."""


def brush(rng: Generator, training: bool) -> list[Part]:
    """A hand brush with a wooden or painted handle and a fan of bristles, which points towards x."""
    paint = [(40, 95, 190), (200, 45, 40), (190, 140, 80), (60, 140, 90)][2 * rng.integers(2) + training]
    straw = np.array([(220, 185, 110), (175, 125, 65)][rng.integers(2)])
    bristles = []
    for across, height in itertools.product(np.linspace(-1, 1, 15), (0.006, 0.018, 0.03)):
        red, green, blue = (straw * rng.uniform(0.55, 1.12)).astype(int).tolist()
        tuft = cylinder(0.0022, rng.uniform(0.072, 0.084), (red, green, blue), sides=3).lying()
        bristles.append(
            tuft.at((0.034, 0.02 * across, 0.01 + 0.55 * height), pitch=0.1 - 6 * (height - 0.005), yaw=0.2 * across)
        )
    core = box((0.07, 0.044, 0.018), mottled(rng, (120, 85, 45), 0.25, (90, 2))).at((0.066, 0, 0.019))
    ferrule = box((0.028, 0.048, 0.026), (200, 202, 208)).at((0.024, 0, 0.021))
    profile = [(0, 0), (0.009, 0.004), (0.013, 0.035), (0.009, 0.08), (0.013, 0.105), (0.022, 0.121), (0, 0.123)]
    handle = (
        lathe(profile, mottled(rng, paint, 0.05, (3, 40)), sides=12).scaled((0.7, 1, 1)).lying().at((-0.111, 0, 0.02))
    )
    return [
        *(part.decoration().labelled("head") for part in (*bristles, core, ferrule)),
        handle.decoration().labelled("handle"),
        box((0.1, 0.054, 0.036), paint).at((BRUSH_HEAD_M, 0, 0.018)).collider(),
        box((0.121, 0.024, 0.028), paint).at((-0.05, 0, 0.014)).collider(),
    ]


def plate(rng: Generator) -> list[Part]:
    trim = [(40, 70, 160), (40, 120, 80), (190, 150, 60)][rng.integers(3)]
    glaze = bands((0, WHITE), (0.53, trim), (0.57, WHITE), (0.64, (205, 205, 200)), (0.66, WHITE))
    profile = [(0, 0), (0.06, 0), (0.095, 0.018), (0.095, 0.022), (0.068, 0.012), (0, 0.012)]
    rim = box((0.028, 0.05, 0.004), WHITE).at((0.081, 0, 0.015), pitch=-0.35)
    hulls = [cylinder(0.068, 0.012, WHITE), *(rim.at(yaw=math.tau * index / 12) for index in range(12))]
    return [lathe(profile, glaze, smooth=False, sides=32).decoration(), *(hull.collider() for hull in hulls)]


def traffic_cone(rng: Generator) -> list[Part]:
    orange, height = (245, 95, 20), rng.uniform(0.4, 0.55)
    stripes = bands((0, orange), (0.25, WHITE), (0.37, orange), (0.47, WHITE), (0.56, orange))
    cone = lathe([(0, 0.02), (0.085, 0.02), (0.018, height), (0, height)], stripes, smooth=False)
    return [cone, box((0.2, 0.2, 0.02), orange).at((0, 0, 0.01))]
