import pytest

from saga_core.errors import SagaError
from saga_fsd.instructions import RELATIONS, Placing, read_instruction


@pytest.mark.parametrize("relation", RELATIONS)
def test_every_relation_reads_back(relation):
    placing = Placing("rubik's cube", relation, ("soda can", "mug")[: 1 + (relation == "between")])
    assert read_instruction(str(placing)) == placing


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("  Please move the Red Mug to the left-hand side of a bowl. ", ("red mug", "left of", ("bowl",))),
        ("place the mug on the right of the bowl, please", ("mug", "right of", ("bowl",))),
        ("pick up the onion and put it on top of my book", ("onion", "on", ("book",))),
        ("set the pen down in between the cup and the tin!", ("pen", "between", ("cup", "tin"))),
        ("drop the Rubik\u2019s cube into the bin", ("rubik's cube", "in", ("bin",))),
    ],
)
def test_wordings(instruction, expected):
    assert read_instruction(instruction) == Placing(*expected)


@pytest.mark.parametrize(
    "instruction",
    [
        "wipe the table",
        "do not put the mug in the bin",
        "put the mug between the cups",
        "put the mug on the tray in the bin",
        "put the mug and the pen in the bin",
        "put the mug in the bin, then sit",
        "put the mug in the bin without touching the vase",
        "put the mug 30 cm left of the bin",
    ],
)
def test_what_cannot_be_done_in_full_is_refused(instruction):
    with pytest.raises(SagaError, match="one step like"):
        read_instruction(instruction)
