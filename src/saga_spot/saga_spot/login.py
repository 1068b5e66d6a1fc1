"""Where a robot is and who we are to it. There is no default address, and credentials are never parameters."""

import json
import os
import ssl
import time
from dataclasses import dataclass, field
from pathlib import Path

from saga_core.errors import Code, SagaError

CREDENTIAL_VARIABLES = ("BOSDYN_CLIENT_USERNAME", "BOSDYN_CLIENT_PASSWORD")
LOOPBACK = "127.0.0.1"
LOGIN_FILE, CERTIFICATE_FILE = "login.json", "certificate.pem"
"""What the simulator leaves in its run folder."""


@dataclass(frozen=True)
class Login:
    """`certificate` is the authority to trust; None means Boston Dynamics' own."""

    hostname: str
    port: int
    certificate: Path | None
    username: str = field(repr=False)
    password: str = field(repr=False)
    simulated: bool = False

    @classmethod
    def from_environment(cls, hostname: str, port: int = 443, certificate: Path | None = None) -> "Login":
        """For a real robot, with the credentials in the SDK's environment variables."""
        hostname = hostname.strip()
        if not hostname:
            raise SagaError("no robot was named; pass hostname:=ADDRESS, or sim:=true for the simulator")
        if "/" in hostname or hostname.count(":") == 1:
            raise SagaError(f"the hostname {hostname!r} must be a bare name or address; the port is its own parameter")
        if not 0 < port < 2**16:
            raise SagaError(f"{port} is not a port; Spot's is 443")
        if certificate is not None:
            try:
                ssl.create_default_context(cafile=certificate)
            except OSError as error:
                raise SagaError(f"there is no readable PEM certificate at {certificate}") from error
        if missing := [name for name in CREDENTIAL_VARIABLES if not os.environ.get(name)]:
            raise SagaError(f"set {' and '.join(missing)} to log in to the robot at {hostname}")
        username, password = (os.environ[name] for name in CREDENTIAL_VARIABLES)
        return cls(hostname, port, certificate, username, password)

    @classmethod
    def from_simulator(cls, run_folder: Path, timeout_sec: float = 0.0) -> "Login":
        """For the simulator that serves from `run_folder`, which may still be starting."""
        path, deadline = run_folder / LOGIN_FILE, time.monotonic() + timeout_sec
        while not path.is_file():
            if time.monotonic() >= deadline:
                raise SagaError(f"no simulator is serving from {run_folder}", Code.ROBOT_UNREACHABLE)
            time.sleep(0.05)
        saved = json.loads(path.read_text())
        return cls(LOOPBACK, saved["port"], run_folder / CERTIFICATE_FILE, saved["username"], saved["password"], True)
