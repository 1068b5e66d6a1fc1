"""Tools, and things to keep clear of. Each rests on z = 0 and is centred on the z axis."""

import math

from numpy.random import Generator

from saga_sim.shapes import Part, box, cylinder, lathe
from saga_sim.textures import WHITE, bands, mottled, wood

BRUSH_HEAD_M, BRUSH_GRIP_M = 0.06, -0.045
"""Along the brush's x axis: the middle of its head, and where to hold it."""


def brush(rng: Generator, training: bool) -> list[Part]:
    """A hand brush that stands on its bristles and on the end of its handle, head towards x."""
    paint = [(40, 95, 190), (200, 45, 40), (40, 150, 90), (235, 180, 40)][2 * rng.integers(2) + training]
    bristles = mottled(rng, (215, 185, 120) if rng.random() < 0.5 else (60, 55, 50), 0.3, (2, 110))
    tuft = box((0.1, 0.05, 0.032), bristles)
    tuft.vertices[tuft.vertices[:, 2] > 0] *= (0.85, 0.7, 1)
    head = [
        tuft.at((BRUSH_HEAD_M, 0, 0.016)),
        box((0.09, 0.038, 0.014), wood(rng, (190, 145, 90))).at((BRUSH_HEAD_M, 0, 0.039)),
    ]
    handle = box((0.13, 0.024, 0.024), paint).at((-0.046, 0, 0.0235), pitch=-0.18)
    return [*(part.labelled("head") for part in head), handle.labelled("handle")]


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
