"""A simulated Spot: its services, gathered behind one TLS port on loopback."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass

from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_sim.server import staging, tls
from saga_sim.server.access import Access
from saga_sim.server.commands import Commands
from saga_sim.server.faults import Faults
from saga_sim.server.leases import Leases
from saga_sim.server.power import Power
from saga_sim.server.realtime import Realtime
from saga_sim.server.sensors import Sensors
from saga_sim.trials import Trial
from saga_spot.geometry import Message
from saga_spot.login import CERTIFICATE_FILE, LOGIN_FILE, LOOPBACK

_NAMES = (
    "robot-id",
    "auth",
    "directory",
    "time-sync",
    "lease",
    "estop",
    "power",
    "robot-command",
    "robot-state",
    "image",
)
_SERVICES = {
    name: import_module(f"bosdyn.api.{name.replace('-', '_')}_service_pb2").DESCRIPTOR.services_by_name.values()[0]
    for name in _NAMES
}
_WITHOUT_LOGIN = ("GetRobotId", "GetAuthToken")
_SERVER_OPTIONS = (("grpc.http2.max_ping_strikes", 0), ("grpc.so_reuseport", 0))


class SimulatedSpot:
    """Construct it and call `serve` on the thread that made the trial's world."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.faults, self.lock = trial, Faults(), threading.Lock()
        self.calls: Counter[str] = Counter()
        self.timeouts_sec: dict[str, float] = {}
        self.access = Access(self.faults, {name: service.full_name for name, service in _SERVICES.items()})
        self.leases = Leases()
        self.power = Power(self.leases)
        self.realtime = Realtime(trial.world, self.power, self.lock)
        self.commands = Commands(self.realtime, self.access, self.leases, self.power, self.faults)
        self.sensors = Sensors(self.realtime, self.power, self.faults)

    def serve(self, run_folder: Path, stop: threading.Event) -> None:
        """Serve until `stop` is set. `Login.from_simulator(run_folder)` works for as long."""
        _make_private(run_folder)
        key, certificate = tls.self_signed()
        pool = ThreadPoolExecutor(16)
        server = grpc.server(pool, [self._handlers(service) for service in _SERVICES.values()], options=_SERVER_OPTIONS)
        port = server.add_secure_port(f"{LOOPBACK}:0", grpc.ssl_server_credentials([(key, certificate)]))
        server.start()
        try:
            (run_folder / CERTIFICATE_FILE).write_bytes(certificate)
            with atomically(run_folder / LOGIN_FILE) as path:
                path.touch(0o600)
                login = {"port": port, "username": self.access.username, "password": self.access.password}
                path.write_text(json.dumps(login))
            self.realtime.run(until=stop.is_set)
        finally:
            for name in (LOGIN_FILE, CERTIFICATE_FILE):
                (run_folder / name).unlink(missing_ok=True)
            self.realtime.close()  # First, because the server waits for calls that wait for the world.
            server.stop(0).wait()
            pool.shutdown()

    def is_carrying(self) -> bool:
        return self.realtime.call(lambda: staging.is_carried(self.trial))

    def reset(self, carrying: bool, seated: bool = False) -> None:
        def stage() -> None:
            world = self.trial.world
            world.reset(world.layout.seed)
            if carrying:
                staging.pick_up(self.trial)
            if seated:
                staging.sit(self.trial)
            self.realtime.begin_anew()

        self.realtime.call(stage)

    def _handlers(self, service: Any) -> Any:
        """Each call goes to the method of the same name, which fills in the response."""
        handlers = {}
        for method in service.methods:
            for part in (self.access, self.leases, self.power, self.commands, self.sensors):
                if hasattr(part, method.name):
                    response_type = GetMessageClass(method.output_type)
                    handlers[method.name] = grpc.unary_unary_rpc_method_handler(
                        self._guarded(part, method.name, response_type),
                        GetMessageClass(method.input_type).FromString,
                        response_type.SerializeToString,
                    )
        return grpc.method_handlers_generic_handler(service.full_name, handlers)

    def _guarded(self, part: object, name: str, response_type: Any) -> Callable[[Message, Any], Message]:
        def handle(request: Message, context: Any) -> Message:
            with self.lock:
                self.calls[name] += 1
                self.timeouts_sec[name] = max(self.timeouts_sec.get(name, 0.0), context.time_remaining())
            if self.faults.delay_sec:
                time.sleep(self.faults.delay_sec)
            if self.faults.offline:
                context.abort(grpc.StatusCode.UNAVAILABLE, "the link is down")
            authorization = dict(context.invocation_metadata()).get("authorization", "")
            if name not in _WITHOUT_LOGIN and not self.access.admits(authorization):
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "log in first")
            response = response_type()
            header = response.header
            header.request_header.CopyFrom(request.header)
            header.error.code = header.error.CODE_OK
            self.faults.stamp(header.request_received_timestamp)
            with nullcontext() if part is self.sensors else self.lock:
                getattr(part, name)(request, response)
            self.faults.stamp(header.response_timestamp)
            return response

        return handle


def _make_private(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if (folder / LOGIN_FILE).exists() or (folder / CERTIFICATE_FILE).exists():
        raise SagaError(f"{folder} holds another simulator's login; name a new run folder")
