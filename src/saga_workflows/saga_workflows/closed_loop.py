"""Steps the executive against the simulator in process, as the graph does over ROS."""

from collections import deque
from collections.abc import Callable, Iterator

from saga_core.chunks import STEP_SEC, Chunk
from saga_core.errors import SagaError
from saga_core.follower import TICK_SEC
from saga_core.poses import Pose
from saga_core.robot import Snapshot
from saga_core.subtasks import Subtask
from saga_executive.machine import Phase, Task
from saga_sim.gated import GatedRobot
from saga_sim.trials import Trial
from saga_sim.world import World

SETTLE_SEC = 1.0
"""From `done` to the verdict, with the robot still."""


def look(world: World, subtask: Subtask | None = None, retrace_to: Pose | None = None) -> None:
    """Bring the hand to the look pose for a subtask, and let it settle."""
    task = Task("look", [subtask] if subtask else [], world.time, phases=[Phase.LOOKING], retrace_to=retrace_to)
    serve_looking(task, world)
    if task.error:
        raise task.error


def stages(first: Trial) -> Iterator[Trial]:
    """A trial and those that follow it, each once the robot is looking as it would for that part of one long task."""
    world, retrace_to = first.world, None
    for trial in (first, *first.following):
        look(world, trial.words(), retrace_to)
        world.mark()
        retrace_to = None if {"walk_to", "step_on"} & set(trial.entities) else world.pose_of("body")
        yield trial


def serve_looking(task: Task, world: World) -> None:
    robot = GatedRobot(world, task.avoid)
    try:
        while chunk := task.step(world.state(), world.time):
            robot.accept(chunk)
            robot.tick()
            if task.wants_depth(state := world.state()):
                task.watch(Snapshot((world.frame("hand", color=False, scale=0.25),), state), world.time)
    except SagaError as error:
        task.fail(error)


def act(
    task: Task,
    world: World,
    source: Callable[[Snapshot], Chunk],
    latency_sec: float = TICK_SEC,
    sense: Callable[[Snapshot], Snapshot] = lambda snapshot: snapshot,
) -> None:
    """Serve a task's acting phase until it ends. Each chunk reaches the robot `latency_sec` after its observation."""
    robot, on_their_way, due = GatedRobot(world, task.avoid), deque[Chunk](), world.time
    goal_id = task.goal_id
    try:
        while task.phase is Phase.ACTING:
            if world.time > due - TICK_SEC / 2:
                snapshot = sense(world.snapshot(color=False))
                task.watch(snapshot, world.time)
                if task.goal_id != goal_id:
                    return
                on_their_way.append(source(snapshot))
                due += STEP_SEC
            if on_their_way and world.time > on_their_way[0].stamp + latency_sec - TICK_SEC / 2:
                robot.accept(on_their_way[0])
                task.observe(on_their_way.popleft(), world.time)
            robot.tick()
            if task.phase is Phase.ACTING:
                task.step(world.state(), world.time)
    except SagaError as error:
        task.fail(error)
