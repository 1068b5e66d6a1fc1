"""A model's reply to an `Answer` in pixels, or to a refusal that says why."""

import re
from contextlib import suppress

import numpy as np

from saga_core.arrays import Floats
from saga_fsd import syntax
from saga_fsd.answers import Answer, Entity, Relation
from saga_fsd.coordinates import Size
from saga_fsd.profiles import Profile
from saga_vlm.errors import UnusableReply

MAX_REPLY_CHARS = 200_000
OVERSHOOT = 0.02
"""A mark this share of the image past its edge is moved onto the edge. One further out is refused."""

_SECTION = re.compile(r"<(/?)(think|description|reasoning|answer)>", re.IGNORECASE)
_BOX = r"\s*(<box>[^<]*</box>)"


def parse(reply: str, profile: Profile, size: Size) -> Answer:
    """Read a reply about an image of this size. Marks in the description and the reasoning never reach the result."""
    try:
        sections = split(reply)
        marks = list(profile.read(sections["answer"]))
        if not marks:
            raise ValueError(f"it holds no point or box in the syntax of profile {profile.name}")
        if profile.read is syntax.tags and sections["answer"].count("<point>") > 1 and len(sections) == 1:
            raise ValueError("it holds several point lists and does not say which is the answer")
        points, corners = (_pixels([mark for mark in marks if len(mark) == n], profile, size) for n in (2, 4))
        _require_on_image(np.concatenate([points, corners]), profile, size)
        boxes = _clipped(corners, size).reshape(-1, 4)
        if (boxes[:, :2] > boxes[:, 2:]).any():
            raise ValueError("a box ends before it starts")
    except (ValueError, OverflowError, RecursionError) as error:
        raise UnusableReply(f"the reply cannot be used: {error}", reply) from None
    entities, relations = _graph(sections.get("description", ""), profile, size)
    reasoning = sections.get("reasoning") or sections.get("think", "")
    return Answer(_clipped(points, size), boxes, entities, relations, reasoning, reply)


def split(reply: str) -> dict[str, str]:
    """The text of each section by its tag in lower case, always with an "answer". Raises `ValueError`."""
    if len(reply) > MAX_REPLY_CHARS:
        raise ValueError(f"it is longer than {MAX_REPLY_CHARS:,} characters")
    # FSD writes a backslash and an n as often as a line break.
    text = reply.replace("\\n", " ")
    # Chat templates often open the think tag themselves, so that only its end arrives.
    thought, closed, text = text.rpartition("</think>")
    sections = {"think": thought.replace("<think>", "").strip()} if closed else {}
    tags = list(_SECTION.finditer(text))
    if not tags:
        if not text.strip():
            raise ValueError("it holds only reasoning" if closed else "it is empty")
        return {**sections, "answer": text}
    for opening, closing in zip(tags[::2], tags[1::2], strict=False):
        name = opening[2].lower()
        # A last tag that lacks its slash closes its section too: Embodied-R1's published example ends so.
        if opening[1] or closing[2].lower() != name or (not closing[1] and text[closing.end() :].strip()):
            raise ValueError(f"its <{opening[2]}> section is not properly closed")
        if name == "answer" and name in sections:
            raise ValueError("it holds more than one answer")
        sections[name] = text[opening.end() : closing.start()].strip()
    if len(tags) % 2:
        raise ValueError(f"it is cut off inside <{tags[-1][2]}>")
    if "answer" not in sections:
        raise ValueError("it has no <Answer> section, so it may be cut off")
    return {"reasoning": "", **sections}


def _pixels(marks: list[syntax.Mark], profile: Profile, size: Size) -> Floats:
    return profile.coordinates.to_pixels(np.array(marks, float).reshape(-1, 2), size)


def _clipped(pixels: Floats, size: Size) -> Floats:
    return np.asarray(pixels.clip(0, size))


def _require_on_image(pixels: Floats, profile: Profile, size: Size) -> None:
    inside = (np.abs(pixels / size - 0.5) <= 0.5 + OVERSHOOT).all(axis=1)
    if not inside.all():
        x, y = pixels[inside.argmin()]
        raise ValueError(
            f"pixel ({x:.0f}, {y:.0f}) is off the {size[0]}x{size[1]} image; check that {profile.name} is the "
            "model's profile"
        )


def _graph(description: str, profile: Profile, size: Size) -> tuple[tuple[Entity, ...], tuple[Relation, ...]]:
    """Nothing acts on the graph, so a malformed part is left out rather than refused."""
    by_box: dict[str, Entity] = {}

    def entity(box: str, name: str = "thing") -> Entity:
        (mark,) = syntax.tags(box)
        if not np.isfinite(mark).all():
            raise ValueError(box)
        corners = _clipped(_pixels([mark], profile, size), size)
        return by_box.setdefault(str(mark), Entity(name.strip(), corners.ravel()))

    relations = []
    for name, box in re.findall(rf"<ref>([^<]*)</ref>{_BOX}", description):
        with suppress(ValueError, OverflowError, RecursionError):
            entity(box, name)
    for predicate, first, second in re.findall(rf"<pred>([^<]*)</pred>{_BOX}{_BOX}", description):
        with suppress(ValueError, OverflowError, RecursionError):
            relations.append(Relation(entity(first), predicate.strip(), entity(second)))
    return tuple(by_box.values()), tuple(relations)
