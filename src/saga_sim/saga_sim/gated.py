"""Moves a simulated Spot by chunks in process, through the same follower and gate as the driver."""

from dataclasses import replace

from saga_core.arrays import Floats
from saga_core.chunks import Chunk
from saga_core.follower import TICK_SEC, Follower
from saga_core.gate import Gate, Limits
from saga_sim.world import World


class GatedRobot:
    """Both methods raise `SagaError` where the driver would stop the robot."""

    def __init__(self, world: World, avoid: Floats | None = None) -> None:
        self.world = world
        gate = Gate(Limits(), world.floor_z, world.state().fixed_from_body[:3, 3])
        self._follower = Follower(gate if avoid is None else replace(gate, avoid=avoid))

    def accept(self, chunk: Chunk) -> None:
        self._follower.accept(chunk, self.world.state(), self.world.time)

    def tick(self) -> None:
        """Let one command period pass."""
        waypoints = self._follower.command(self.world.state(), self.world.time)
        if waypoints:
            action = waypoints[0].action
            self.world.drive(action.fixed_from_body, action.fixed_from_hand, not action.gripper_closed, TICK_SEC)
        else:
            self.world.hold(TICK_SEC)
