"""Takes the network down for some seconds while the hand moves, and prints what reaches the robot once it is back.

The simulator's own fault only refuses calls. Here packets are lost, in a network namespace, and TCP tries them again.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from saga_sim.server import referee
from saga_spot.connection import Connection
from saga_spot.login import Login
from saga_spot.pilot import Rules

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from spot.conftest import Simulator
from spot.rigs import Rig

LATE_SEC, WATCH_SEC = 0.5, 3.0


def link(state: str) -> None:
    subprocess.run(["ip", "link", "set", "lo", state], check=True)


def measure(outages_sec: list[float]) -> None:
    link("up")
    with TemporaryDirectory() as name, ExitStack() as stack:
        robot, truth = Path(name) / "robot", Path(name) / "referee"
        command = [sys.executable, "-m", "saga_sim.server", f"--run-dir={robot}", f"--referee={truth}"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        sim = Simulator(robot, Login.from_simulator(robot, 60), referee.connect(truth))
        rig = Rig(sim, stack.enter_context(closing(Connection(sim.login))), Rules(enable_motion=True), stack)
        for number, seconds in enumerate(outages_sec):
            rig.move(str(number))
            link("down")
            cut = time.time()
            time.sleep(seconds)
            link("up")
            sim.until(lambda: rig.pilot.unavailable() is None)
            back_sec = time.time() - cut - seconds
            time.sleep(WATCH_SEC)
            late = f"{len(sim.trajectories(cut + LATE_SEC))} commands and {sim.travel_m(cut + LATE_SEC, 0):.3f} m"
            print(f"down for {seconds:g} s: {late} after the first {LATE_SEC} s; available {back_sec:.1f} s later")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="*", default=[0.8, 1.5, 3.0, 10.0], help="of each outage")
    outages_sec = parser.parse_args().seconds
    network = str(Path("/proc/self/ns/net").readlink())
    if os.environ.setdefault("SAGA_OUTER_NETWORK", network) == network:
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", sys.executable, *sys.argv])
    measure(outages_sec)
