"""One task with grounding and reasoning on a workstation, and the rest beside the simulated robot.

Each machine is a network namespace with shared memory of its own, and one virtual cable joins them. Nothing reaches
another network. It needs iproute2, and root or user namespaces. It prints one JSON object.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from saga_bringup import runner
from saga_bringup.graphs.spot import REFEREE
from saga_executive.clients.tasks import Goal, TaskClient
from saga_ros.clients.session import Session
from saga_sim.server import referee

IDLE_SEC = 3.0
SETTLE_SEC = 1.0
_NEW_MACHINE = ["--net", "--mount", "sh", "-c", 'mount -t tmpfs shm /dev/shm && ip link set lo up && exec "$@"', "-"]


def connect(pid: int, mbit: int) -> None:
    """From this network namespace to that of a process."""
    subprocess.run(f"ip link add cable type veth peer name cable netns {pid}".split(), check=True)
    for host, prefix in (1, ""), (2, f"nsenter --net --target {pid}"):
        commands = [
            f"ip address add 192.0.2.{host}/24 dev cable",
            "ip link set cable up",
            "ip route add default dev cable",
        ]
        if mbit:
            commands.append(f"tc qdisc add dev cable root tbf rate {mbit}mbit burst 64kb latency 100ms")
        for command in commands:
            subprocess.run(f"{prefix} {command}".split(), check=True)


def traffic_mb() -> tuple[float, float]:
    """To the workstation, and back."""
    line = next(line for line in Path("/proc/self/net/dev").read_text().splitlines() if "cable:" in line)
    counts = line.split(":")[1].split()
    return int(counts[8]) / 1e6, int(counts[0]) / 1e6


def task(args: argparse.Namespace, graph: runner.Running) -> dict[str, object]:
    truth = referee.connect(graph.folder / REFEREE)
    goal = Goal(instruction=truth.instruction(), fsd=Goal.FSD_PLAN if args.graph == "fsd" else 0)
    with Session("benchmark") as session, TaskClient(session) as client:
        session.wait_until_active(["grounding", *["reasoner"] * (args.graph == "fsd")], 300, graph.check)
        first = traffic_mb()
        time.sleep(IDLE_SEC)
        before, began, phases = traffic_mb(), time.monotonic(), {}
        client.send(goal)
        for feedback in client.updates():
            phases.setdefault(feedback.phase, round(time.monotonic() - began, 1))
            if feedback.phase == args.cut:
                subprocess.run(["ip", "link", "set", "cable", "down"], check=True)
        result, seconds, after = client.result(), time.monotonic() - began, traffic_mb()
    time.sleep(SETTLE_SEC)
    return {
        "instruction": goal.instruction,
        "message": result.message,
        "success": not result.code and truth.succeeded(),
        "seconds": round(seconds, 1),
        "phases_began_at_sec": phases,
        "to_workstation_mb": round(after[0] - before[0], 1),
        "to_robot_mb": round(after[1] - before[1], 1),
        "idle_kb_per_sec": round((sum(before) - sum(first)) * 1000 / IDLE_SEC),
    }


def robot(args: argparse.Namespace) -> None:
    up = [sys.executable, "-m", "saga_bringup.cli", "up", args.graph, "machine:=workstation"]
    waiting = ["sh", "-c", 'echo made && read -r _ && exec "$@" >&2', "-", *up]  # DDS looks for interfaces only once.
    with subprocess.Popen(
        ["unshare", *_NEW_MACHINE, *waiting], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        try:
            other.stdout.readline()
            connect(other.pid, args.mbit)
            print(file=other.stdin, flush=True)
            with runner.start(args.graph, {"sim": "true", "seed": str(args.seed), "machine": "robot"}, True) as graph:
                graph.wait_until_ready()
                print(json.dumps(task(args, graph)))
        finally:
            other.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", nargs="?", choices=("spot", "fsd"), default="spot")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mbit", type=int, default=0, help="the cable's speed in Mbit/s; unlimited unless given")
    parser.add_argument("--cut", choices=("grounding", "acting"), help="pull the cable as this phase begins")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.inside:
        plain = {name: text for name, text in os.environ.items() if not name.startswith("ROS_") or name == "ROS_DISTRO"}
        os.execvpe(
            "unshare", ["unshare", "--map-root-user", *_NEW_MACHINE, sys.executable, *sys.argv, "--inside"], plain
        )
    robot(args)


if __name__ == "__main__":
    main()
