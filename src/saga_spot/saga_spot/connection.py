"""A logged-in, time-synchronised link to Spot, and the SDK's errors as one line each."""

import glob
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bosdyn.client
from bosdyn.client import auth, exceptions, lease, power, robot_command, time_sync

from saga_core.errors import Code, SagaError
from saga_spot.geometry import ODOM, VISION, Message
from saga_spot.login import CREDENTIAL_VARIABLES, Login

TIMEOUT_SEC = 3.0
"""For calls outside the control loop. The SDK's own default is 30 s."""
RESYNC_SEC = 2.0
"""The SDK's 60 s is too slow for clocks that drift as those of virtual machines do."""
SERVICES = ("robot-state", "image", "lease", "estop", "power", "robot-command", "time-sync")

_CHANNEL_OPTIONS = (("grpc.max_reconnect_backoff_ms", 1000), ("grpc.enable_http_proxy", 0))
_REFUSALS = (
    (auth.InvalidLoginError, f"rejected the login; check {' and '.join(CREDENTIAL_VARIABLES)}"),
    (auth.TemporarilyLockedOutError, "has locked logins after six failures; wait a minute"),
    (lease.ResourceAlreadyClaimedError, "is controlled by another client; release control there first"),
    (power.EstoppedError, "is e-stopped; release the e-stop"),
    (power.ShorePowerConnectedError, "is on shore power; unplug it"),
    (robot_command.NotPoweredOnError, "has its motors off; check the e-stop"),
    (robot_command.DockedError, "is docked; undock it with the tablet"),
    (robot_command.BehaviorFaultError, "has a behaviour fault; clear it with the tablet"),
    (robot_command.ExpiredError, "received a command too late; check the network and this machine's clock"),
    (
        (time_sync.NotEstablishedError, time_sync.TimedOutError, robot_command.NoTimeSyncError),
        "has not synchronised its clock with this machine's; check the network",
    ),
)


class LeaseLost(SagaError):
    def __init__(self) -> None:
        super().__init__("the robot's lease was lost: another client took control, or it restarted", Code.ROBOT_FAULT)


class Connection:
    """Logs in on construction. It takes no lease and sends no command, and may be shared between threads.

    Attributes:
        fixed_frame: The robot's frame that all poses are read and commanded in.
    """

    def __init__(self, login: Login, fixed_frame: str = ODOM) -> None:
        if fixed_frame not in (ODOM, VISION):
            raise SagaError(f"Spot's fixed frames are {ODOM} and {VISION}, not {fixed_frame!r}")
        self.login, self.fixed_frame = login, fixed_frame
        self._sync_lock, self._login_lock = threading.Lock(), threading.Lock()
        self._may_log_in = True
        self._sync: Any = None
        certificate = None if login.certificate is None else glob.escape(str(login.certificate))
        sdk = bosdyn.client.create_standard_sdk("saga", cert_resource_glob=certificate)
        self.robot = sdk.create_robot(login.hostname)
        self.robot.update_secure_channel_port(login.port)
        # At debug level the SDK logs whole requests, the password included.
        self.robot.logger.setLevel(logging.INFO)
        try:
            with self.explained():
                self._open()
        except SagaError:
            self.close()
            raise

    def client(self, service: str) -> Any:
        """The SDK's client for one of `SERVICES`. Call it inside `explained`, and always with a timeout."""
        return self.robot.ensure_client(service)

    def skew_sec(self) -> float:
        """The robot's clock minus ours."""
        with self._sync_lock, self.explained():
            # One failed call ends the SDK's sync thread, which still claims to be in sync. This property restarts it.
            return float(self.robot.time_sync.endpoint.clock_skew.ToNanoseconds() * 1e-9)

    def local_time(self, robot_timestamp: Message) -> float:
        return float(robot_timestamp.ToNanoseconds() * 1e-9 - self.skew_sec())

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
            with self._sync_lock:
                self.robot.time_sync.time_sync_interval_sec = RESYNC_SEC  # Setting it makes the SDK resync at once.
            raise SagaError(f"{robot} ended our session; it may have restarted", Code.ROBOT_UNREACHABLE) from error
        except exceptions.RpcError as error:
            fix = "check the address, the network and the certificate"
            raise SagaError(f"cannot reach {robot}; {fix}", Code.ROBOT_UNREACHABLE) from error
        except (exceptions.Error, time_sync.Error, robot_command.Error, power.Error) as error:
            other = f"refused a request: {' '.join(str(error).split()) or type(error).__name__}"
            reason = next((text for kind, text in _REFUSALS if isinstance(error, kind)), other)
            raise SagaError(f"{robot} {reason}", Code.ROBOT_FAULT) from error

    def close(self) -> None:
        self.robot.shutdown()
        if self._sync is not None:
            self._sync.stop()

    def _open(self) -> None:
        for authority in ("auth.spot.robot", "api.spot.robot"):
            self.robot.ensure_secure_channel(authority, list(_CHANNEL_OPTIONS))
        self._log_in()
        self.robot.sync_with_services_list(self.client("directory").list(timeout=TIMEOUT_SEC))
        for service in SERVICES:
            self.robot.ensure_client(service, options=list(_CHANNEL_OPTIONS))
        self._sync = self.robot.time_sync
        self._sync.time_sync_interval_sec = RESYNC_SEC
        try:
            self._sync.wait_for_sync(TIMEOUT_SEC)
        except exceptions.ResponseError as error:
            raise time_sync.NotEstablishedError from error

    def _log_in(self) -> None:
        """A password that was refused is never sent again, since six failures lock every user out."""
        with self._login_lock:
            if not self._may_log_in:
                raise auth.InvalidLoginError(None)
            try:
                self.robot.authenticate(self.login.username, self.login.password, timeout=TIMEOUT_SEC)
            except (auth.InvalidLoginError, auth.TemporarilyLockedOutError):
                self._may_log_in = False
                raise
