"""Stand-ins for the executive and the policy: beside a pilot in this process, and beside a driver over DDS."""

import time
from contextlib import ExitStack

import numpy as np
from saga_interfaces.msg import ActionChunk, DriverStatus, Heartbeat

from saga_core import poses
from saga_core.errors import Code
from saga_core.gate import Limits
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_spot.cameras import Cameras
from saga_spot.control import Control
from saga_spot.monitor import Monitor
from saga_spot.pilot import Pilot, Rules
from saga_spot.threads import Loop

# Ages are generous, so that a loaded machine trips none; the test of each one tightens it.
LIMITS = Limits(chunk_age_sec=10.0, state_age_sec=10.0)
RULES = Rules(enable_motion=True, limits=LIMITS, heartbeat_age_sec=20.0, depth_age_sec=20.0, chunk_gap_sec=20.0)
PATIENT = {"limits.state_age_sec": 10.0, "limits.chunk_age_sec": 10.0, "depth_age_sec": 20.0, "chunk_gap_sec": 20.0}
STOP = ("stop_request", "arm_stop_command")
NOTHING = np.empty((0, 3))


class Rig:
    """A pilot, and a stand-in for executive and policy that keeps sending whatever happens."""

    def __init__(self, sim, link, rules, stack):
        self.sim, self.crashes = sim, []
        self.beat, self.chunks, self.avoid, self.gripper_closed = "", "", NOTHING, False
        self.monitor, self.cameras = Monitor(link, ["frontleft"]), Cameras(link, ["frontleft"])
        self.pilot = Pilot(Control(link, rules.limits), self.monitor, rules)
        self.look()
        self.running = stack.enter_context(ExitStack())
        for step, period_sec in ((self.monitor.poll_state, 0.05), (self.look, 0.2), (self.send, 0.1)):
            stack.callback(Loop(step, period_sec, self.crashes.append).close)
        self.running.callback(self.pilot.finish)
        self.pilot.start()
        self.running.callback(Loop(self.pilot.step, 0, self.crashes.append).close)

    def look(self):
        self.monitor.poll_images(self.cameras)

    def send(self):
        if self.beat is not None:
            self.pilot.heartbeat(self.beat, self.avoid)
        state = self.monitor.state.robot
        if self.chunks and abs(state.stamp - time.time()) < 5:
            self.pilot.offer(self.sim.circling(self.chunks, state, self.gripper_closed))

    def move(self, goal_id):
        start, since = self.sim.state(), time.time()
        self.beat = self.chunks = goal_id
        self.sim.until(lambda: self.sim.trajectories(since))
        self.sim.until(lambda: poses.distance(start.fixed_from_hand, self.sim.state().fixed_from_hand) > 0.02)

    def stand(self):
        self.beat = "stand"
        self.pilot.offer(self.sim.circling("stand", self.monitor.state.robot))
        self.sim.until(lambda: not self.pilot.needs_to_stand)
        self.beat = ""

    def failure(self, goal_id):
        self.sim.until(lambda: self.pilot.failure and self.pilot.failure[0] == goal_id)
        return self.pilot.failure[1]

    def assert_still(self):
        since = time.time()
        assert self.sim.travel_m(since + 0.4, 0.2) < 0.005
        assert not self.sim.trajectories(since)


class Executive:
    def __init__(self, sim, session, prefix="", gripper_closed=False):
        self.sim, self.session, self.goals = sim, session, 0
        self.frame, self.gripper_closed = f"{prefix}odom", gripper_closed
        self.statuses = session.record(DriverStatus, prefix + names.DRIVER_STATUS)
        self.beats = session.node.create_publisher(Heartbeat, prefix + names.HEARTBEAT, qos.NEWEST)
        self.chunks = session.node.create_publisher(ActionChunk, prefix + names.CHUNKS, qos.NEWEST)
        session.wait(lambda: self.is_heard() and self.statuses[-1].unavailable.code != Code.NO_SENSOR_DATA, 120)

    def is_heard(self):
        return self.statuses and self.chunks.get_subscription_count()

    def run(self, until=lambda: False, spoil=lambda beat, chunk: None):
        """Send a goal until it fails, and return why, or until a condition holds."""
        self.goals += 1
        goal_id = f"goal {self.goals}"

        def send():
            beat, state = messages.heartbeat(time.time(), self.frame, goal_id), messages.to_state(self.statuses[-1])
            chunk = messages.from_chunk(self.sim.circling(goal_id, state, self.gripper_closed), self.frame, True)
            spoil(beat, chunk)
            self.beats.publish(beat)
            self.chunks.publish(chunk)

        timer = self.session.node.create_timer(0.1, send)
        self.session.wait(lambda: self.statuses[-1].failed_goal_id == goal_id or until(), 30)
        self.session.node.destroy_timer(timer)
        status = self.statuses[-1]
        failure = messages.to_error(status.failure) if status.failed_goal_id == goal_id else None
        if failure and failure.code == Code.NODE_SILENT:  # A loaded machine held the heartbeat up.
            assert self.goals < 20
            return self.run(until, spoil)
        return failure
