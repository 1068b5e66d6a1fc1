import pytest

from saga_core import poses
from saga_sim.tasks import TASKS
from saga_spot.kinematics import LOOK_POSE
from saga_workflows import closed_loop


@pytest.mark.parametrize(("task", "raised"), [("mobile_pick_place", True), ("table_pick_place", False)])
def test_a_look_rises_to_a_far_table_only(task, raised):
    trial = TASKS[task].trial(10_022)
    closed_loop.look(trial.world, trial.words())
    state = trial.world.state()
    assert (poses.angle(state.fixed_from_body @ LOOK_POSE, state.fixed_from_hand) > 0.1) == raised
    for name in trial.entities.values():
        mask = trial.world.mask_of(name, "hand")
        assert mask.any() and not mask[0].any()
