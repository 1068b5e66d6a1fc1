import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_core.errors import SagaError
from saga_core.subtasks import Subtask
from saga_executive.parser import parse

MUG = {"grasp": "red mug", "place": "basket"}


def roles(instruction):
    return [dict(subtask.roles) for subtask in parse(instruction)]


@pytest.mark.parametrize(
    "instruction",
    [
        "put the red mug in the basket",
        "Put the red mug into the basket.",
        '\ufeff  "PUT the red\u00a0mug in the basket!"\r\n',
        "\u201cput the red mug in the basket\u201d",
        "Spot, could you please place a red mug inside the basket?",
        "put red mug in basket, please",
        "pick up the red mug and put it in the basket",
        "Pick the red mug up. Then drop it in the basket. Thanks!",
        "grab the red mug,then put the red mug down on the basket",
        "take the red mug to the basket",
    ],
)
def test_phrasings_of_one_task_agree(instruction):
    assert roles(instruction) == [MUG]
    assert parse(instruction)[0].motion == ""


@pytest.mark.parametrize("name", ["can of soup", "watering can", "rubik's cube", "tea set", "jelly jar", "t-shirt"])
def test_names_stay_whole(name):
    assert roles(f"put the {name} in the basket") == [{"grasp": name, "place": "basket"}]


@pytest.mark.parametrize(
    "instruction",
    [
        "put the red mug in the basket, avoiding the laptop",
        "put the red mug in the basket while avoiding the laptop",
        "put the red mug in the basket without touching the laptop",
        "put the red mug in the basket but don\u2019t touch the laptop",
        "Do not touch the laptop. Put the red mug in the basket.",
        "avoiding the laptop, put the red mug in the basket",
        "put the red mug in the basket and keep away from the laptop",
    ],
)
def test_what_to_avoid_is_kept(instruction):
    assert roles(instruction) == [{**MUG, "avoid": "laptop"}]


BRUSH = {"grasp": "brush handle", "function": "brush head"}


@pytest.mark.parametrize(
    ("instructions", "expected", "motion"),
    [
        (["walk to the table", "go over to the table", "approach the table"], {"walk_to": "table"}, ""),
        (["step onto the stair", "climb the stair", "get up on the stair"], {"step_on": "stair"}, ""),
        (
            ["lift the basket", "pick up the basket", "lift the basket up", "lift up the basket"],
            {"grasp": "basket"},
            "",
        ),
        (["close the drawer", "shut the drawer", "push the drawer shut"], {"direct_contact": "drawer"}, "close"),
        (
            [
                f"push the basket {way}"
                for way in ("to the left", "left", "leftwards", "to your left", "from right to left")
            ],
            {"direct_contact": "basket"},
            "to the left",
        ),
        (
            [
                "sweep the donut to the right with the brush",
                "sweep the donut with the brush towards the right-hand side",
                "use the brush to sweep the donut right",
                "pick up the brush and sweep the donut to the right with it",
            ],
            {**BRUSH, "indirect_contact": "donut"},
            "to the right",
        ),
        (["wipe the table with the sponge"], {"grasp": "sponge", "indirect_contact": "table"}, ""),
        (["wipe the table with the brush"], {**BRUSH, "indirect_contact": "table"}, ""),
    ],
)
def test_each_kind_of_task_has_its_roles_and_motion(instructions, expected, motion):
    for instruction in instructions:
        assert parse(instruction) == [Subtask(expected, motion)]
        assert parse(f"{instruction}, avoiding the vase") == [Subtask({**expected, "avoid": "vase"}, motion)]


def test_three_stages():
    assert roles("walk to the basket, then push it left, then close the drawer") == [
        {"walk_to": "basket"},
        {"direct_contact": "basket"},
        {"direct_contact": "drawer"},
    ]
    assert roles("pick up the mug, go to the shelf and put it in the basket") == [
        {"grasp": "mug"},
        {"walk_to": "shelf"},
        {"place": "basket"},
    ]


def test_steps_keep_their_order_and_share_what_to_avoid():
    assert roles("put the red mug in the basket, then put the pen on the book and avoid the vase") == [
        {**MUG, "avoid": "vase"},
        {"grasp": "pen", "place": "book", "avoid": "vase"},
    ]


@pytest.mark.parametrize(
    "instruction",
    [
        "",
        "dance",
        "push the basket",
        "push the basket to my left",
        "push the basket to the left of the mug",
        "push the basket from left to left",
        "push the basket not to the left",
        "don't close the drawer",
        "open the drawer",
        "sweep the donut to the left",
        "wipe the table with the sponge but not the book",
        "walk to the table without the mug",
        "pick up the mug, then close the drawer",
        "put the mug in the basket, then push it to the left",
        "avoid the laptop",
        "don't put the mug in the basket",
        "don't ever, put the mug in the basket",
        "put the mug in the basket, not the bowl",
        "put the mug not in the basket",
        "put the non-red mug in the basket",
        "put everything except the mug in the basket",
        "put the mug in the basket unless it is full",
        "put the mug in the basket and don't avoid the laptop",
        "put the mug in the basket avoiding the laptop and the vase",
        "put the mug in the basket, avoid the laptop, avoid the vase",
        "put the mug in the basket without spilling",
        "put the mug in the basket slowly",
        "put the mug next to the basket",
        "put the mug close to the basket",
        "put the mug to the left of the basket",
        "put the mug in front of the basket",
        "put the mug on the table in the basket",
        "put the mug and the pen in the basket",
        "put it in the basket",
        "put the mug in the mug",
        "take the mug out of the basket",
        "pick up the mug and pick up the pen",
        "put the mug in the basket " * 100,
    ],
)
def test_the_rest_is_refused_in_one_line(instruction):
    with pytest.raises(SagaError) as refusal:
        parse(instruction)
    assert "\n" not in str(refusal.value)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["not", "never", "don't", "no", "except", "without", "avoid", "avoiding"]), st.integers(0, 11))
def test_no_negation_is_ever_dropped(word, position):
    words = ["pick", "up", "the", "red", "mug", "and", "put", "it", "in", "the", "basket"]
    words.insert(position, word)
    try:
        subtasks = parse(" ".join(words))
    except SagaError:
        return
    assert word.startswith("avoid")
    assert all("avoid" in subtask.roles for subtask in subtasks)
