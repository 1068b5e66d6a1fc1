"""Inputs for the commands, in any size. No constant of the product was chosen on them."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from replay import messages

from saga_core.cameras import Intrinsics
from saga_sim.tasks import TASKS
from saga_workflows import closed_loop

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from bags import recordings
from tool_use import drawings

SEED = 31_415
BAG_ROLE = "grasp=irish spring soap"


def bag(path: Path, seconds: float) -> Path:
    """Three cameras of 640x480 at 15 Hz, which show one real frame, and the state of a moving hand."""
    return recordings.write(path, messages(seconds, 15))


def frame(folder: Path, scale: int = 1) -> tuple[list[str], str, str]:
    """A rendered table with `scale` times 640x480 pixels: its files and --intrinsics, a thing, and what to do."""
    trial = TASKS["table_pick_place"].trial(SEED)
    closed_loop.look(trial.world, trial.words())
    seen = trial.world.snapshot().frames[0]
    size = [round(side * scale**0.5) for side in seen.depth_mm.shape[::-1]]
    zoom, k = size[0] / seen.depth_mm.shape[1], seen.intrinsics
    k = Intrinsics(k.fx * zoom, k.fy * zoom, (k.cx + 0.5) * zoom - 0.5, (k.cy + 0.5) * zoom - 0.5)
    color, depth = (str(folder / name) for name in ("color.png", "depth.png"))
    cv2.imwrite(color, cv2.resize(seen.color[..., ::-1], size))
    cv2.imwrite(depth, cv2.resize(seen.depth_mm, size, interpolation=cv2.INTER_NEAREST_EXACT))
    return [color, depth, "--intrinsics", f"{k.fx},{k.fy},{k.cx},{k.cy}"], trial.entities["grasp"], trial.instruction


def trials(folder: Path, repetitions: int) -> Path:
    """Twelve drawn combinations of object, tool and action."""
    return drawings.write(folder, repetitions=repetitions)


def pair(folder: Path, scale: int = 1) -> list[str]:
    """A further drawn trial, of a rake that pulls, with `scale` times 320x240 pixels."""
    paths = [str(folder / name) for name in ("before.png", "after.png")]
    for path, image in zip(paths, drawings.trial(SEED), strict=True):
        cv2.imwrite(path, cv2.resize(image[..., ::-1], None, fx=2 * scale**0.5, fy=2 * scale**0.5))
    return paths


def traces(path: Path, count: int) -> Path:
    """A log of random predicted and true traces."""
    pairs = np.random.default_rng(SEED).uniform(0, 999, (count, 2, 8, 2)).tolist()
    path.write_text("".join(json.dumps({"pred_traj": ours, "ans_traj": true}) + "\n" for ours, true in pairs))
    return path
