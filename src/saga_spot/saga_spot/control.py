"""Control of the robot: its lease, its motor power and the commands that need them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bosdyn.client import lease, power, robot_command

from saga_core import poses
from saga_core.errors import Code, SagaError
from saga_core.follower import Waypoint
from saga_core.gate import Limits
from saga_spot import commands
from saga_spot.connection import TIMEOUT_SEC, Connection, LeaseLost
from saga_spot.state import read_state

RETAIN_SEC = 1.0
POWER_ON_SEC, STAND_SEC = 20.0, 10.0
REST_M, REST_SEC = 0.01, 0.2


def require_estop(connection: Connection) -> list[str]:
    """The names of the e-stop's endpoints. A robot may have none, and then nobody can stop it."""
    with connection.explained():
        status = connection.client("estop").get_status(timeout=TIMEOUT_SEC)
    if not status.endpoints:
        fix = "have an operator hold one, on the tablet or with the SDK's estop example"
        raise SagaError(f"the robot has no e-stop endpoint; {fix}", Code.ROBOT_FAULT)
    return [entry.endpoint.name for entry in status.endpoints]


class Control:
    """Used from one thread. It acquires the lease but never takes it, and only ever reads the e-stop."""

    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._connection, self._limits = connection, limits
        self._lease: Any = None
        self._retained = 0.0

    @property
    def held(self) -> bool:
        return self._lease is not None

    def acquire(self) -> None:
        """Get the lease unless we hold it. Moves nothing."""
        if fault := read_state(self._connection).fault:
            raise SagaError(fault, Code.ROBOT_FAULT)
        require_estop(self._connection)
        if not self.held:
            with self._calling():
                self._lease = self._connection.client("lease").acquire(timeout=TIMEOUT_SEC)

    def power_on(self) -> None:
        if not read_state(self._connection).powered:
            with self._calling():
                power.power_on_motors(self._connection.client("power"), POWER_ON_SEC, 10, timeout=TIMEOUT_SEC)

    def stand(self) -> None:
        """Returns once the body is at rest, since the motion that follows is planned from its height."""
        deadline = time.monotonic() + STAND_SEC
        with self._calling():
            robot_command.blocking_stand(self._connection.client("robot-command"), STAND_SEC, 10)
        rest = state = read_state(self._connection)
        while state.stamp - rest.stamp < REST_SEC:
            if time.monotonic() > deadline:
                raise SagaError("the robot stood up but did not come to rest; check its footing", Code.ROBOT_FAULT)
            time.sleep(REST_SEC / 4)
            state = read_state(self._connection)
            if poses.distance(rest.fixed_from_body, state.fixed_from_body) > REST_M:
                rest = state

    def retain(self) -> None:
        """Keep the lease fresh. Call it often: most calls return at once."""
        if self.held and time.monotonic() - self._retained >= RETAIN_SEC:
            self._retained = time.monotonic()
            with self._calling():
                client = self._connection.client("lease")
                client.retain_lease(client.lease_wallet.get_lease(), timeout=self._limits.state_age_sec)

    def follow(self, waypoints: Sequence[Waypoint], now: float, floor_z: float) -> None:
        command = commands.follow(waypoints, now, self._connection.fixed_frame, floor_z, self._limits)
        self._send(command, end_time_secs=waypoints[-1].time)

    def stop(self) -> None:
        """Raises only while it is worth trying again: a robot that is off, or another's, is not ours to stop."""
        try:
            self._send(commands.stop())
        except SagaError as error:
            if self.held and not isinstance(error.__cause__, robot_command.NotPoweredOnError):
                raise

    def release(self) -> None:
        """Return the lease. The robot stays as it is, under the operator's e-stop."""
        held, self._lease = self._lease, None
        if held is not None:
            with self._calling():
                try:
                    self._connection.client("lease").return_lease(held, timeout=1.0)
                except lease.NotActiveLeaseError as error:
                    raise LeaseLost from error

    def _send(self, command: Any, end_time_secs: float | None = None) -> None:
        with self._calling():
            client = self._connection.client("robot-command")
            client.robot_command(command, end_time_secs, timeout=self._limits.state_age_sec)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with self._connection.explained():
                yield
        except LeaseLost:
            self._lease = None
            raise
