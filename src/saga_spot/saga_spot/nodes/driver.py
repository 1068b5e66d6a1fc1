"""Publishes what Spot senses, and moves it by the chunks of the goal in the executive's heartbeat."""

import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat

from saga_core.errors import Code, SagaError
from saga_core.gate import Limits, UnsafeMotion
from saga_core.robot import RobotState
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import ERROR, OK, WARN, Health, SagaNode, run
from saga_ros.parameters import SensorParameters, parameter
from saga_spot.cameras import Cameras
from saga_spot.connection import Connection
from saga_spot.control import Control
from saga_spot.login import CREDENTIAL_VARIABLES, Login
from saga_spot.monitor import Monitor
from saga_spot.nodes import rivals, spot_ros2
from saga_spot.nodes.publishers import Publishers
from saga_spot.pilot import Pilot, Rules
from saga_spot.state import SpotState
from saga_spot.threads import Loop

SIMULATOR_START_SEC = 60.0
STATUS_SEC, RIVALS_SEC = 0.1, 1.0


@dataclass(frozen=True)
class Parameters(SensorParameters):
    hostname: str = parameter("", "The robot's address. Credentials come from BOSDYN_CLIENT_USERNAME and _PASSWORD.")
    port: int = parameter(443, "The robot's port.", positive=True)
    certificate: str = parameter("", "A certificate file to trust instead of Boston Dynamics' own.")
    simulator: str = parameter("", "The run folder of a simulated Spot, instead of a hostname.")
    enable_motion: bool = parameter(False, "Acquire the lease. The first task then powers the robot on and stands it.")
    allow_simulation_only: bool = parameter(False, "Let what is proven only in simulation move a real robot.")
    publish_sensors: bool = parameter(True, "False beside spot_ros2, which then publishes images, joints and frames.")
    native_depth: bool = parameter(True, "Register depth here. False has the robot do it, at four times the traffic.")
    depth_rate_hz: float = parameter(5.0, "How often depth is fetched.", positive=True)
    color_rate_hz: float = parameter(2.5, "How often colour comes with it, while it has subscribers.", positive=True)
    state_rate_hz: float = parameter(20.0, "How often joints and transforms are fetched.", positive=True)
    depth_age_sec: float = parameter(1.0, "Depth older than this stops the robot.", positive=True)
    chunk_gap_sec: float = parameter(0.35, "The robot holds still when no chunk has come for this long.", positive=True)
    limits: Limits = parameter(Limits(), "A limit of the safety gate; see docs/spot.md.", positive=True)  # noqa: RUF009

    def login(self) -> Login:
        if self.simulator and self.hostname:
            raise SagaError("both a hostname and a simulator were named; choose one")
        if self.simulator:
            return Login.from_simulator(Path(self.simulator).expanduser(), SIMULATOR_START_SEC)
        certificate = Path(self.certificate).expanduser() if self.certificate else None
        return Login.from_environment(self.hostname, self.port, certificate)


class Driver(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("driver", Parameters(), **options)
        self._running = ExitStack()
        self._discovered = time.monotonic() + rivals.DISCOVERY_SEC
        self._color_due = 0.0
        self._counted: tuple[float, Counter[str]] = time.monotonic(), Counter()
        self._logged: object = None

    def configure(self) -> None:
        params = self.params
        if self.get_parameter("use_sim_time").value:
            raise SagaError("the driver cannot run with use_sim_time: a robot, simulated or not, keeps real time")
        if given := sorted({"username", "password"} & self._parameter_overrides.keys()):
            variables = " and ".join(CREDENTIAL_VARIABLES)
            raise SagaError(f"{given[0]} is no parameter, since anyone on the network can read those; set {variables}")
        login = params.login()
        allowed = login.simulated or params.allow_simulation_only
        ages = names.HEARTBEAT_TIMEOUT_SEC, params.depth_age_sec, params.chunk_gap_sec
        self._rules = Rules(params.enable_motion, allowed, params.limits, *ages)
        self._fixed_frame = params.layout.frames.fixed
        with ExitStack() as failing:
            self._connection = failing.enter_context(closing(Connection(login, params.fixed_frame)))
            time.sleep(max(0.0, self._discovered - time.monotonic()))
            self._refuse_rivals()
            self._monitor = Monitor(self._connection, params.cameras, self._publish_state)
            if params.publish_sensors:
                self._cameras = Cameras(self._connection, params.cameras, params.native_depth)
                self._topics = Publishers(self, params)
            failing.pop_all()
        self._pilot = Pilot(Control(self._connection, params.limits), self._monitor, self._rules)

    def activate(self) -> None:
        with ExitStack() as running:
            if self.params.publish_sensors:
                self._poll_images()
                running.callback(Loop(self._poll_images, 1 / self.params.depth_rate_hz, self.fail).close)
            else:
                spot_ros2.watch_depth(self, self.params.layout, self._monitor)
            running.callback(Loop(self._monitor.poll_state, 1 / self.params.state_rate_hz, self.fail).close)
            running.callback(self._pilot.finish)
            self._pilot.start()
            running.callback(Loop(self._pilot.step, 0.0, self.fail).close)
            running.callback(self._pilot.interrupt)
            self._status = self.create_publisher(DriverStatus, names.DRIVER_STATUS, qos.NEWEST)
            self.create_subscription(Heartbeat, names.HEARTBEAT, self._on_heartbeat, qos.NEWEST)
            self.create_subscription(ActionChunk, names.CHUNKS, self._on_chunk, qos.NEWEST)
            self.every(STATUS_SEC, self._publish_status)
            self.every(RIVALS_SEC, self._refuse_rivals)
            self._running = running.pop_all()

    def deactivate(self) -> None:
        self._running.close()
        self._publish_status()

    def cleanup(self) -> None:
        self._connection.close()

    def health(self) -> Health:
        (then, before), now, counts = self._counted, time.monotonic(), self._monitor.counts.copy()
        self._counted = now, counts
        figures: dict[str, object] = {f"{k} (Hz)": round((n - before[k]) / (now - then), 1) for k, n in counts.items()}
        figures |= {"commands": self._pilot.commands, "missed periods": self._pilot.missed_periods}
        error, problems = self._pilot.unavailable(), self._problems()
        if error and error.code != Code.MOTION_DISABLED:
            return ERROR, str(error), figures
        if problems:
            return WARN, "; ".join(problems), figures
        return OK, "watching" if error else "motion enabled", figures

    def _problems(self) -> list[str]:
        """What is wrong with the cameras. It keeps nobody from watching."""
        problems = list(self._cameras.problems.values()) if self.params.publish_sensors else []
        try:
            self._monitor.depth.check(self.params.depth_age_sec)
        except SagaError as error:
            problems.append(str(error))
        return list(dict.fromkeys(problems))

    def _refuse_rivals(self) -> None:
        rivals.refuse_rivals(self, self.params.layout.cameras, self.params.publish_sensors)

    def _publish_state(self, state: SpotState) -> None:
        if self.params.publish_sensors:
            self._topics.state(state)

    def _poll_images(self) -> None:
        now = time.monotonic()
        color = self._topics.color_wanted() if now >= self._color_due else []
        if color:
            self._color_due = now + 1 / self.params.color_rate_hz - 0.5 / self.params.depth_rate_hz
        for shot in self._monitor.poll_images(self._cameras, color):
            try:
                self._topics.shot(shot)
            except SagaError as error:
                self.get_logger().warning(str(error), throttle_duration_sec=5.0)

    def _on_heartbeat(self, message: Any) -> None:
        try:
            avoid = messages.to_avoid(message)
            if len(avoid):
                self._require_fixed_frame(message, "the points to avoid are")
            self._pilot.heartbeat(message.goal_id, avoid)
        except SagaError as error:
            self._pilot.refuse(message.goal_id, error)
            self._pilot.heartbeat(message.goal_id, np.empty((0, 3)))

    def _on_chunk(self, message: Any) -> None:
        try:
            self._require_fixed_frame(message, "the chunk is")
            self._pilot.offer(messages.to_chunk(message), message.simulation_only)
        except SagaError as error:
            self._pilot.refuse(message.goal_id, error)

    def _require_fixed_frame(self, message: Any, subject: str) -> None:
        if message.header.frame_id != self._fixed_frame:
            raise UnsafeMotion(f"{subject} in frame {message.header.frame_id!r}, not {self._fixed_frame!r}")

    def _publish_status(self) -> None:
        needs_to_stand = self._pilot.needs_to_stand  # Read first, so that false never comes with a seated pose.
        state, failure = self._monitor.state, self._pilot.failure
        goal_id, error = failure or ("", None)
        if failure is not self._logged:
            self._logged = failure
            self.get_logger().warning(f"stopped: {error}")
        status = messages.driver_status(
            state.robot or RobotState(state.stamp, state.fixed_from_body, state.fixed_from_body, 0.0),
            self._fixed_frame,
            holding=state.holding,
            needs_to_stand=needs_to_stand,
            simulated=self._connection.login.simulated,
            accepts_simulation_only=self._rules.simulation_only,
            unavailable=messages.from_error(self._pilot.unavailable()),
            failed_goal_id=goal_id,
            failure=messages.from_error(error),
        )
        self._status.publish(status)


def main() -> None:
    run(Driver)


if __name__ == "__main__":
    main()
