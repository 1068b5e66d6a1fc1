"""The room, the object and the paper's four tools. x points from the robot to the operator; z = 0 is the table top."""

import colorsys
from typing import Any

import cv2
import mujoco
import numpy as np

from saga_core.arrays import Array

_RUBBER_BAND = (-0.085, 0.036, -0.085, -0.036, 0.001)
TOOLS: dict[str, tuple[tuple[float, ...], list[tuple[float, ...]]]] = {
    "boomerang": ((0.80, 0.58, 0.28), [(0.11, 0.03, 0, -0.03, 0.015), (0, -0.03, -0.11, 0.03, 0.015)]),
    "ruler": ((0.92, 0.82, 0.25), [(0.12, 0, -0.12, 0, 0.016)]),
    "slingshot": (
        (0.78, 0.52, 0.26),
        [(0.1, 0, 0, 0, 0.011), (0, 0, -0.085, 0.036, 0.009), (0, 0, -0.085, -0.036, 0.009), _RUBBER_BAND],
    ),
    "spatula": ((0.80, 0.16, 0.12), [(0.12, 0, -0.03, 0, 0.008), (-0.03, 0, -0.11, 0, 0.033)]),
}
"""Colour, and flat bars as (x, y, x, y, half width) in metres. The hand holds the end at +x."""
TOOL_THICKNESS_M = 0.008
OBJECTS = ("block", "can", "ball", "egg", "carton", "tin")

_SHAPE = mujoco.mjtGeom
_BODIES = {
    "block": (_SHAPE.mjGEOM_BOX, (0.025, 0.025, 0.025)),
    "can": (_SHAPE.mjGEOM_CYLINDER, (0.028, 0.03, 0.03)),
    "ball": (_SHAPE.mjGEOM_SPHERE, (0.03, 0.03, 0.03)),
    "egg": (_SHAPE.mjGEOM_ELLIPSOID, (0.036, 0.026, 0.024)),
    "carton": (_SHAPE.mjGEOM_BOX, (0.036, 0.024, 0.018)),
    "tin": (_SHAPE.mjGEOM_CYLINDER, (0.036, 0.016, 0.016)),
}
_GHOST = {"contype": 0, "conaffinity": 0}


def build(thing: str, tool: str, start: Array, rng: np.random.Generator) -> Any:
    """A MuJoCo model with a free "object" and the driven bodies "tool", "arm" and "passer-by".

    What is drawn from `rng` does not depend on the tool, so nothing but the tool itself tells which it is.
    """
    spec = mujoco.MjSpec()
    spec.option.timestep = 1 / 450
    spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
    warmth = 1 + rng.uniform(-0.06, 0.06) * np.array([1, 0, -1])
    headlight = spec.visual.headlight
    headlight.ambient, headlight.diffuse, headlight.specular = warmth * rng.uniform(0.3, 0.45), warmth * 0.2, (0, 0, 0)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=(*rng.uniform(-0.6, 0.6, 2), -1),
        diffuse=warmth * rng.uniform(0.35, 0.55),
        specular=(0, 0, 0),
        castshadow=False,
    )
    _add_room(spec, rng)

    shape, size = _BODIES[thing]
    size_m, yaw = np.multiply(size, rng.uniform(0.85, 1.15)), rng.uniform(0, 180)
    body = spec.worldbody.add_body(name="object", pos=(*start, size_m[2]), euler=(0, 0, yaw))
    body.add_freejoint()
    color = _color(rng, (0.7, 1), (0.7, 1))
    body.add_geom(type=shape, size=size_m, rgba=color, condim=6, friction=(0.4, 0.01, 0.004), priority=1)

    paint, bars = TOOLS[tool]
    paint_rgba = (*np.clip(paint + rng.uniform(-0.05, 0.05, 3), 0, 1), 1)
    body = spec.worldbody.add_body(name="tool", mocap=True, pos=(2, 0, 0.3))
    for x0, y0, x1, y1, half_width in bars:
        body.add_geom(
            type=_SHAPE.mjGEOM_BOX,
            size=(np.hypot(x1 - x0, y1 - y0) / 2 + 0.004, half_width, TOOL_THICKNESS_M / 2),
            pos=((x0 + x1) / 2, (y0 + y1) / 2, 0),
            euler=(0, 0, np.degrees(np.arctan2(y1 - y0, x1 - x0))),
            rgba=paint_rgba,
        )

    skin, shirt = (*np.multiply((0.9, 0.68, 0.55), rng.uniform(0.45, 1)), 1), _color(rng, (0, 0.8), (0.1, 0.9))
    arm = spec.worldbody.add_body(name="arm", mocap=True, pos=(2, 0, 0.3))
    arm.add_geom(type=_SHAPE.mjGEOM_ELLIPSOID, size=(0.045, 0.035, 0.022), rgba=skin, **_GHOST)
    arm.add_geom(type=_SHAPE.mjGEOM_CAPSULE, size=(0.028, 0, 0), fromto=(0.06, 0, 0, 0.7, 0, 0.2), rgba=shirt, **_GHOST)
    walker = spec.worldbody.add_body(name="passer-by", mocap=True, pos=(1, 3, 0))
    walker.add_geom(type=_SHAPE.mjGEOM_CAPSULE, size=(0.17, 0.6, 0), rgba=shirt, **_GHOST)
    return spec.compile()


def _add_room(spec: Any, rng: np.random.Generator) -> None:
    cloth = _cloth(rng)
    texture = spec.add_texture(name="cloth", type=mujoco.mjtTexture.mjTEXTURE_2D, width=256, height=256, nchannel=3)
    texture.data = cloth.tobytes()
    spec.add_material(name="cloth").textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "cloth"
    world = spec.worldbody
    world.add_geom(type=_SHAPE.mjGEOM_PLANE, size=(0.42, 0.9, 1), pos=(0.38, 0, 0), material="cloth")
    floor = _color(rng, (0.1, 0.6), (0.4, 0.8))
    world.add_geom(type=_SHAPE.mjGEOM_PLANE, size=(9, 9, 1), pos=(0, 0, -0.75), rgba=floor, **_GHOST)


def _cloth(rng: np.random.Generator) -> Array:
    """A muted colour, with blotches and creases."""
    shade = sum(
        strength * cv2.resize(rng.standard_normal((cells, cells)), (256, 256), interpolation=cv2.INTER_CUBIC)
        for cells, strength in ((5, 0.05), (24, 0.03), (80, 0.03))
    ) + np.ones((256, 256))
    for start, end in rng.integers(0, 256, (5, 2, 2)).tolist():
        cv2.line(shade, start, end, 0.88)
    return np.asarray(np.clip(shade[..., None] * _color(rng, (0, 0.3), (0.3, 0.7))[:3] * 255, 0, 255), np.uint8)


def _color(rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]) -> tuple[float, ...]:
    return (*colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), rng.uniform(*value)), 1.0)
