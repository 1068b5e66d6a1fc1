"""The camera bridge on a private YARP network: delivery and delay of three 640x480 streams, and recovery.

./saga exec python benchmarks/icub_bridge.py [--seconds 20]
"""

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image

from saga_bringup import runner
from saga_ros import domains, icub, names
from saga_ros.clients.session import Session
from saga_ros.nodes import qos
from saga_ros.transforms import to_seconds
from saga_sim.icub.network import YarpNetwork

PORTS = {"left": "/icub/cam/left", "right": "/icub/cam/right", "color": "/depthCamera/rgbImage:o"}
RATE_HZ = 30

SENDER = f"""
import sys, time, yarp
yarp.Network.init()
port, image = yarp.Port(), yarp.ImageRgb()
port.open(sys.argv[1])
image.resize(640, 480)
image.zero()
due, count = time.monotonic(), 0
while True:
    due, count = due + 1 / {RATE_HZ}, count + 1
    time.sleep(max(0, due - time.monotonic()))
    port.setEnvelope(yarp.Stamp(count, time.time()))
    port.write(image)
"""
"""YARP's fake grabber stamps a frame long before it sends it, so it cannot show the delay."""


def delivery(network: YarpNetwork, session: Session, seconds: float) -> None:
    senders = [network.start(sys.executable, "-c", SENDER, port) for port in PORTS.values()]
    arrivals: dict[str, list[tuple[float, float]]] = {camera: [] for camera in PORTS}
    for camera, times in arrivals.items():

        def note(image: Image, times: list[tuple[float, float]] = times) -> None:
            times.append((to_seconds(image.header.stamp), time.time()))

        session.node.create_subscription(Image, icub.IMAGE.format(camera=camera), note, qos.sensor(5))
    with runner.start("icub", {"cameras": ",".join(PORTS), "yarp_python": network.python}, quiet=True):
        session.wait(lambda: all(len(times) > RATE_HZ for times in arrivals.values()), 60)
        start = time.time()
        session.wait(lambda: time.time() > start + seconds + 0.5)
    for sender in senders:
        sender.kill()
    delays = [
        1000 * (came - sent) for times in arrivals.values() for sent, came in times if 0 <= sent - start < seconds
    ]
    due, (median, high) = round(len(PORTS) * RATE_HZ * seconds), np.percentile(delays, [50, 99])
    print(f"{len(delays)} of {due} frames; from YARP's write to a ROS callback {median:.2f} ms, 99% {high:.2f} ms")


def recovery(network: YarpNetwork, session: Session, repeats: int) -> None:
    frames: list[float] = []
    topic, port = icub.IMAGE.format(camera="left"), PORTS["left"]
    session.node.create_subscription(Image, topic, lambda m: frames.append(to_seconds(m.header.stamp)), qos.sensor(1))
    reports = session.record(DiagnosticArray, names.DIAGNOSTICS)

    def timed(title: str, done: Callable[[], object] | None = None) -> None:
        since = time.time()
        session.wait(done or (lambda: frames and frames[-1] > since), 30)
        print(f"{title}: {time.time() - since:.2f} s")

    def report() -> DiagnosticArray:
        reports.clear()
        return session.wait(lambda: reports, 30)[-1].status[0]

    grabber, server = network.start_grabber(port, 640, 480), network.server
    with runner.start("icub", {"yarp_python": network.python}, quiet=True):
        timed("first frame after launch")
        for _ in range(repeats):
            grabber.kill()
            grabber.wait()
            grabber = network.start_grabber(port, 640, 480)
            timed("publisher killed and started")
            os.kill(int(next(pair.value for pair in report().values if pair.key == "left.reader_pid")), signal.SIGKILL)
            timed("reader killed")
            for process in (server, grabber):
                process.kill()
                process.wait()
            report()
            server, grabber = network.start_server(), network.start_grabber(port, 640, 480)
            timed("name server and publisher restarted")
        grabber.send_signal(signal.SIGSTOP)
        timed("frozen publisher in diagnostics", lambda: "no frame for" in report().message)
        began = time.monotonic()
    print(f"shutdown beside it: {time.monotonic() - began:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    for measure, amount in ((delivery, args.seconds), (recovery, args.repeats)):
        with domains.private(), YarpNetwork() as network, Session("benchmark") as session:
            measure(network, session, amount)
