"""Success of FSD plans in the simulator. They are made from rendered pixels and robot state; truth only judges."""

from collections.abc import Callable

from saga_core.arrays import Floats
from saga_core.chunks import Chunk
from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_executive.machine import Phase, Task
from saga_fsd.moves import Reasoner
from saga_fsd.planner import Plan, plan_move
from saga_fsd.playback import Playback
from saga_fsd.sight import Sight
from saga_sim.tasks import TASKS
from saga_sim.tasks.fsd_place import PlaceTrial
from saga_sim.world import World
from saga_vlm.errors import UnusableReply
from saga_workflows import closed_loop
from saga_workflows.scores import Result

MIN_PIXELS = 40


def place_trial(seed: int, training: bool = False) -> PlaceTrial:
    trial = TASKS["fsd_place"].trial(seed, training)
    assert isinstance(trial, PlaceTrial)
    return trial


def true_clouds(trial: PlaceTrial, sight: Sight) -> dict[str, Floats]:
    """The (N, 3) points of each thing that shows clearly. For demonstrations and stand-ins for a model only."""
    view, camera = sight.view, sight.frame.camera
    masks = {name: trial.world.mask_of(name, camera)[view.v, view.u] & sight.solid for name in trial.starts}
    return {name: sight.points[mask] for name, mask in masks.items() if mask.sum() >= MIN_PIXELS}


def run_episode(seed: int, reasoner_for: Callable[[Snapshot], Reasoner]) -> Result:
    trial = place_trial(seed)
    world = trial.world
    closed_loop.look(world)
    snapshot, began = world.snapshot(), world.time
    try:
        sight = Sight.of(snapshot, "hand")
        carry_out(plan_move(sight, reasoner_for(snapshot).move(sight, trial.instruction)), world)
        failure = ""
    except UnusableReply as error:
        failure = f"{error}; it said {error.raw!r}"
    except SagaError as error:
        failure = str(error)
    seconds = world.time - began
    world.hold(closed_loop.SETTLE_SEC)
    if disturbed := trial.disturbed():
        failure = f"knocked the {' and the '.join(disturbed)}; {failure}".removesuffix("; ")
    elif not failure and not trial.succeeded():
        failure = "the plan ran to its end, but the task is not done"
    return Result(seed, trial.instruction, failure, seconds)


def carry_out(plan: Plan, world: World, watch: Callable[[], None] = lambda: None) -> None:
    """Through the executive and the gate. `watch` is called before each chunk."""
    task = Task("fsd", [], world.time, phases=[Phase.ACTING])
    playback = Playback(plan.actions, task.acting_id)

    def source(_: Snapshot) -> Chunk:
        watch()
        return playback.act(world.state())

    closed_loop.act(task, world, source)
    if task.error:
        raise task.error
