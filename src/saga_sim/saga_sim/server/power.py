"""Motor power, and the e-stop endpoints that allow it."""

import math
import secrets
import time
from dataclasses import dataclass

from bosdyn.api import power_pb2
from bosdyn.api.estop_pb2 import ESTOP_LEVEL_CUT, ESTOP_LEVEL_NONE, EstopEndpoint

from saga_sim.server.leases import Leases
from saga_spot.geometry import Message

_ALL_BITS = 2**64 - 1


@dataclass
class Endpoint:
    """It cuts power until it first checks in, and again from `deadline` on."""

    message: Message
    level: int = ESTOP_LEVEL_CUT
    deadline: float = 0.0
    challenge: int = 0
    registered: bool = False

    def current_level(self) -> int:
        return self.level if time.monotonic() < self.deadline else int(ESTOP_LEVEL_CUT)


class Power:
    """Starts with the motors off and one endpoint, the operator's, which never times out."""

    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self.restart()

    def restart(self) -> None:
        self.motors_on = False
        self._config_id = secrets.token_hex(8)
        message = EstopEndpoint(role="PDB_rooted", name="operator", unique_id=secrets.token_hex(8))
        self._operator = Endpoint(message, ESTOP_LEVEL_NONE, math.inf, registered=True)
        self._endpoints = [self._operator]

    def press_estop(self, pressed: bool) -> None:
        self._operator.level = ESTOP_LEVEL_CUT if pressed else ESTOP_LEVEL_NONE
        self.enforce()

    def enforce(self) -> None:
        """Cut power if an endpoint says so. Releasing the e-stop does not bring it back."""
        self.motors_on = self.motors_on and not self.estopped

    @property
    def estopped(self) -> bool:
        return bool(self._level() != ESTOP_LEVEL_NONE)

    def PowerCommand(self, request: Message, response: Message) -> None:
        if not self._leases.use(request.lease, response.lease_use_result):
            return
        if request.request not in (request.REQUEST_ON_MOTORS, request.REQUEST_OFF_MOTORS):
            response.status = power_pb2.INCOMPATIBLE_HARDWARE_ERROR
        elif request.request == request.REQUEST_ON_MOTORS and self.estopped:
            response.status = power_pb2.STATUS_ESTOPPED
        else:
            response.status, self.motors_on = power_pb2.STATUS_SUCCESS, request.request == request.REQUEST_ON_MOTORS

    def GetEstopSystemStatus(self, request: Message, response: Message) -> None:
        response.status.stop_level = self._level()
        for endpoint in self._endpoints:
            response.status.endpoints.add(endpoint=endpoint.message, stop_level=endpoint.current_level())

    def GetEstopConfig(self, request: Message, response: Message) -> None:
        response.active_config.unique_id = self._config_id
        response.active_config.endpoints.extend(endpoint.message for endpoint in self._endpoints)

    def SetEstopConfig(self, request: Message, response: Message) -> None:
        if self.motors_on:
            response.status = response.STATUS_MOTORS_ON
        elif request.target_config_id != self._config_id:
            response.status = response.STATUS_INVALID_ID
        else:
            response.status, self._config_id = response.STATUS_SUCCESS, secrets.token_hex(8)
            self._endpoints = [_with_new_id(message) for message in request.config.endpoints]
        self.GetEstopConfig(request, response)

    def RegisterEstopEndpoint(self, request: Message, response: Message) -> None:
        wanted = request.target_endpoint
        vacant = (known for known in self._endpoints if known.message.role == wanted.role and not known.registered)
        target = self._find(wanted) if wanted.unique_id else next(vacant, None)
        if request.target_config_id != self._config_id:
            response.status = response.STATUS_CONFIG_MISMATCH
        elif target is None:
            response.status = response.STATUS_ENDPOINT_MISMATCH
        else:
            new = self._endpoints[self._endpoints.index(target)] = _with_new_id(request.new_endpoint)
            response.status, new.registered = response.STATUS_SUCCESS, True
            response.new_endpoint.CopyFrom(new.message)

    def EstopCheckIn(self, request: Message, response: Message) -> None:
        endpoint = self._find(request.endpoint)
        if endpoint is None:
            response.status = response.STATUS_ENDPOINT_UNKNOWN
            return
        if request.challenge == endpoint.challenge and request.response == _ALL_BITS - endpoint.challenge:
            response.status, endpoint.level = response.STATUS_OK, request.stop_level
            endpoint.deadline = time.monotonic() + endpoint.message.timeout.ToNanoseconds() * 1e-9
        else:
            response.status = response.STATUS_INCORRECT_CHALLENGE_RESPONSE
        response.challenge = endpoint.challenge = secrets.randbits(64)
        self.enforce()

    def _level(self) -> int:
        return min((endpoint.current_level() for endpoint in self._endpoints), default=int(ESTOP_LEVEL_NONE))

    def _find(self, message: Message) -> Endpoint | None:
        return next((known for known in self._endpoints if known.message.unique_id == message.unique_id), None)


def _with_new_id(message: Message) -> Endpoint:
    copy = EstopEndpoint()
    copy.CopyFrom(message)
    copy.unique_id = secrets.token_hex(8)
    return Endpoint(copy)
