"""Times the ROS graph across processes, in a private domain. It prints one JSON object.

latency  From publishing the last of three 640x480 depth images to receiving the policy node's chunk.
rate     Chunks a second while the whole spot graph carries out a task beside the simulator.
"""

import argparse
import json
import subprocess
import sys
import time

import numpy as np
from geometry_msgs.msg import TransformStamped
from saga_interfaces import msg
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from saga_bringup import runner
from saga_bringup.description import Process
from saga_bringup.graphs.spot import REFEREE
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene, Match
from saga_core.subtasks import ROLES
from saga_executive.clients.tasks import Goal, TaskClient
from saga_executive.machine import Phase, Task
from saga_ros import domains, images, names, topics
from saga_ros.clients.session import Session
from saga_ros.nodes import messages, qos
from saga_ros.transforms import set_transform, to_seconds
from saga_sim.gated import GatedRobot
from saga_sim.server import referee
from saga_sim.tasks import TASKS

WARM_UP_SEC = 2.0


def table_scene(seed: int) -> tuple[Snapshot, GroundedScene]:
    """Rendered depth from the look pose. The heat is the simulator's truth, which does not change the timing."""
    trial = TASKS["table_pick_place"].trial(seed)
    world, robot, task = trial.world, GatedRobot(trial.world), Task("look", [], 0.0, phases=[Phase.LOOKING])
    while chunk := task.step(world.state(), world.time):
        robot.accept(chunk)
        robot.tick()
    snapshot = world.snapshot(color=False)
    frame = snapshot.frames[0]
    v, u = (axis[::10] for axis in np.nonzero(frame.valid()))
    heat = np.zeros((len(u), len(ROLES)), np.float32)
    for role, name in trial.entities.items():
        heat[:, ROLES.index(role)] = world.mask_of(name, frame.camera)[v, u]
    matches = {role: Match(name, True, 1.0, frame.camera, (0, 0), (0, 0, 0)) for role, name in trial.entities.items()}
    return snapshot, GroundedScene(0.0, frame.points_at(u, v), heat, np.empty(0), "", matches)


class Sensors:
    """Publishes one snapshot again and again, as the driver would."""

    def __init__(self, session: Session, snapshot: Snapshot) -> None:
        node, self._snapshot = session.node, snapshot
        self._tf = node.create_publisher(TFMessage, topics.TF, 100)
        self._joints = node.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._cameras = []
        for frame in snapshot.frames:
            camera = topics.CameraTopics.spot(frame.camera)
            info = images.set_camera_info(CameraInfo(), frame.intrinsics, *frame.depth_mm.shape[::-1])
            for topic, message in (camera.depth_info, info), (camera.depth, images.set_image(Image(), frame.depth_mm)):
                self._cameras.append((frame.camera, node.create_publisher(type(message), topic, qos.NEWEST), message))

    def publish(self, stamp: float) -> float:
        """Returns the time just before the last depth image was handed to ROS."""
        state = self._snapshot.state
        assert state is not None
        edges = {"body": state.fixed_from_body, "hand": state.fixed_from_hand}
        edges |= {frame.camera: frame.fixed_from_camera for frame in self._snapshot.frames}
        stamped = [set_transform(TransformStamped(), stamp, "odom", *edge) for edge in edges.items()]
        self._tf.publish(TFMessage(transforms=stamped))
        self._joints.publish(JointState(header=messages.header(stamp, ""), name=["arm_f1x"], position=[-1.57]))
        for camera, publisher, message in self._cameras:
            message.header, last = messages.header(stamp, camera), time.perf_counter()
            publisher.publish(message)
        return last


def latency(args: argparse.Namespace) -> dict[str, object]:
    snapshot, scene = table_scene(args.seed)
    policy = runner.Child(Process("saga_policy", "policy", "saga_policy.nodes.policy"), {}, quiet=True)
    sent: dict[int, float] = {}
    received: dict[int, float] = {}
    with Session("benchmark") as session:
        node, sensors = session.node, Sensors(session, snapshot)
        beats = node.create_publisher(msg.Heartbeat, names.HEARTBEAT, qos.NEWEST)
        scenes = node.create_publisher(msg.GroundedScene, names.SCENE, qos.NEWEST)

        def receive(chunk: msg.ActionChunk) -> None:
            received[round(to_seconds(chunk.header.stamp) * 1000)] = time.perf_counter()

        def send() -> None:
            stamp_ms = round(time.time() * 1000)
            sent[stamp_ms] = sensors.publish(stamp_ms / 1000)

        node.create_subscription(msg.ActionChunk, names.CHUNKS, receive, 100)
        node.create_timer(names.HEARTBEAT_SEC, lambda: beats.publish(messages.heartbeat(time.time(), "odom", "goal")))
        session.wait(lambda: policy.has_ended() or (policy.ready and scenes.get_subscription_count()))
        timer, began = node.create_timer(1 / args.hz, send), time.perf_counter()
        session.wait(lambda: time.perf_counter() > began + WARM_UP_SEC / 2)
        scenes.publish(messages.from_scene(scene, "odom", "goal"))
        session.wait(lambda: time.perf_counter() > began + WARM_UP_SEC + args.seconds)
        timer.cancel()
        session.wait(lambda: time.perf_counter() > began + WARM_UP_SEC + args.seconds + 0.5)
    policy.popen.terminate()
    policy.popen.wait()

    counted = [stamp for stamp, at in sent.items() if at > began + WARM_UP_SEC]
    delays_ms = np.array([1000 * (received[stamp] - sent[stamp]) for stamp in counted if stamp in received])
    first, *_, last = np.array_split(delays_ms, 5)
    return {
        "input_hz": args.hz,
        "snapshots": len(counted),
        "chunks": len(delays_ms),
        "median_ms": np.median(delays_ms).round(1),
        "p99_ms": np.percentile(delays_ms, 99).round(1),
        "max_ms": delays_ms.max().round(1),
        "first_fifth_median_ms": np.median(first).round(1),
        "last_fifth_median_ms": np.median(last).round(1),
    }


def rate(args: argparse.Namespace) -> dict[str, object]:
    arrivals: list[tuple[float, float]] = []

    def receive(chunk: msg.ActionChunk) -> None:
        if chunk.goal_id.endswith(Phase.ACTING.value):
            arrivals.append((time.time(), to_seconds(chunk.header.stamp)))

    with runner.start("spot", {"sim": "true", "seed": str(args.seed)}, quiet=True) as graph:
        graph.wait_until_ready()
        truth = referee.connect(graph.folder / REFEREE)
        with Session("benchmark") as session, TaskClient(session) as client:
            session.node.create_subscription(msg.ActionChunk, names.CHUNKS, receive, 100)
            client.send(Goal(instruction=truth.instruction()))
            outcome = client.result().message
            began = time.perf_counter()
            subprocess.run([sys.executable, "-m", "saga_bringup.cli", "stop"], check=True, stdout=subprocess.DEVNULL)
            stop_sec = time.perf_counter() - began
    if len(arrivals) < 2:
        sys.exit(f"the policy never acted: {outcome}")
    times, stamps = np.array(arrivals).T
    return {
        "outcome": outcome,
        "chunks": len(times),
        "rate_hz": ((len(times) - 1) / np.ptp(times)).round(2),
        "longest_gap_sec": np.diff(times).max().round(3),
        "exposure_to_chunk_median_ms": np.median(1000 * (times - stamps)).round(1),
        "saga_stop_sec": round(stop_sec, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("latency", "rate"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hz", type=float, default=15.0, help="for latency: snapshots a second")
    parser.add_argument("--seconds", type=float, default=40.0, help="for latency: how long to measure")
    args = parser.parse_args()
    with domains.private():
        print(json.dumps({"latency": latency, "rate": rate}[args.measure](args)))


if __name__ == "__main__":
    main()
