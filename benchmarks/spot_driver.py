"""The driver against the simulator, each in its own process: image rate, latency, CPU, and how soon faults stop it."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat

from saga_core import poses
from saga_core.chunks import STEP_SEC, Action, Chunk
from saga_ros import domains, names
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_sim.server.referee import connect

STILL_MPS = 0.02


@contextmanager
def process(*arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.terminate()


def cpu_sec(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


class Circling:
    """Keeps the hand going round at 0.2 m/s under `goal_id`. Heartbeats stop while `beating` is false."""

    def __init__(self, session: Session) -> None:
        self.goal_id, self.beating = "warm-up", True
        self.statuses = session.record(DriverStatus, names.DRIVER_STATUS)
        self._beats = session.node.create_publisher(Heartbeat, names.HEARTBEAT, qos.NEWEST)
        self._chunks = session.node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        session.wait(lambda: self.statuses, 60, "the driver")
        session.node.create_timer(0.1, self.send)

    def send(self) -> None:
        if self.beating:
            self._beats.publish(messages.heartbeat(time.time(), "odom", self.goal_id))
        state = messages.to_state(self.statuses[-1])
        body, hand, actions = state.fixed_from_body, state.fixed_from_hand, []
        for phase in 2 * (state.stamp + STEP_SEC * np.arange(1, 9)):
            target = body @ poses.from_euler((0.65, 0.1 * math.cos(phase), 0.5 + 0.1 * math.sin(phase)), pitch=1.0)
            hand = poses.step_towards(hand, target, 0.07, 0.3)
            actions.append(Action(body, hand, gripper_closed=False))
        self._chunks.publish(messages.from_chunk(Chunk.from_actions(self.goal_id, state.stamp, actions), "odom"))


def measure(folder: str, rate_hz: float, seconds: float, faults: bool) -> None:
    parameters = (f"-p simulator:={folder}/run -p enable_motion:=true -p depth_rate_hz:={rate_hz}").split()
    with (
        Session() as session,
        process("saga_sim.server", f"--run-dir={folder}/run", f"--referee={folder}/referee") as server,
        process("saga_spot.nodes.driver", "--ros-args", *parameters) as driver,
    ):

        def pause(seconds: float) -> None:
            end = time.time() + seconds
            session.wait(lambda: time.time() > end)

        referee, source, ages = connect(f"{folder}/referee"), Circling(session), []
        Feed(session.node, FeedParameters(), False, lambda snapshot: ages.append(time.time() - snapshot.stamp))
        pause(2)
        ages.clear()
        before = [cpu_sec(child.pid) for child in (driver, server)]
        pause(seconds)
        loads = [(cpu_sec(child.pid) - then) / seconds for child, then in zip((driver, server), before, strict=True)]
        median, worst = 1000 * np.percentile(ages, [50, 95])
        print(f"{len(ages) / seconds:.1f} snapshots a second of {rate_hz:g} asked for")
        print(f"exposure to subscriber: {median:.0f} ms, 95th percentile {worst:.0f} ms")
        print(f"of one core: driver {loads[0]:.0%}, simulator {loads[1]:.0%}")

        def cancel() -> None:
            source.goal_id = ""
            source.send()

        injections: dict[str, Callable[[], object]] = {
            "cancel": cancel,
            "heartbeat falls silent": lambda: setattr(source, "beating", False),
            "camera freezes": lambda: referee.set_faults(frozen={"frontleft"}),
            "link is cut": lambda: referee.set_faults(offline=True),
            "driver is killed": driver.kill,
        }
        for name, inject in injections.items() if faults else ():
            source.goal_id = name
            pause(1.5)
            began = time.time()
            inject()
            pause(1.5)
            moving = [
                b.stamp
                for a, b in pairwise(referee.motion(began - 0.2))
                if poses.distance(a.fixed_from_hand, b.fixed_from_hand) > STILL_MPS * (b.stamp - a.stamp)
            ]
            print(f"{name}: still after {moving[-1] - began:.2f} s")
            source.goal_id, source.beating = "", True
            referee.set_faults(frozen=(), offline=False)
            pause(0.5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=5.0, help="depth images a second to ask for")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--faults", action="store_true", help="also time how soon each fault leaves the hand still")
    args = parser.parse_args()
    with domains.private(), tempfile.TemporaryDirectory() as folder:
        measure(folder, args.rate, args.seconds, args.faults)
