"""Time to ground two named things in three cameras, against the plain method in the same run; and warm memory.

The plain method is dense SigLIP 2 in float32 at 448 px for each camera. Scenes are simulated, and new to both methods.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn.functional import linear, normalize

from saga_core.robot import Snapshot
from saga_grounding.encoder import Encoder
from saga_grounding.grounder import Grounder
from saga_sim.tasks import TASKS
from saga_spot import kinematics
from saga_workflows import closed_loop


@torch.no_grad()
def plain(encoder: Encoder, snapshot: Snapshot, names: list[str]) -> torch.Tensor:
    """The cosine of each patch with each name, by the model's own forward pass. Lifting it to 3D is not counted."""
    vision = encoder.model.vision_model
    head, attention = vision.head, vision.head.attention
    pictures = np.stack([cv2.resize(frame.color, (448, 448)) for frame in snapshot.frames if frame.color is not None])
    tokens = vision(pixel_values=encoder.pixels(pictures), interpolate_pos_encoding=True).last_hidden_state
    values = linear(tokens, attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2])
    pooled = attention.out_proj(values)
    features = normalize(pooled + head.mlp(head.layernorm(pooled)), dim=-1).cpu()
    return features @ encoder.texts([f"a photo of a {name}." for name in names]).T


def resident_mb() -> int:
    (line,) = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS"))
    return int(line.split()[1]) * 1024 // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=5)
    args = parser.parse_args()
    views = []
    for seed in range(args.scenes):
        trial = TASKS["table_pick_place"].trial(seed)
        closed_loop.look(trial.world, trial.words())
        robot, clicks = kinematics.arm_capsules(trial.world.state()), trial.clicks(np.random.default_rng(seed))
        views.append((trial.world.snapshot(), robot, trial.words(), clicks))

    grounder = Grounder()
    seconds: dict[str, list[float]] = {"words_sec": [], "clicks_sec": [], "plain_sec": []}
    for snapshot, robot, *subtasks in views:
        for key, subtask in zip(("words_sec", "clicks_sec"), subtasks, strict=True):
            start = time.perf_counter()
            grounder.ground(grounder.features(snapshot, robot), subtask)
            seconds[key].append(time.perf_counter() - start)
    memory_mb = resident_mb()
    encoder = Encoder(dtype=torch.float32)
    encoder.warm_up()
    for snapshot, _, words, _ in views:
        start = time.perf_counter()
        plain(encoder, snapshot, list(map(str, words.roles.values())))
        seconds["plain_sec"].append(time.perf_counter() - start)
    medians = {key: round(float(np.median(times)), 3) for key, times in seconds.items()}
    share = round(medians["words_sec"] / medians["plain_sec"], 3)
    about = {"resident_mb": memory_mb, "dtype": str(grounder.encoder.dtype), "threads": torch.get_num_threads()}
    print(json.dumps(medians | {"share_of_plain": share} | about))


if __name__ == "__main__":
    main()
