"""What differs between models. The same syntax hides different frames, so a profile is named and never guessed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from saga_core.errors import SagaError
from saga_fsd import syntax
from saga_fsd.coordinates import PADDED_SQUARE, Coordinates


@dataclass(frozen=True)
class Profile:
    """One family of models.

    Attributes:
        form: The sentence that tells the model how to write its answer.
        traces: Whether the model draws the path of the moved thing. Others are asked for its start and its end.
        marks_thing: Whether its destination points show the thing once it is there, rather than the surface under it.
    """

    name: str
    coordinates: Coordinates
    read: Callable[[str], Iterator[syntax.Mark]]
    form: str
    traces: bool = True
    marks_thing: bool = False


_POINT_TAG = "<point>[[x1, y1], [x2, y2], ...]</point>"
_POINT_2D = 'a JSON list like [{"point_2d": [x, y]}]'
_TUPLES = "a list like [(x1, y1), (x2, y2), ...]"

PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "fsd",
            PADDED_SQUARE,
            syntax.tags,
            "List the things in view inside <Description></Description>, think inside <Reasoning></Reasoning>, and "
            f"end with <Answer>{_POINT_TAG}</Answer>, in whole numbers from 0 to 999.",
            marks_thing=True,
        ),
        Profile(
            "embodied-r1",
            Coordinates(),
            syntax.tags,
            f"Think inside <think></think>, then end with <answer>{_POINT_TAG}</answer>, in pixels.",
            marks_thing=True,
        ),
        Profile(
            "embodied-r1.5",
            Coordinates(1000),
            syntax.lists,
            f"End with {_POINT_2D} inside <answer></answer>, scaled from 0 to 1000.",
            marks_thing=True,
        ),
        Profile(
            "qwen2.5-vl", Coordinates(resized=True), syntax.lists_or_attributes, f"Reply with {_POINT_2D}, in pixels."
        ),
        Profile("qwen3-vl", Coordinates(1000), syntax.lists, f"Reply with {_POINT_2D}, scaled from 0 to 1000."),
        Profile("molmo", Coordinates(100), syntax.attributes, "Answer by pointing.", traces=False),
        Profile(
            "gemini-er",
            Coordinates(1000, y_first=True),
            syntax.lists,
            'Reply with a JSON list like [{"point": [y, x], "label": "0"}], numbered in order, scaled from 0 to 1000.',
        ),
        Profile("robopoint", Coordinates(1), syntax.tuples, f"Reply with {_TUPLES}, scaled from 0 to 1.", traces=False),
        # RoboBrain's traces start at the gripper.
        Profile("robobrain", Coordinates(), syntax.tuples, f"Reply with {_TUPLES}, in pixels.", traces=False),
    )
}


def profile_named(name: str) -> Profile:
    if (profile := PROFILES.get(name.strip().lower())) is None:
        cause = f"unknown profile {name!r}" if name else "name the model's profile, which is never guessed"
        raise SagaError(f"{cause}; the profiles are {', '.join(PROFILES)}")
    return profile
