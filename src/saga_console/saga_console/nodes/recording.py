"""One demonstration, from live topics to a take."""

import math
from typing import Any

from saga_core.episodes import PackedSnapshot
from saga_core.robot import RobotState, Snapshot
from saga_ros.nodes.sensors import Feed
from saga_spot.kinematics import arm_capsules
from saga_workflows.dataset.takes import Take
from saga_workflows.recorded import PERIOD_SEC, has_moved

REST_SEC = 1.0
"""Of stillness at the end, from which the policy's `done` is read."""


class Recording:
    """It begins with the first colour images that are taken after `start`, and goes on with depth alone."""

    def __init__(self, node: Any, take: Take, start: RobotState) -> None:
        self.take, self._node = take, node
        self._rest, self._not_before, self._taken_at = start, start.stamp, -math.inf
        self.feed = Feed(node, node.params, True, self._on_snapshot)

    @property
    def has_begun(self) -> bool:
        return self.take.first is not None

    @property
    def is_at_rest(self) -> bool:
        return self._taken_at - self._rest.stamp >= REST_SEC

    def add(self, state: RobotState) -> None:
        if has_moved(self._rest, state):
            self._rest = state
        if self.has_begun and state.stamp > self.take.states[-1].stamp:
            self.take.states.append(state)

    def expect_motion(self, state: RobotState) -> None:
        """Stillness counts only from now on."""
        self._rest = state

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.state is None or min(frame.stamp for frame in snapshot.frames) < self._not_before:
            return
        if not self.has_begun:
            self.take.first = PackedSnapshot.pack(snapshot, arm_capsules(snapshot.state))
            self.take.states.append(snapshot.state)
            self.feed.close()
            self.feed = Feed(self._node, self._node.params, False, self._on_snapshot)
        if snapshot.stamp - self._taken_at >= PERIOD_SEC:
            self._taken_at = snapshot.stamp
            self.take.add(snapshot)
