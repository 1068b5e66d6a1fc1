import json
import os

import pytest

from saga_bags.marking import HELP, Keyboard, Marking
from saga_core.subtasks import Subtask


def typed(*lines):
    markers = []
    marking = Marking(lambda text: markers.append(json.loads(text)), Subtask({"grasp": "can"}))
    return marking, markers, [marking.enter(line) for line in lines]


def test_enter_starts_and_ends_and_roles_carry_over():
    marking, markers, _ = typed("", "", "grasp=mug", "\r", "", "d", "D", "q")
    assert [marker["event"] for marker in markers] == ["start", "end", "start", "end", "start", "discard"]
    assert [marker["roles"]["grasp"] for marker in markers[::2]] == ["can", "mug", "mug"]
    assert marking.count == 2 and marking.quit


@pytest.mark.parametrize(
    "line",
    [
        "grasp=Tom's red mug place=basket motion=very slowly",
        ' Grasp = "Tom\'s red mug", place="basket"  motion=“very slowly” ',
    ],
)
def test_roles_as_people_type_them(line):
    assert typed(line)[0].subtask == Subtask({"grasp": "Tom's red mug", "place": "basket"}, "very slowly")


def test_a_slip_of_the_finger_marks_nothing():
    marking, markers, answers = typed("x", "grab=mug", "d")
    assert answers[0] == HELP and "unknown role 'grab'" in answers[1]
    assert not markers and marking.subtask == Subtask({"grasp": "can"})


def test_the_keyboard_gives_whole_lines_and_never_waits():
    reading, writing = os.pipe()
    keyboard = Keyboard(reading)
    assert keyboard.lines() == []
    os.write(writing, b"\ngrasp=m")
    assert keyboard.lines() == [""]
    os.write(writing, b"ug\n")
    os.close(writing)
    assert [keyboard.lines() for _ in range(3)] == [["grasp=mug"], [], []]
    os.close(reading)
