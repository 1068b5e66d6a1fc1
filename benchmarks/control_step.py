"""Time one control step, from three 640x480 depth images to a decoded chunk, beside Open3D and DP3.

    ./saga exec python benchmarks/control_step.py [--dp3 CHECKOUT] [--device cuda] [--json]

CHECKOUT is a clone of YanjieZe/3D-Diffusion-Policy. Its policies are built from its own default configurations, at our
input sizes (1,024 points, 19-d state, 21-d action) and with random weights, which cost the same as trained ones.
Every contestant sees the same frames, taken along a simulated task, and they take turns so that load affects all alike.
"""

import argparse
import importlib
import json
import statistics
import sys
import time
from collections import UserDict
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import open3d
import torch
import yaml

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import ACTION_SIZE
from saga_core.observations import CLOUD_POINTS, STATE_SIZE, WORKSPACE_M
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_grounding.grounder import Grounder
from saga_policy.policy import Policy
from saga_sim.gated import GatedRobot
from saga_sim.tasks import TASKS
from saga_workflows.closed_loop import look

Step = Callable[[Snapshot], object]


def record(seed: int) -> tuple[GroundedScene, list[Snapshot]]:
    """A grounded scene, and the depth frames of the expert working in it."""
    trial = TASKS["table_pick_place"].trial(seed)
    look(trial.world)
    grounder, robot, snapshots = Grounder(), GatedRobot(trial.world), []
    scene = grounder.ground(grounder.features(trial.world.snapshot()), Subtask(trial.entities))
    for _ in range(30):
        snapshots.append(trial.world.snapshot(color=False))
        robot.accept(trial.plan())
        robot.tick()
        robot.tick()
    return scene, snapshots


def open3d_fusion(snapshot: Snapshot) -> Floats:
    """Unproject every pixel, crop to the workspace, and draw 1,024 points at random."""
    assert snapshot.state is not None
    hand, parts = snapshot.state.fixed_from_hand[:3, 3], []
    workspace = open3d.geometry.AxisAlignedBoundingBox(hand - WORKSPACE_M / 2, hand + WORKSPACE_M / 2)
    for frame in snapshot.frames:
        k, (height, width) = frame.intrinsics, frame.depth_mm.shape
        camera = open3d.camera.PinholeCameraIntrinsic(width, height, k.fx, k.fy, k.cx, k.cy)
        image, camera_from_fixed = open3d.geometry.Image(frame.depth_mm), poses.invert(frame.fixed_from_camera)
        cloud = open3d.geometry.PointCloud.create_from_depth_image(image, camera, camera_from_fixed)
        parts.append(np.asarray(cloud.crop(workspace).points))
    points = np.concatenate(parts)
    return points[np.random.default_rng().integers(len(points), size=CLOUD_POINTS)].astype(np.float32)


class Settings(dict[str, Any]):
    """DP3 reads its settings both by key and as attributes."""

    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


def instantiate(settings: dict[str, Any], **overrides: Any) -> Any:
    module, _, name = settings.pop("_target_").rpartition(".")
    return getattr(importlib.import_module(module), name)(**{**settings, **overrides})


def dp3_step(checkout: Path, name: str, device: str) -> Step:
    package = next(checkout.rglob("diffusion_policy_3d/policy/dp3.py"), None)
    if package is None:
        sys.exit(f"{checkout} is not a checkout of YanjieZe/3D-Diffusion-Policy")
    sys.path.insert(0, str(package.parents[2]))
    for unused in ("pytorch3d", "pytorch3d.ops", "zarr"):  # DP3 imports these, and does not call them to predict.
        sys.modules[unused] = MagicMock(Array=MagicMock)
    config = yaml.safe_load((package.parents[1] / "config" / f"{name}.yaml").read_text())
    settings, shapes = config["policy"], {"point_cloud": [CLOUD_POINTS, 3], "agent_pos": [STATE_SIZE]}
    policy = instantiate(
        settings,
        shape_meta={
            "obs": {key: UserDict(shape=shape) for key, shape in shapes.items()},
            "action": {"shape": [ACTION_SIZE]},
        },
        noise_scheduler=instantiate(settings["noise_scheduler"]),
        pointcloud_encoder_cfg=Settings(
            settings["pointcloud_encoder_cfg"], out_channels=settings["encoder_output_dim"]
        ),
        **{key: config[key] for key in ("horizon", "n_obs_steps", "n_action_steps")},
    )
    policy.normalizer.fit({key: torch.randn(8, *shape) for key, shape in {**shapes, "action": [ACTION_SIZE]}.items()})
    policy.to(device).eval()

    @torch.inference_mode()
    def step(snapshot: Snapshot) -> object:
        history = config["n_obs_steps"]
        cloud = torch.from_numpy(open3d_fusion(snapshot)).to(device).expand(1, history, -1, -1)
        state = torch.zeros(1, history, STATE_SIZE, device=device)
        return policy.predict_action({"point_cloud": cloud, "agent_pos": state})["action"].cpu()

    return step


def median_ms(steps: dict[str, Step], snapshots: list[Snapshot], rounds: int) -> dict[str, float]:
    """In each round, each contestant has a warm-up call and then a quarter of a second, or at least one call."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            step(snapshots[0])
            until = time.perf_counter() + 0.25
            while (start := time.perf_counter()) < until:
                step(snapshots[7 * len(times[name]) % len(snapshots)])
                times[name].append(time.perf_counter() - start)
    return {f"{name}_ms": round(1000 * statistics.median(seconds), 2) for name, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dp3", type=Path, metavar="CHECKOUT")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    scene, snapshots = record(args.seed)
    steps: dict[str, Step] = {"saga": Policy.load(device=args.device).begin(scene, "").act, "open3d": open3d_fusion}
    peers = ("simple_dp3", "dp3") if args.dp3 else ()
    with redirect_stdout(sys.stderr):
        steps |= {name: dp3_step(args.dp3, name, args.device) for name in peers}
    figures = median_ms(steps, snapshots, args.rounds)
    figures |= {f"speedup_{name}": round(figures[f"{name}_ms"] / figures["saga_ms"], 1) for name in peers}
    print(json.dumps(figures) if args.json else "\n".join(f"{name}: {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
