"""The simulator's truth and its faults, for demos and tests. It has its own socket, which no node is told about."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from saga_core.arrays import Array
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState
from saga_core.subtasks import Subtask

if TYPE_CHECKING:
    from saga_sim.server.robot import SimulatedSpot

LOG_LENGTH = 10_000
_AUTHKEY = b"referee"
"""No secret: the socket's permissions keep other users out."""


@dataclass(frozen=True)
class Command:
    """One command as the robot received it.

    Attributes:
        time: Local seconds.
        kinds: The request for each part that it addresses, such as "stand_request" or "arm_stop_command".
        horizon_sec: How far ahead its last point lies.
        refusal: Such as "NO_LEASE" or "EXPIRED"; empty if it was accepted.
    """

    time: float
    client: str
    kinds: tuple[str, ...]
    horizon_sec: float
    refusal: str


class Referee:
    def __init__(self, robot: "SimulatedSpot") -> None:
        self._robot = robot

    def instruction(self) -> str:
        return self._robot.trial.instruction

    def succeeded(self) -> bool:
        return self._robot.realtime.call(self._robot.trial.succeeded)

    def clicks(self, seed: int) -> Subtask:
        """The trial's task, as a random pixel of each thing that the cameras show now."""
        return self._robot.realtime.call(lambda: self._robot.trial.clicks(np.random.default_rng(seed)))

    def is_carrying(self) -> bool:
        """Whether the target is in the gripper, and touches nothing else."""
        return self._robot.is_carrying()

    def reset(self, carrying: bool = False, seated: bool = False) -> None:
        """Put the scene and the robot back. Then the expert picks the target up, or the robot sits, if asked to."""
        self._robot.reset(carrying, seated)

    def spectator(self) -> Array:
        """An RGB view from outside. The robot's cameras wait while it is rendered."""
        return self._robot.realtime.call(self._robot.trial.world.spectator)

    def calls(self) -> Counter[str]:
        """How often each RPC was called since the robot last started."""
        with self._robot.lock:
            return self._robot.calls.copy()

    def timeouts_sec(self) -> dict[str, float]:
        """For each of those, the longest that a client was willing to wait."""
        with self._robot.lock:
            return self._robot.timeouts_sec.copy()

    def traffic(self) -> Counter[str]:
        """Bytes of pixels sent since the robot last started, by source."""
        return self._robot.sensors.traffic.copy()

    def commands(self, since: float = 0.0) -> list[Command]:
        """The last `LOG_LENGTH` commands, from a local time on."""
        with self._robot.lock:
            return [command for command in self._robot.commands.log if command.time >= since]

    def motion(self, since: float = 0.0) -> list[RobotState]:
        """The state after each of the last `LOG_LENGTH` steps, from a local time on."""
        return self._robot.realtime.call(lambda: [state for state in self._robot.realtime.log if state.stamp >= since])

    def lease_owner(self) -> str:
        return self._robot.leases.owner

    def motors_on(self) -> bool:
        return self._robot.power.motors_on

    def set_faults(self, **faults: Any) -> None:
        """Change fields of `Faults`."""
        for name, value in faults.items():
            getattr(self._robot.faults, name)
            setattr(self._robot.faults, name, value)

    def press_estop(self, pressed: bool = True) -> None:
        with self._robot.lock:
            self._robot.power.press_estop(pressed)

    def restart(self) -> None:
        """As after a reboot: motors off, and no session, clock or lease is known."""
        with self._robot.lock:
            self._robot.calls.clear()
            self._robot.timeouts_sec.clear()
            self._robot.sensors.traffic.clear()
            self._robot.power.restart()
            self._robot.access.restart()
            self._robot.leases.restart()


def serve(referee: Referee, socket: Path) -> None:
    """Answer `connect` for as long as this process lives."""

    class Manager(BaseManager):
        pass

    Manager.register("referee", lambda: referee)
    threading.Thread(target=Manager(str(socket), _AUTHKEY).get_server().serve_forever, daemon=True).start()


def connect(socket: Path | str, timeout_sec: float = 60.0) -> Referee:
    """The referee of a simulator in another process, which may still be starting."""

    class Manager(BaseManager):
        pass

    Manager.register("referee")
    manager, deadline = Manager(str(socket), _AUTHKEY), time.monotonic() + timeout_sec
    while True:
        try:
            manager.connect()
        except (FileNotFoundError, ConnectionRefusedError) as error:
            if time.monotonic() >= deadline:
                raise SagaError(f"no simulator answers at {socket}", Code.ROBOT_UNREACHABLE) from error
            time.sleep(0.05)
        else:
            return cast(Referee, cast(Any, manager).referee())
