"""The driver against the simulator, each in its own process: image rate, traffic, latency and CPU."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from saga_ros import domains
from saga_ros.clients.session import Session
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_sim.server.referee import connect


@contextmanager
def process(*arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.terminate()


def cpu_sec(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def measure(folder: str, rate_hz: float, seconds: float, native: bool) -> None:
    parameters = f"-p simulator:={folder}/run -p native_depth:={native} -p depth_rate_hz:={rate_hz}".split()
    with (
        Session() as session,
        process("saga_sim.server", f"--run-dir={folder}/run", f"--referee={folder}/referee") as server,
        process("saga_spot.nodes.driver", "--ros-args", *parameters) as driver,
    ):

        def pause(seconds: float) -> None:
            end = time.time() + seconds
            session.wait(lambda: time.time() > end)

        referee, ages = connect(f"{folder}/referee"), []
        Feed(session.node, FeedParameters(), False, lambda snapshot: ages.append(time.time() - snapshot.stamp))
        session.wait(lambda: ages, 60, "the driver")
        pause(1)
        ages.clear()
        sent = referee.traffic().total()
        before = [cpu_sec(child.pid) for child in (driver, server)]
        pause(seconds)
        loads = [(cpu_sec(child.pid) - then) / seconds for child, then in zip((driver, server), before, strict=True)]
        median, worst = 1000 * np.percentile(ages, [50, 95])
        print(f"{len(ages) / seconds:.1f} snapshots a second of {rate_hz:g} asked for")
        print(f"{8e-6 * (referee.traffic().total() - sent) / seconds:.1f} Mbit/s of pixels from the robot")
        print(f"exposure to subscriber: {median:.0f} ms, 95th percentile {worst:.0f} ms")
        print(f"of one core: driver {loads[0]:.0%}, simulator {loads[1]:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=5.0, help="depth images a second to ask for")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--robot-registers", action="store_true", help="fetch depth that the robot has registered")
    args = parser.parse_args()
    with domains.private(), tempfile.TemporaryDirectory() as folder:
        measure(folder, args.rate, args.seconds, not args.robot_registers)
