"""The simulator's tasks, by the names that `saga eval` and `saga collect` take."""

from saga_core.errors import SagaError
from saga_sim.tasks import fsd_place, scenes
from saga_sim.trials import Task

PAPER = (
    scenes.walk_to_table,
    scenes.push_basket,
    scenes.sweep_snack,
    scenes.step_onto_stair,
    scenes.shelf_pick_place,
    scenes.lift_basket,
    scenes.mobile_pick_place,
    scenes.table_pick_place,
    scenes.close_drawer,
)
SCENARIOS = (scenes.office, scenes.shop, scenes.home)
"""Three of the paper's tasks each, one after another in one scene."""
FEW_SHOT = (scenes.sort_vegetables, scenes.clean_avoid)
"""Never trained on."""
_OTHERS = (scenes.lift_object, scenes.wipe_table)

TASKS = {build.__name__: Task(build) for build in (*PAPER, *SCENARIOS, *FEW_SHOT, *_OTHERS)} | {
    "fsd_place": Task(fsd_place.build)
}

TRAINING_MIX = {
    **dict.fromkeys(("sweep_snack", "shelf_pick_place", "close_drawer", "wipe_table"), 1.0),
    **dict.fromkeys(("walk_to_table", "table_pick_place", "shop"), 0.6),
    **dict.fromkeys(("push_basket", "step_onto_stair", "lift_basket", "mobile_pick_place", "office", "home"), 0.4),
    "lift_object": 0.2,
}
"""The share of seeds for which `saga collect` records each task."""


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise SagaError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name]
