"""Held-out action error on the human demonstrations of TEA-Lab/DemoGen (MIT), beside two baselines.

Its four tasks with a gripper and a first photo have three demonstrations each. They go through `saga dataset`; each of
three policies is trained on two demonstrations of every task, and predicts a chunk at each step of the third.
The stores hold no times, so one row counts as one step of the policy. Their angles are read as fixed x, y and z axes.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from saga_bringup.cli import main as saga
from saga_core import episodes, poses
from saga_core.arrays import Floats
from saga_core.chunks import GRIPPER_CLOSED, HAND
from saga_core.episodes import Episode
from saga_core.observations import Observation
from saga_core.scenes import GroundedScene
from saga_grounding.grounder import Grounder
from saga_policy import SHIPPED, heat_cache
from saga_policy.fitting import fit
from saga_policy.policy import Policy
from saga_policy.training import FINE_TUNING, Recipe
from saga_workflows.recorded import CLOSED_BELOW

TASKS = {
    "mug": ("grasp=pink mug", "place=cup rack"),
    "flower": ("grasp=flowers tied with twine", "place=white vase"),
    "egg": ("place=plate",),
    "sauce": ("indirect_contact=plate",),
}
"""The words are the data set's own."""
LAYOUT = (
    "--hz=5",
    "--rotation=xyz",
    "--gripper=6,-1,1",
    "--intrinsics=1354.797,1354.620,986.013,548.733",
    "--camera-pose=1.22741,-0.01919,0.37631,-0.58910,-0.57322,0.38538,0.41936",
)
FOLDS = 3


def convert(checkout: Path, folder: Path) -> None:
    for task, roles in TASKS.items():
        store, photos = checkout / f"data/datasets/source/{task}.zarr", checkout / "data/sam_mask" / task
        options = [*LAYOUT, f"--photos={photos}/{{episode}}/source.jpg", *(f"--role={role}" for role in roles)]
        if not (folder / task).exists() and saga(["dataset", str(store), f"--out={folder}", *options]):
            sys.exit(1)


def scene_of(path: Path, grounder: Grounder) -> GroundedScene:
    def ground(episode: Episode) -> GroundedScene:
        scene = grounder.ground(grounder.features(episode.first_snapshot(), episode.first.robot), episode.subtask)
        print(path.parent.name, path.stem, {match.prompt: match.pixel for match in scene.matches.values()})
        scene.require_found()
        return scene

    return heat_cache.scene_for(path, Episode.load(path), grounder.identity, ground)


def baselines(episode: Episode) -> dict[str, tuple[Floats, Floats]]:
    """(T, H, 4, 4) hand poses and (T, H) gripper flags. Constant velocity repeats the last step's shift and turn."""
    hands, horizon = poses.from_vector(episode.states[:, HAND]), episode.actions.shape[1]
    closed = np.repeat(episode.states[:, 18:] < CLOSED_BELOW, horizon, axis=1)
    before = np.concatenate([hands[:1], hands[:-1]])
    onward = [[poses.interpolate(a, b, k + 2) for k in range(horizon)] for a, b in zip(before, hands, strict=True)]
    still = np.repeat(hands[:, None], horizon, axis=1)
    return {"hold still": (still, closed), "constant velocity": (np.array(onward), closed)}


def predictions(policy: Policy, scene: GroundedScene, episode: Episode) -> tuple[Floats, Floats]:
    rollout = policy.begin(scene, "held out")
    steps = zip(episode.stamps, episode.states, episode.clouds, strict=True)
    chunks = np.array([rollout.respond(Observation(*step)).vectors for step in steps])
    return poses.from_vector(chunks[..., HAND]), chunks[..., GRIPPER_CLOSED] > 0.5


def errors(episode: Episode, hands: Floats, closed: Floats) -> Floats:
    """(T, H, 3): millimetres, degrees, and 100 where the gripper flag is wrong."""
    truth = poses.from_vector(episode.actions[..., HAND].astype(float))
    cosines = (np.sum(hands[..., :3, :3] * truth[..., :3, :3], axis=(-1, -2)) - 1) / 2
    apart = np.linalg.norm(hands[..., :3, 3] - truth[..., :3, 3], axis=-1)
    wrong = closed != (episode.actions[..., GRIPPER_CLOSED] > 0.5)
    return np.stack([1000 * apart, np.degrees(np.arccos(cosines.clip(-1, 1))), 100 * wrong], axis=-1)


def measure(checkout: Path, folder: Path, steps: int, fine_tune: bool) -> None:
    convert(checkout, folder / "episodes")
    paths, grounder = episodes.find([folder / "episodes"]), Grounder()
    scenes = {path: scene_of(path, grounder) for path in paths}
    del grounder
    results: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for fold in range(FOLDS):
        held_out = [path for path in paths if int(path.stem) == fold]
        checkpoint = folder / f"{'tuned' if fine_tune else 'new'}-{steps}-{fold}.safetensors"
        if not checkpoint.exists():
            training = [path for path in paths if path not in held_out]
            recipe = replace(FINE_TUNING if fine_tune else Recipe(), steps=steps)
            fit(training, checkpoint, recipe, SHIPPED if fine_tune else None)
        policy = Policy.load(checkpoint)
        for path in held_out:
            episode = Episode.load(path)
            for source, guess in {"policy": predictions(policy, scenes[path], episode), **baselines(episode)}.items():
                for task in path.parent.name, "all":
                    results[task, source].append(errors(episode, *guess))
    print(f"{'':26} {'steps':>6} {'hand mm':>8} {'first':>6} {'last':>6} {'degrees':>8} {'gripper %':>10}")
    for (task, source), parts in sorted(results.items(), key=lambda item: item[0][0]):
        each = np.concatenate(parts)
        (mm, degrees, gripper), (first, *_, last) = each.mean(axis=(0, 1)), each[..., 0].mean(axis=0)
        print(f"{task:7} {source:18} {len(each):6} {mm:8.1f} {first:6.1f} {last:6.1f} {degrees:8.1f} {gripper:10.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of TEA-Lab/DemoGen")
    parser.add_argument("--steps", type=int, default=600, help="of training, for each of the three policies")
    parser.add_argument("--fine-tune", action="store_true", help="start from the shipped weights")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work there, and resume from what is there")
    args = parser.parse_args()
    with TemporaryDirectory() as temporary:
        measure(args.checkout, args.keep or Path(temporary), args.steps, args.fine_tune)
