"""A logged-in, time-synchronised link to Spot, and the SDK's errors as one line each."""

import glob
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bosdyn.client
from bosdyn.client import auth, exceptions, lease, power, robot_command, time_sync

from saga_core.errors import Code, SagaError
from saga_spot.clock import Clock
from saga_spot.geometry import ODOM, VISION, Message
from saga_spot.login import CREDENTIAL_VARIABLES, Login

TIMEOUT_SEC = 3.0
"""For calls outside the control loop. The SDK's own default is 30 s."""
SERVICES = ("robot-state", "image", "lease", "estop", "power", "robot-command", "time-sync")

UNDELIVERED_MS = 500
"""The connection is dropped when the robot has not acknowledged data for this long.

TCP would otherwise deliver a command whenever a cut link came back, minutes later perhaps, and the arm would obey it.
"""

_CHANNEL_OPTIONS = (
    ("grpc.keepalive_timeout_ms", UNDELIVERED_MS),  # gRPC makes this the socket's TCP_USER_TIMEOUT,
    ("grpc.keepalive_time_ms", 2**31 - 2),  # but only while pings are on. They would time out behind images.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
)
_REFUSALS = (
    (auth.InvalidLoginError, f"rejected the login; check {' and '.join(CREDENTIAL_VARIABLES)}"),
    (auth.TemporarilyLockedOutError, "has locked logins after six failures; wait a minute, then start again"),
    (power.EstoppedError, "is e-stopped; release the e-stop"),
    (power.ShorePowerConnectedError, "is on shore power; unplug it"),
    (robot_command.NotPoweredOnError, "has its motors off; check the e-stop"),
    (robot_command.DockedError, "is docked; undock it with the tablet"),
    (robot_command.BehaviorFaultError, "has a behaviour fault; clear it with the tablet"),
    (robot_command.ExpiredError, "received a command too late; check the network and this machine's clock"),
    (
        (time_sync.NotEstablishedError, time_sync.TimedOutError, robot_command.NoTimeSyncError),
        "does not synchronise its clock with this machine's; check the network",
    ),
)


class LeaseLost(SagaError):
    def __init__(self) -> None:
        super().__init__("the robot's lease was lost: another client took control, or it restarted", Code.ROBOT_FAULT)


class Connection:
    """Logs in on construction. It takes no lease and sends no command, and may be shared between threads.

    Attributes:
        fixed_frame: The robot's frame that all poses are read and commanded in.
        clock: Keeps the skew that turns the robot's stamps into local ones.
    """

    def __init__(self, login: Login, fixed_frame: str = ODOM) -> None:
        if fixed_frame not in (ODOM, VISION):
            raise SagaError(f"Spot's fixed frames are {ODOM} and {VISION}, not {fixed_frame!r}")
        self.login, self.fixed_frame = login, fixed_frame
        self._login_lock = threading.Lock()
        self._refusal: Any = None
        self._resume_sync: Callable[[], None] = lambda: None
        certificate = None if login.certificate is None else glob.escape(str(login.certificate))
        sdk = bosdyn.client.create_standard_sdk("saga", cert_resource_glob=certificate)
        self.robot = sdk.create_robot(login.hostname)
        self.robot.update_secure_channel_port(login.port)
        # At debug level the SDK logs whole requests, the password included.
        self.robot.logger.setLevel(logging.INFO)
        try:
            with self.explained():
                self._open()
            self.clock = Clock(self._synchronise)
        except SagaError:
            self.robot.shutdown()
            raise
        self._resume_sync = self.clock.hurry

    def client(self, service: str) -> Any:
        """The SDK's client for one of `SERVICES`. Call it inside `explained`, and always with a timeout."""
        return self.robot.ensure_client(service)

    def local_time(self, robot_timestamp: Message) -> float:
        return float(robot_timestamp.ToNanoseconds() * 1e-9 - self.clock.skew_sec)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn what the SDK raises into a `SagaError`."""
        robot = f"the robot at {self.login.hostname}"
        try:
            yield
        except (exceptions.LeaseUseError, lease.NoSuchLease, lease.LeaseNotOwnedByWallet) as error:
            raise LeaseLost from error
        except exceptions.UnauthenticatedError as error:
            with self.explained():
                self._log_in()
            self._resume_sync()
            raise SagaError(f"{robot} ended our session; it may have restarted", Code.ROBOT_UNREACHABLE) from error
        except lease.ResourceAlreadyClaimedError as error:
            owner = error.response.lease_owner.client_name
            fix = "release control there, or wait some seconds if it was killed"
            raise SagaError(f"{robot} is controlled by another client, {owner}; {fix}", Code.ROBOT_FAULT) from error
        except exceptions.RpcError as error:
            fix = "check the address, the network and the certificate"
            raise SagaError(f"cannot reach {robot}; {fix}", Code.ROBOT_UNREACHABLE) from error
        except (exceptions.Error, time_sync.Error, robot_command.Error, power.Error) as error:
            other = f"refused a request: {' '.join(str(error).split()) or type(error).__name__}"
            reason = next((text for kind, text in _REFUSALS if isinstance(error, kind)), other)
            raise SagaError(f"{robot} {reason}", Code.ROBOT_FAULT) from error

    def close(self) -> None:
        self.robot.shutdown()  # First, because that ends any call that the clock is waiting for.
        self.clock.close()

    def _open(self) -> None:
        for authority in ("auth.spot.robot", "api.spot.robot"):
            self.robot.ensure_secure_channel(authority, list(_CHANNEL_OPTIONS))
        self._log_in()
        self.robot.sync_with_services_list(self.client("directory").list(timeout=TIMEOUT_SEC))
        for service in SERVICES:
            self.robot.ensure_client(service, options=list(_CHANNEL_OPTIONS))
        self._sync = self.robot.time_sync.endpoint  # Commands are stamped by this same endpoint.
        self.robot.stop_time_sync()

    def _synchronise(self) -> float:
        with self.explained():
            try:
                if not self._sync.get_new_estimate():
                    self._sync.establish_timesync(break_on_success=True)
            except exceptions.ResponseError as error:
                raise time_sync.NotEstablishedError from error
            return float(self._sync.clock_skew.ToNanoseconds() * 1e-9)

    def _log_in(self) -> None:
        """A password that was refused is never sent again, since six failures lock every user out."""
        with self._login_lock:
            if self._refusal:
                raise self._refusal(None)
            try:
                self.robot.authenticate(self.login.username, self.login.password, timeout=TIMEOUT_SEC)
            except (auth.InvalidLoginError, auth.TemporarilyLockedOutError) as error:
                self._refusal = type(error)
                raise
