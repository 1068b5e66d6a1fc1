"""The lease on the robot's body."""

import secrets
import time

from bosdyn.api.lease_pb2 import Lease, LeaseOwner

from saga_spot.geometry import Message

RESOURCE = "body"
STALE_SEC = 6.0


class Leases:
    """The first number of a lease counts owners. An owner counts up the rest, and may never go back."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.owner = ""
        self._latest = Lease(resource=RESOURCE, epoch=secrets.token_hex(8), sequence=[0])
        self._retained = 0.0

    def use(self, lease: Message, result: Message, advance: bool = True) -> bool:
        """Whether a request may act under `lease`. Fills its `LeaseUseResult`."""
        latest, sequence = self._latest, list(lease.sequence)
        if not sequence or lease.resource != RESOURCE:
            result.status = result.STATUS_INVALID_LEASE
        elif lease.epoch != latest.epoch:
            result.status = result.STATUS_WRONG_EPOCH
        elif sequence[0] > latest.sequence[0]:
            result.status = result.STATUS_INVALID_LEASE
        elif sequence[0] < latest.sequence[0] or (advance and sequence < list(latest.sequence)):
            result.status = result.STATUS_OLDER
        elif not self.owner:
            result.status = result.STATUS_REVOKED
        else:
            result.status = result.STATUS_OK
            if advance:
                latest.CopyFrom(lease)
        result.owner.client_name = self.owner
        result.attempted_lease.CopyFrom(lease)
        result.latest_known_lease.CopyFrom(latest)
        return bool(result.status == result.STATUS_OK)

    def AcquireLease(self, request: Message, response: Message) -> None:
        if self.owner and not self._is_stale():
            response.status = response.STATUS_RESOURCE_ALREADY_CLAIMED
            response.lease_owner.client_name = self.owner
        else:
            self.TakeLease(request, response)

    def TakeLease(self, request: Message, response: Message) -> None:
        if request.resource != RESOURCE:
            response.status = response.STATUS_INVALID_RESOURCE
            return
        self.owner, self._retained = request.header.client_name, time.monotonic()
        self._latest.sequence[:] = [self._latest.sequence[0] + 1]
        response.status, response.lease_owner.client_name = response.STATUS_OK, self.owner
        response.lease.CopyFrom(self._latest)

    def RetainLease(self, request: Message, response: Message) -> None:
        if self.use(request.lease, response.lease_use_result, advance=False):
            self._retained = time.monotonic()

    def ReturnLease(self, request: Message, response: Message) -> None:
        lease = request.lease
        if self.owner and lease.epoch == self._latest.epoch and lease.sequence[:1] == self._latest.sequence[:1]:
            response.status, self.owner = response.STATUS_OK, ""
        else:
            response.status = response.STATUS_NOT_ACTIVE_LEASE

    def ListLeases(self, request: Message, response: Message) -> None:
        owner = LeaseOwner(client_name=self.owner)
        response.resources.add(resource=RESOURCE, lease=self._latest, lease_owner=owner, is_stale=self._is_stale())

    def _is_stale(self) -> bool:
        return time.monotonic() - self._retained > STALE_SEC
