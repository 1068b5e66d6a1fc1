"""Whether the policy picks one side of an obstacle, where its demonstrations went either way.

    ./saga exec python benchmarks/detours.py [--scenes 5] [--runs 8]

It is run with several noise seeds in each scene of `walk_to_table` whose traffic cone stands within 6 cm of the
straight line. A policy that averaged its demonstrations would walk at the cone, and be stopped by the gate.
"""

import argparse
import itertools
import json

import numpy as np

from saga_core import poses
from saga_executive.machine import Phase, Task
from saga_grounding.grounder import Grounder
from saga_policy.policy import Policy
from saga_sim.tasks import TASKS
from saga_sim.tasks.walking import STAND_OFF_M
from saga_sim.trials import Trial
from saga_spot import kinematics
from saga_workflows import closed_loop


def left_of_line(trial: Trial, point: np.ndarray) -> float:
    """Metres from the line between the robot's start and its goal."""
    start = trial.world.start_of("body")[:2, 3]
    goal = poses.transform(trial.pose("walk_to"), np.array([-trial.size("walk_to")[0] / 2 - STAND_OFF_M, 0, 0]))[:2]
    return float(np.linalg.det([goal - start, point[:2] - start]) / np.linalg.norm(goal - start))


def sides_taken(trial: Trial, grounder: Grounder, policy: Policy, runs: int) -> str:
    """A letter for each run: L or R, or x where it failed."""
    world, letters = trial.world, ""
    closed_loop.look(world, trial.words())
    features = grounder.features(world.snapshot(), kinematics.arm_capsules(world.state()))
    scene = grounder.ground(features, trial.clicks(np.random.default_rng(0)))
    for seed in range(runs):
        world.reset(seed)
        closed_loop.look(world, trial.words())
        task = Task("detour", [trial.words()], world.time, phases=[Phase.GROUNDING, Phase.ACTING])
        task.grounded(scene, world.time)
        closed_loop.act(task, world, policy.begin(scene, task.acting_id, seed).act)
        widest = max((left_of_line(trial, pose[:3, 3]) for pose in world.path_of("body")), key=abs)
        letters += "x" if task.error or not trial.succeeded() else "L" if widest > 0 else "R"
    return letters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenes", type=int, default=5)
    parser.add_argument("--runs", type=int, default=8)
    args = parser.parse_args()

    grounder, policy = Grounder(), Policy.load()
    trials = ((seed, TASKS["walk_to_table"].trial(seed)) for seed in itertools.count())
    blocked = (
        (seed, each)
        for seed, each in trials
        if "avoid" in each.entities and abs(left_of_line(each, each.pose("avoid")[:3, 3])) < 0.06
    )
    sides = {
        seed: sides_taken(trial, grounder, policy, args.runs) for seed, trial in itertools.islice(blocked, args.scenes)
    }
    print(json.dumps(sides))


if __name__ == "__main__":
    main()
