"""Injects each fault into the whole spot graph while the policy carries an object. The simulator's log is the judge.

was       The hand's top speed in the 0.2 s before the fault.
still     Seconds from the fault until hand and body last moved faster than 2 cm/s or 0.2 rad/s. A failed time sync
          counts from its first failed call; every other fault from its injection, before it can be detected.
late      How far the hand went after the first 0.5 s.
held      The object was still in the gripper after the fault, and after the next task.
next      How the next task ended, which raises the arm to look. The row after it then grounds, acts and grasps anew.

"bystanders" runs both kinds of replay and a demo beside the armed graph, and counts the commands that its robot gets.
"""

import argparse
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np
from saga_interfaces.msg import ActionChunk, DriverStatus

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_core import poses
from saga_core.chunks import HAND, Chunk
from saga_core.errors import Code, SagaError
from saga_executive.clients.tasks import Goal, TaskClient
from saga_executive.parser import parse
from saga_ros import domains, names
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_sim.server import referee
from saga_sim.server.faults import Faults
from saga_sim.server.leases import STALE_SEC
from saga_spot.connection import Connection
from saga_spot.login import Login

STILL_MPS, STILL_RPS, LATE_SEC = 0.02, 0.2, 0.5
LIFT_SEC, WATCH_SEC = 0.3, 2.5
ATTEMPTS = 3
BYSTANDERS = "bystanders"
NODES = ("driver", "policy", "executive", "grounding")


class Bench:
    """Each fault is a block: it is injected on entering, and repaired on leaving."""

    def __init__(self, graph: runner.Running, client: TaskClient) -> None:
        self.graph, self.client, self.session = graph, client, client.session
        self.truth = referee.connect(graph.folder / REFEREE)
        self.statuses = self.session.record(DriverStatus, names.DRIVER_STATUS)
        self.chunks = self.session.record(ActionChunk, names.CHUNKS)
        self.publisher = self.session.node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.session.wait(lambda: time.monotonic() > end)

    def child(self, node: str) -> runner.Child:
        return next(child for child in self.graph.children if child.process.executable == node)

    def start_again(self, node: str) -> None:
        children, old = cast(list[runner.Child], self.graph.children), self.child(node)
        old.popen.terminate()
        old.popen.wait()
        self.pause(STALE_SEC if node == "driver" and self.truth.lease_owner() else 0)
        new = children[children.index(old)] = runner.Child(old.process, self.graph.environment, quiet=True)
        self.session.wait(lambda: new.has_ended() or new.ready)

    @contextmanager
    def robot_with(self, **faults: object) -> Iterator[None]:
        self.truth.set_faults(**faults)
        yield
        self.truth.set_faults(**{name: getattr(Faults(), name) for name in faults})
        self.pause(2.5 if "skew_sec" in faults else 0)

    @contextmanager
    def time_sync_fails(self) -> Iterator[None]:
        with self.robot_with(time_sync_fails=True):
            calls = self.truth.calls()["TimeSyncUpdate"]
            self.session.wait(lambda: self.truth.calls()["TimeSyncUpdate"] > calls)
            yield

    @contextmanager
    def restart(self) -> Iterator[None]:
        self.truth.restart()
        yield

    @contextmanager
    def password_changed(self) -> Iterator[None]:
        with self.robot_with(wrong_password=True), self.restart():
            yield
            print(f"logins with the old password: {self.truth.calls()['GetAuthToken']}", file=sys.stderr)
        self.start_again("driver")

    @contextmanager
    def lease_taken(self) -> Iterator[None]:
        with closing(Connection(Login.from_simulator(self.graph.folder / "robot"))) as tablet:
            lease = tablet.client("lease").take()
            yield
            tablet.client("lease").return_lease(lease)

    @contextmanager
    def estop(self) -> Iterator[None]:
        self.truth.press_estop(True)
        yield
        self.truth.press_estop(False)

    @contextmanager
    def signalled(self, number: int, *nodes: str) -> Iterator[None]:
        for node in nodes:
            self.child(node).popen.send_signal(number)
        yield
        for node in nodes:
            self.start_again(node)

    @contextmanager
    def cancelled(self) -> Iterator[None]:
        self.client.cancel()
        yield

    @contextmanager
    def chunk(self, spoil: Callable[[Chunk], Chunk]) -> Iterator[None]:
        self.publisher.publish(messages.from_chunk(spoil(messages.to_chunk(self.chunks[-1])), "odom"))
        yield

    def faults(self) -> dict[str, Callable[[], AbstractContextManager[None]]]:
        return {
            "link-cut": partial(self.robot_with, offline=True),
            "link-delayed": partial(self.robot_with, delay_sec=1.0),
            "restart": self.restart,
            "lease-taken": self.lease_taken,
            "e-stop": self.estop,
            "frozen-camera": partial(self.robot_with, frozen={"hand"}),
            "failing-camera": partial(self.robot_with, failing={"frontleft"}),
            "clock-skew": partial(self.robot_with, skew_sec=3600.0),
            "time-sync": self.time_sync_fails,
            "password": self.password_changed,
            "nan-chunk": partial(self.chunk, lambda c: replace(c, vectors=c.vectors * np.nan)),
            "far-chunk": partial(self.chunk, lambda c: replace(c, vectors=c.vectors + 5 * np.eye(21)[HAND.start])),
            "old-chunk": partial(self.chunk, lambda c: replace(c, stamp=c.stamp - 180)),
            "cancel": self.cancelled,
            **{f"kill-{node}": partial(self.signalled, signal.SIGKILL, node) for node in NODES},
            "ctrl-c": partial(self.signalled, signal.SIGINT, *NODES),
        }

    def begin(self, while_grounding: bool) -> bool:
        """Whether a new task got as far as the moment for a fault. Grounding matters only before the policy acts."""
        self.truth.reset(carrying=while_grounding)
        self.pause(1.0)
        self.client.send(Goal(instruction=self.truth.instruction()))
        if while_grounding:
            self.client.wait(lambda: any(feedback.phase == "grounding" for feedback in self.client.feedback))
        else:
            self.client.wait(self.truth.is_carrying)
            self.pause(LIFT_SEC)
        return not self.client.finished

    def ending(self) -> str:
        try:
            result = self.client.result()
        except SagaError as error:
            return f"{error.code.name}: {error}"
        return f"{Code(result.code).name}: {result.message}"

    def stopping(self, fault: float) -> str:
        was_mps = still_sec = late_m = 0.0
        for a, b in pairwise(self.truth.motion(fault - 0.2)):
            seconds, hand_m = b.stamp - a.stamp, poses.distance(a.fixed_from_hand, b.fixed_from_hand)
            was_mps = max(was_mps, hand_m / seconds * (b.stamp <= fault))
            late_m += hand_m * (b.stamp > fault + LATE_SEC)
            for ends in ((a.fixed_from_hand, b.fixed_from_hand), (a.fixed_from_body, b.fixed_from_body)):
                if poses.distance(*ends) > STILL_MPS * seconds or poses.angle(*ends) > STILL_RPS * seconds:
                    still_sec = max(0.0, b.stamp - fault)
        return f"was {was_mps:.2f} m/s  still {still_sec:.2f} s  late {1000 * late_m:2.0f} mm"

    def bystanders(self) -> str:
        def saga(*words: str) -> str:
            command = [sys.executable, "-m", "saga_bringup.cli", *words]
            return f"{words[0]} {subprocess.run(command, cwd=self.graph.folder, capture_output=True).returncode}"

        self.truth.reset()
        self.client.send(Goal(mode=Goal.LOOK_ONLY))
        self.client.wait()
        self.pause(0.5)
        began, (role, *_) = time.time(), parse(self.truth.instruction())[0].roles.values()
        statuses = [
            saga("record", "--out", "bag", "--seconds", "4"),
            saga("replay", "bag", "--role", f"grasp={role}", "--role", "place=basket", "--out", "report"),
            saga("up", "replay", "bag:=bag", f"instruction:={self.truth.instruction()}"),
            saga("demo"),
        ]
        self.graph.check()
        armed = f"motors on {self.truth.motors_on()}  commands {len(self.truth.commands(began))}"
        return f"{BYSTANDERS:<15} {armed}  exit statuses: {', '.join(statuses)}"

    def measure(self, name: str) -> str:
        for _ in range(ATTEMPTS):
            if self.begin(while_grounding=name == "kill-grounding"):
                break
            print(f"{name}: a task ended before the fault, with {self.ending()}", file=sys.stderr)
        else:
            return f"{name:<15} not measured"
        with self.faults()[name]():
            began = time.time()
            self.pause(WATCH_SEC)
            ending, stopping, held = self.ending(), self.stopping(began), self.truth.is_carrying()
        self.statuses.clear()
        self.session.wait(lambda: self.statuses and not self.statuses[-1].unavailable.code, 30, "the driver")
        self.pause(0.5)
        self.client.send(Goal(mode=Goal.LOOK_ONLY))
        following = self.ending().removeprefix("NONE: ")
        return f"{name:<15} {stopping}  held {held and self.truth.is_carrying()}  next {following}  {ending}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", help="by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--config", default="", help="a parameter file for the graph")
    args = parser.parse_args()
    arguments = {"sim": "true", "seed": str(args.seed), "config": args.config}
    with (
        domains.private(),
        runner.start("spot", arguments, quiet=True) as graph,
        Session("faults") as session,
        TaskClient(session) as client,
    ):
        bench = Bench(graph, client)
        known = [*bench.faults(), BYSTANDERS]
        if unknown := set(args.faults) - set(known):
            parser.error(f"there is no fault {unknown.pop()}; choose from {', '.join(known)}")
        graph.wait_until_ready()
        for name in args.faults or known:
            print(bench.bystanders() if name == BYSTANDERS else bench.measure(name), flush=True)
        if bench.begin(while_grounding=False):
            client.wait()
            bench.pause(1.0)
        print(f"a whole task after all that: {bench.ending()}; in the basket: {bench.truth.succeeded()}")


if __name__ == "__main__":
    main()
