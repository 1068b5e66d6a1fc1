import json

import pytest

from saga_core.errors import SagaError
from saga_core.subtasks import Click, Subtask


def test_roles_are_read_as_people_type_them():
    subtask = Subtask.from_assignments([" Grasp = the 'a=b' mug ", "place=@hand: 12, 34"], "slowly")
    assert subtask.roles == {"grasp": "the 'a=b' mug", "place": Click("hand", 12, 34)}
    assert Subtask.from_dict(json.loads(json.dumps(subtask.to_dict()))) == subtask


@pytest.mark.parametrize(
    ("assignments", "cause"),
    [
        (["grab=mug"], "unknown role 'grab'; the roles are grasp, place"),
        (["mug"], "has no role"),
        (["grasp= "], "names nothing"),
        (["grasp=mug", "grasp=cup"], "given twice"),
        (["grasp=@hand:1"], "not a click"),
        (["grasp=" + "x" * 5000], "longer than"),
        ([], "at least one role"),
    ],
)
def test_a_bad_role_is_named(assignments, cause):
    with pytest.raises(SagaError, match=cause):
        Subtask.from_assignments(assignments)
