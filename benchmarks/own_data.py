"""From a lab's own demonstrations to a deployed policy, on the simulator and through the commands that users type.

A second SDK client holds the lease and plays the demonstrator, while our driver only watches and `saga record` listens.
The bags go through `saga dataset` and `saga train --from`. The new weights then drive the whole graph, and are scored
beside the shipped ones, on scenes that neither was trained on. Finished stages in the folder are not repeated.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_core.chunks import Chunk
from saga_core.errors import SagaError
from saga_core.follower import TICK_SEC, Follower
from saga_core.gate import Gate, Limits
from saga_core.robot import RobotState
from saga_executive.look import Look
from saga_policy import SHIPPED
from saga_ros import domains
from saga_sim.server import referee
from saga_sim.server.robot import SimulatedSpot
from saga_sim.tasks import TASKS
from saga_sim.trials import Trial
from saga_spot.connection import Connection
from saga_spot.control import Control
from saga_spot.kinematics import LOOK_POSE
from saga_spot.login import Login
from saga_spot.state import read_state

SAGA, TASK = "saga_bringup.cli", "table_pick_place"
HESITATION_SEC, PATIENCE_SEC = 1.0, 25.0
LIMITS = Limits(state_age_sec=5.0, chunk_age_sec=5.0)
"""The demonstrator's alone, so that it outlasts a busy machine."""


@contextmanager
def process(*arguments: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, bufsize=1, **options) as child:
        try:
            yield child
        finally:
            child.terminate()


def saga(*arguments: object) -> Any:
    began = time.monotonic()
    with process(SAGA, *arguments, "--json", stdout=subprocess.PIPE) as child:
        result = json.loads(child.communicate()[0])
    if child.returncode > 1:
        sys.exit(child.returncode)
    print(f"saga {arguments[0]} took {time.monotonic() - began:.1f} s")
    return result


class Tablet:
    """The operator's client. Its motion is the simulator's expert's; none of its commands reach ROS."""

    def __init__(self, robot: SimulatedSpot, connection: Connection) -> None:
        self._robot, self._connection, self._control = robot, connection, Control(connection, LIMITS)
        self._control.acquire()
        self._control.power_on()
        self._control.stand()

    def demonstrate(self, trial: Trial, keyboard: Callable[[str], None]) -> None:
        """One episode, with a person's pauses at both ends. One that fails is discarded."""
        call, discard = self._robot.realtime.call, False
        self._robot.reset(carrying=False)
        try:
            self._drive(partial(Look(replace(call(trial.world.state), stamp=time.time()), False, LOOK_POSE).step, ""))
            keyboard(" ".join(f"{role}={name}" for role, name in trial.words().roles.items()))
            discard = True
            time.sleep(HESITATION_SEC)
            self._drive(lambda state: replace(call(trial.plan), stamp=state.stamp))
            time.sleep(HESITATION_SEC)
            keyboard("" if call(trial.succeeded) else "d")
        except SagaError as error:
            print(f"the demonstrator stopped: {error}")
            if discard:
                keyboard("d")

    def _drive(self, plan: Callable[[RobotState], Chunk | None]) -> None:
        start, began = read_state(self._connection), time.time()
        follower = Follower(Gate(LIMITS, start.floor_z, start.fixed_from_body[:3, 3]))
        while (state := read_state(self._connection).robot) and (chunk := plan(state)) and not chunk.done:
            if (now := time.time()) - began > PATIENCE_SEC:
                raise SagaError("it took too long")
            follower.accept(chunk, state, now)
            if waypoints := follower.command(state, now):
                self._control.follow(waypoints, now, start.floor_z)
            self._control.retain()
            time.sleep(TICK_SEC - time.time() % TICK_SEC)


def record(robot: SimulatedSpot, run_folder: Path, bag: Path, episodes: int) -> None:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        process("saga_spot.nodes.driver", "--ros-args", "-p", f"simulator:={run_folder}"),
        process(SAGA, "record", "--out", bag, "--wait", 60, "--json", **pipes) as recorder,
        closing(Connection(Login.from_simulator(run_folder, 60))) as connection,
    ):
        tablet = Tablet(robot, connection)
        if not any(line.startswith("recording") for line in recorder.stderr or ()):
            sys.exit(recorder.communicate()[0])
        for trial in robot.trial.variants()[:episodes]:
            tablet.demonstrate(trial, lambda line: print(line, file=recorder.stdin))
        report = json.loads(recorder.communicate("q\n")[0])
    rates = [rate for topic, rate in report["rates_hz"].items() if "depth" in topic and topic.endswith("image")]
    print(f"{bag.name}: {report['episodes']} of {episodes} kept, {report['seconds']:.0f} s, depth at {min(rates)} Hz")


def record_scene(seed: int, bag: Path, episodes: int) -> None:
    robot, stop = SimulatedSpot(TASKS[TASK].trial(seed, training=True)), threading.Event()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        recording = pool.submit(record, robot, Path(folder), bag, episodes)
        recording.add_done_callback(lambda _: stop.set())
        robot.serve(Path(folder), stop)
        recording.result()


def deploy(checkpoint: Path, seed: int) -> None:
    with runner.start("spot", {"sim": "true", "seed": str(seed), "checkpoint": str(checkpoint)}, quiet=True) as graph:
        graph.wait_until_ready()
        truth = referee.connect(graph.folder / REFEREE)
        result = saga("do", truth.instruction(), "--yes")
        time.sleep(HESITATION_SEC)
        print(f'graph, "{truth.instruction()}": said done {result["success"]}, in the basket {truth.succeeded()}')


def main(args: argparse.Namespace) -> None:
    folder, checkpoint = args.folder / "episodes", args.folder / "own.safetensors"
    bags = [args.folder / f"scene{seed}" for seed in range(args.scenes)]
    for seed, bag in enumerate(bags):
        if not bag.exists():
            record_scene(seed, bag, args.episodes)
    if args.steps and not checkpoint.exists():
        made = saga("dataset", *bags, "--out", folder, "--overwrite")
        print(f"{made['episodes']} episodes of {made['steps']} steps; frames dropped: {made['dropped']}")
        saga("train", folder, "--from", "--steps", args.steps, "--out", checkpoint)
    for seed in range(args.seed, args.seed + args.deployments):
        deploy(checkpoint, seed)
    for weights in (checkpoint, SHIPPED) if args.trials else ():
        scores = saga("eval", "--task", TASK, "--checkpoint", weights, "--episodes", args.trials, "--seed", args.seed)
        print(f"{weights.name}: {scores['tasks'][TASK]['successes']} of {args.trials}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the bags, the episodes and the checkpoint")
    parser.add_argument("--scenes", type=int, default=2, help="one bag each")
    parser.add_argument("--episodes", type=int, default=4, choices=range(1, 5), help="in each scene")
    parser.add_argument("--steps", type=int, default=300, help="of fine-tuning")
    parser.add_argument("--deployments", type=int, default=1, help="scenes to run through the whole graph")
    parser.add_argument("--trials", type=int, default=5, help="scenes for `saga eval`")
    parser.add_argument("--seed", type=int, default=0, help="of the first of those")
    with domains.private():
        main(parser.parse_args())
