"""MuJoCo scenes, tasks, scripted experts and Spot's gRPC API."""

import os

os.environ.setdefault("MUJOCO_GL", "egl")  # Needs no display and no GPU.
