"""Steps the executive against the simulator in process, as the graph does over ROS."""

from collections.abc import Callable

from saga_core.chunks import Chunk
from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_executive.machine import Phase, Task
from saga_sim.gated import GatedRobot
from saga_sim.world import World


def look(world: World) -> None:
    """Bring the hand to the look pose and let it settle."""
    task, robot = Task("look", [], world.time, phases=[Phase.LOOKING]), GatedRobot(world)
    while chunk := task.step(world.state(), world.time):
        robot.accept(chunk)
        robot.tick()
    if task.error:
        raise task.error


def act(task: Task, world: World, source: Callable[[Snapshot], Chunk]) -> None:
    """Serve a task's acting phase until it ends. Each chunk reaches the robot one tick after its observation."""
    robot = GatedRobot(world, task.avoid)
    try:
        while task.phase is Phase.ACTING:
            chunk = source(world.snapshot(color=False))
            robot.tick()
            robot.accept(chunk)
            task.observe(chunk, world.time)
            robot.tick()
            task.step(world.state(), world.time)
    except SagaError as error:
        task.fail(error)
