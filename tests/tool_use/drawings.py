"""Trials drawn in two dimensions, for tests that need many or need them exact."""

from itertools import product

import cv2
import numpy as np

from saga_tool_use.pictures import write_image

TOOLS = {"rake": (230, 220, 40), "stick": (40, 90, 240)}
ACTIONS = {"pull": (0, -22), "left_to_right": (-22, 0)}
OBJECTS = {"apple": (230, 30, 30), "lime": (30, 220, 60), "plum": (210, 40, 220)}


def cloth(seed, size=(160, 120)):
    rng = np.random.default_rng(seed)
    relief = sum(cv2.resize(rng.normal(0, 5, (cells, cells)), size, interpolation=cv2.INTER_CUBIC) for cells in (6, 40))
    return np.clip(relief[..., None] + 100, 0, 255).repeat(3, axis=2).astype(np.uint8)


def with_ball(image, center, color=OBJECTS["apple"], radius=8):
    return cv2.circle(image.copy(), tuple(map(int, center)), radius, color, -1)


def trial(seed, tool="rake", action="pull", thing="apple", tool_in_view=True):
    """Out of view, the tool shows only in which cloth lies on the table, as in real data."""
    rng = np.random.default_rng(seed)
    table, start = cloth(seed if tool_in_view else list(TOOLS).index(tool)), rng.uniform((60, 45), (100, 65))
    before, after = (with_ball(table, at, OBJECTS[thing]) for at in (start, start + ACTIONS[action]))
    if tool_in_view:
        left = int(rng.integers(30, 90))
        cv2.line(after, (left, 95), (left + 40, int(rng.integers(88, 105))), TOOLS[tool], 5)
    return before, after


def write(root, layout="paper", repetitions=5, cameras=("icub_left",), **options):
    for seed, (thing, tool, action, number) in enumerate(product(OBJECTS, TOOLS, ACTIONS, range(repetitions))):
        for before, image in zip((True, False), trial(seed, tool, action, thing, **options), strict=True):
            if layout == "dehban":
                name = f"{'before' if before else 'after'}_{number}"
                write_image(root / tool / thing / action / "left_camera" / f"{name}.jpg", image)
                write_image(root / tool / thing / action / "left_camera" / f"{name}_FG.jpg", image[:2, :2])
                continue
            for camera in cameras:
                sensor = camera if camera == "color" else f"color_{camera}"
                name = f"{'init' if before else 'effect'}_{sensor}_{number}.png"
                write_image(root / thing / tool / action / camera / name, image)
    return root
