"""Checks of the robot itself, through the SDK."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from saga_core.errors import SagaError
from saga_spot.cameras import Cameras
from saga_spot.connection import TIMEOUT_SEC, Connection
from saga_spot.control import require_estop
from saga_spot.doctor.findings import Finding, Level, depth_fill
from saga_spot.login import Login
from saga_spot.state import read_state

SLOW_CALL_SEC, SLOW_IMAGES_SEC = 0.05, 0.2
"""Half a control period, and one period of depth."""
WIRED = "use Ethernet, or move nearer to the access point"


def examine(login: Login, cameras: Sequence[str]) -> Iterator[Finding]:
    """Logs in once. What only keeps the robot from moving is a warning, since it can still be watched."""
    try:
        with closing(Connection(login)) as connection:
            yield Finding(Level.OK, "robot", f"logged in at {login.hostname}")
            skew = f"{connection.clock.skew_sec:+.3f} s from this machine's, which the driver corrects"
            yield Finding(Level.OK, "robot clock", skew)
            yield _link(connection)
            yield from _control(connection)
            yield from _cameras(Cameras(connection, cameras))
    except SagaError as error:
        yield Finding(Level.FAIL, "robot", str(error))


def _link(connection: Connection) -> Finding:
    def call_sec() -> float:
        began = time.monotonic()
        read_state(connection)
        return time.monotonic() - began

    return _timed("robot link", "a call", statistics.median(call_sec() for _ in range(5)), SLOW_CALL_SEC)


def _timed(subject: str, what: str, seconds: float, slow_sec: float) -> Finding:
    text = f"{what} takes {1000 * seconds:.0f} ms"
    return Finding(Level.OK, subject, text) if seconds <= slow_sec else Finding(Level.WARN, subject, f"{text}; {WIRED}")


def _control(connection: Connection) -> Iterator[Finding]:
    fault = read_state(connection).fault
    yield Finding(Level.WARN if fault else Level.OK, "robot state", fault or "it has an arm, and no fault")
    try:
        yield Finding(Level.OK, "robot e-stop", f"held by {', '.join(require_estop(connection))}")
    except SagaError as error:
        yield Finding(Level.WARN, "robot e-stop", str(error))
    with connection.explained():
        leases = connection.client("lease").list_leases(timeout=TIMEOUT_SEC)
    owner = next((e.lease_owner.client_name for e in leases if e.resource == "body" and not e.is_stale), "")
    held = f"held by {owner}; unless that is the SAGA driver, release control there before enabling motion"
    yield Finding(Level.WARN if owner else Level.OK, "robot lease", held if owner else "free")


def _cameras(cameras: Cameras) -> Iterator[Finding]:
    shots = {shot.source: shot for shot in cameras.fetch(cameras.sources)}
    shots |= {shot.source: shot for shot in cameras.fetch(cameras.problems)}  # Old firmware needs asking twice.
    problems = dict(cameras.problems)
    time.sleep(SLOW_IMAGES_SEC)
    began = time.monotonic()
    cameras.fetch(cameras.depth_sources)
    yield _timed("robot images", "depth from all cameras", time.monotonic() - began, SLOW_IMAGES_SEC)
    problems |= cameras.problems
    for source, problem in problems.items():
        yield Finding(Level.FAIL, source.name, problem)
    for source, shot in shots.items():
        if source.is_depth and source not in problems:
            yield depth_fill(source.camera, shot.data)
        elif source not in problems and shot.pixels().ndim == 2:
            yield Finding(Level.WARN, source.name, "grey, so only the other cameras can tell things by their colour")
