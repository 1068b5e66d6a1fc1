"""What the roles and the current cloud are worth: the full policy against two lesser ones, at one small budget.

    ./saga exec python benchmarks/ablations.py EPISODES... [--steps 1500] [--episodes 10]

EPISODES are folders from `saga collect`. Each variant is trained afresh on them, and evaluated by click on the paper's
nine tasks, and on `table_pick_place` with 4 cm of drift.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from saga_core import episodes
from saga_core.scenes import GroundedScene
from saga_grounding.grounder import Grounder
from saga_policy import training
from saga_policy.checkpoints import Checkpoint
from saga_policy.fitting import grounded
from saga_policy.network import Config
from saga_policy.policy import Policy, Rollout
from saga_policy.samples import Samples
from saga_sim.tasks import PAPER
from saga_workflows.evaluation import Condition, Evaluator
from saga_workflows.scores import Score


def merged(scene: GroundedScene) -> GroundedScene:
    """One mask over every entity, in the first channel."""
    heat = np.zeros_like(scene.heat)
    heat[:, 0] = scene.heat.max(axis=1)
    return replace(scene, heat=heat)


class MergedPolicy(Policy):
    def begin(self, scene: GroundedScene, goal_id: str, seed: int = 0) -> Rollout:
        return super().begin(merged(scene), goal_id, seed)


class NoStream(torch.nn.Module):
    def forward(self, *_: object) -> float:
        return 0.0


def trained(variant: str, paths: list[Path], grounder: Grounder, steps: int) -> Policy:
    config, merge = Config(), variant == "merged_mask"
    samples = Samples.gather(
        ((each, merged(scene) if merge else scene) for each, scene in grounded(paths, grounder)), config
    )
    network = training.untrained(config, samples, seed=0)
    if variant == "no_current_cloud":
        network.current_stream = NoStream()
    with tempfile.TemporaryDirectory() as folder:
        training.train(network, samples, training.Recipe(steps), Path(folder, "state"))
    checkpoint = Checkpoint(network, grounder.encoder.name, samples.skills, True)
    return (MergedPolicy if merge else Policy)(checkpoint, torch.device("cpu"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+", metavar="EPISODES")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--episodes", type=int, default=10, help="for each task; three times as many with drift")
    args = parser.parse_args()

    grounder, paths = Grounder(), episodes.find(args.data)
    for variant in ("full", "merged_mask", "no_current_cloud"):
        policy = trained(variant, paths, grounder, args.steps)
        plain, drifting = (Evaluator(grounder, policy, Condition("point", drift_m)) for drift_m in (0, 0.04))
        scores = {
            "nine_tasks": Score([plain.run(task.__name__, seed) for task in PAPER for seed in range(args.episodes)]),
            "drift": Score([drifting.run("table_pick_place", seed) for seed in range(3 * args.episodes)]),
        }
        print(json.dumps({variant: {name: str(score).splitlines()[0] for name, score in scores.items()}}), flush=True)


if __name__ == "__main__":
    main()
