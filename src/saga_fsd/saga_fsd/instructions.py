"""Instructions of the form "put A left of B", which is all that the geometric reasoner understands."""

import re
from dataclasses import dataclass

from saga_core.errors import SagaError
from saga_fsd.prompts import tidy

_SIDE = r"(?:(?:to|on|at) (?:the |your )?)?{}(?:[- ]hand)?(?: side)? of"
_WORDINGS = {
    "left of": _SIDE.format("left"),
    "right of": _SIDE.format("right"),
    "in front of": r"in(?: the)? front of",
    "behind": r"behind|in back of",
    "between": r"(?:in[- ])?between",
    "on": r"on(?:to)? top of|onto|upon|on",
    "in": r"inside of|inside|into|in",
}
RELATIONS = tuple(_WORDINGS)
"""Left and right are the viewer's, and "in front of" is the side nearer to the viewer."""

_RELATION = re.compile(" (?:" + "|".join(f"({wording})" for wording in _WORDINGS.values()) + ") ")
_COMMAND = re.compile(
    r"(?:please,? )?(?:(?:put|place|move|set|drop|lay) (?:down )?(.+)"
    r"|(?:pick up|take|grab) (.+?),? (?:and|then|and then) (?:put|place|move|set|drop|lay) it( .+))"
)
_MORE = re.compile(r"\b(?:and|then|not|without|avoid\w*|but|near|next to|beside|under|above|from|\d+ ?[cm]?m)\b|[,;.]")


@dataclass(frozen=True)
class Placing:
    """`references` holds two names for "between", and otherwise one."""

    thing: str
    relation: str
    references: tuple[str, ...]

    def __str__(self) -> str:
        return f"put the {self.thing} {self.relation} the {' and the '.join(self.references)}"


def read_instruction(instruction: str) -> Placing:
    """Anything more, such as a second relation or a second step, is refused rather than left out."""
    command = _COMMAND.fullmatch(re.sub(r",? please$", "", tidy(instruction).lower().replace("\u2019", "'")))
    words = "".join(command.groups("")) if command else ""
    if found := _RELATION.search(words):
        relation, rest = RELATIONS[(found.lastindex or 1) - 1], words[found.end() :]
        names = [words[: found.start()].removesuffix(" down"), *rest.split(" and ", relation == "between")]
        plain = not any(_RELATION.search(f" {name} ") or _MORE.search(name) for name in names)
        if plain and len(names) == 2 + (relation == "between"):
            thing, *references = (re.sub(r"^(?:the|an?|my|this|that) ", "", name) for name in names)
            return Placing(thing, relation, tuple(references))
    raise SagaError(
        f'the geometric reasoner understands one step like "put the A left of the B", with {", ".join(RELATIONS)}; '
        "reword the instruction, or name a model's server"
    )
