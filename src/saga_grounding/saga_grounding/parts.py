"""Recognises prompts that name a part of something, such as "brush handle" or "the lid of the jar"."""

import re

PARTS = (
    "handle|grip|knob|strap|shaft|stem|stalk|head|tip|end|blade|bristles|prongs|jaws|nozzle|spout|trigger|"
    "lid|cap|neck|rim|leg|seat|backrest|armrest"
)
_OF = re.compile(rf"(?:the |an? )?(?P<part>(?:\w+ )?(?:{PARTS})s?) (?:of|on) (?P<owner>.+)")
_COMPOUND = re.compile(rf"(?P<owner>.+?)(?:['\u2019]s)? (?P<part>(?:{PARTS})s?)")
_DESCRIBES_WHOLE = re.compile(r"\b(?:with|without|and|has|having)\b|^(?:the|an?)$")


def split(name: str) -> tuple[str, str] | None:
    """The owner and the part, or None if `name` is a whole thing's, as in "can with a red lid"."""
    name = " ".join(name.lower().rstrip(" .!?").split())
    match = _OF.fullmatch(name) or _COMPOUND.fullmatch(name)
    if match is None or (match.re is _COMPOUND and _DESCRIBES_WHOLE.search(match["owner"])):
        return None
    return match["owner"], match["part"]
