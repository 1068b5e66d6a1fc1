"""The services that a client passes before any other: identity, login, directory and time sync."""

import secrets
import time
from collections.abc import Mapping

from saga_sim.server.faults import Faults
from saga_spot.geometry import Message

LOCKOUT_FAILURES, LOCKOUT_SEC = 6, 60.0
SYNC_SAMPLES = 3


class Access:
    """`services` maps each name in the directory to its gRPC service."""

    def __init__(self, faults: Faults, services: Mapping[str, str]) -> None:
        self.username, self.password = "operator", secrets.token_urlsafe()
        self._faults, self._services = faults, services
        self.restart()

    def restart(self) -> None:
        self._failed_logins, self._locked_until = 0, 0.0
        self._tokens: set[str] = set()
        self._samples: dict[str, int] = {}

    def admits(self, authorization: str) -> bool:
        return authorization.removeprefix("Bearer ") in self._tokens

    def is_synchronised(self, clock_identifier: str) -> bool:
        return self._samples.get(clock_identifier, 0) >= SYNC_SAMPLES

    def _knows(self, username: str, password: str) -> bool:
        right = username == self.username and secrets.compare_digest(password.encode(), self.password.encode())
        return right and not self._faults.wrong_password

    def GetRobotId(self, request: Message, response: Message) -> None:
        identity = response.robot_id
        identity.serial_number, identity.species, identity.nickname = "simulated", "spot", "saga_sim"
        identity.software_release.version.major_version = 5

    def GetAuthToken(self, request: Message, response: Message) -> None:
        if request.token:
            response.status = response.STATUS_OK if request.token in self._tokens else response.STATUS_INVALID_TOKEN
        elif time.monotonic() < self._locked_until:
            response.status = response.STATUS_TEMPORARILY_LOCKED_OUT
        elif self._knows(request.username, request.password):
            response.status, self._failed_logins = response.STATUS_OK, 0
        else:
            response.status = response.STATUS_INVALID_LOGIN
            self._failed_logins += 1
            if self._failed_logins >= LOCKOUT_FAILURES:
                self._locked_until = time.monotonic() + LOCKOUT_SEC
        if response.status == response.STATUS_OK:
            response.token = secrets.token_urlsafe()
            self._tokens.add(response.token)

    def ListServiceEntries(self, request: Message, response: Message) -> None:
        for name, service in self._services.items():
            response.service_entries.add(name=name, type=service, authority="api.spot.robot", user_token_required=True)

    def TimeSyncUpdate(self, request: Message, response: Message) -> None:
        """Clients share this machine's clock, so the skew is known exactly; they still have to send their samples."""
        if self._faults.time_sync_fails:
            response.header.error.code = response.header.error.CODE_INTERNAL_SERVER_ERROR
            return
        clock = response.clock_identifier = request.clock_identifier or secrets.token_hex(8)
        self._samples[clock] = self._samples.get(clock, 0) + request.HasField("previous_round_trip")
        state = response.state
        state.status = state.STATUS_OK if self.is_synchronised(clock) else state.STATUS_MORE_SAMPLES_NEEDED
        state.best_estimate.clock_skew.FromNanoseconds(round(self._faults.skew_sec * 1e9))
        self._faults.stamp(state.measurement_time)
