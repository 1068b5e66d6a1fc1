"""Everyday pick-and-place phrasing to subtasks. Every word is accounted for, or the instruction is refused."""

import re
import unicodedata

from saga_core.errors import SagaError
from saga_core.subtasks import MAX_TEXT_CHARS, Subtask

MAX_NAME_WORDS = 6

_TAKE = r"(?:pick up|pick|grab|grasp|take|get|lift|fetch)"
_PUT = r"(?:put|place|drop|set|move|bring|carry|transfer)"
_KEEP_OFF = (
    r"(?:avoid(?:ing)?(?: touching| hitting)?|(?:keep|stay)(?:ing)? (?:away from|clear of)"
    r"|(?:without|not) (?:touching|hitting)|(?:don't|dont|do not|never) (?:touch|hit))"
)
_BREAK = re.compile(
    rf" ?(?:[.;!?]|,? (?:and )?then\b,?)(?: (?:and )?then\b,?)? ?"
    rf"|(?:,|,? and|,? but) (?=(?:{_TAKE}|{_PUT}) )|,?(?: and| but| while)? (?={_KEEP_OFF} )"
)
_COURTESY = re.compile(r"^(?:(?:hey |ok )?(?:spot|robot)[,:]? )?(?:(?:can|could|would|will) you )?(?:first,? )?")
_INTO = r"(?:in ?to|inside of|inside|in|on top of|on ?to|on|to)"
_PLACING = re.compile(rf"(?:{_PUT}|take) (?P<thing>.+?)(?: down| back| away)? {_INTO} (?P<place>.+)")
_TAKING = re.compile(rf"{_TAKE} (?P<thing>.+?)(?: up)?")
_AVOIDING = re.compile(rf"{_KEEP_OFF} (?P<thing>.+)")
_ARTICLE = re.compile(r"^(?:the|an?|my|our|your|this|that) ")
_NAME_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_NOT_IN_A_NAME = re.compile(
    # Negations, exceptions and conditions.
    r"no|not|non(?:-.*)?|none|never|nothing|neither|nor|dont|cannot|.*n't|without|except|excluding|besides|minus|but"
    r"|instead|rather|other|another|than|only|unless|if|when|while|until|before|after|once|so|because"
    r"|avoid.*|dodg.*|ignor.*|skip|stay.*|keep.*|leav(?:e|ing)|mind|minding|beware|careful|touching|using"
    # More than one thing, or a thing that is not named.
    r"|and|or|plus|all|both|each|every.*|any.*|some.*|two|three|four|five|\d+|it|its|them|these|those|this|that|which|me"
    r"|the|an?|is|are|here|there"
    # Relations, which grounding does not resolve.
    r"|in|into|inside|on|onto|to|at|by|for|from|with|off|out|outside|up|down|over|under|underneath|above|below|beneath"
    r"|behind|beside|between|near|nearest|next|closest|farthest|furthest|around|through|past|across|along|against|away"
    r"|towards?|via|close|opposite|left|right|leftmost|rightmost|front|upside|first|second|third|last"
    # Manner and time.
    r"|(?!jelly|lily|dolly|butterfly|ugly).{3,}ly|fast|again|twice|now|later|tomorrow|upright"
)


def parse(instruction: str) -> list[Subtask]:
    """Such as "put the mug in the basket, avoiding the laptop". What is to be avoided holds for every subtask."""
    if len(instruction) > MAX_TEXT_CHARS:
        raise SagaError(f"the instruction is longer than {MAX_TEXT_CHARS} characters; send it in parts")
    steps: list[dict[str, str]] = []
    avoid: dict[str, str] = {}
    for clause in filter(None, _BREAK.split(_normalised(instruction))):
        if match := _AVOIDING.fullmatch(clause):
            name = _name(match["thing"])
            if avoid.setdefault("avoid", name) != name:
                raise _refusal(clause, "only one thing can be avoided")
        elif match := _PLACING.fullmatch(clause):
            held = steps[-1]["grasp"] if steps and "place" not in steps[-1] else None
            thing = held if held and match["thing"] == "it" else _name(match["thing"])
            if thing == held:
                steps.pop()
            steps.append({"grasp": thing, "place": _name(match["place"])})
        elif match := _TAKING.fullmatch(clause):
            steps.append({"grasp": _name(match["thing"])})
        else:
            raise _refusal(clause, "it is no pick and place")
    if not steps:
        raise _refusal(instruction.strip(), "it asks for nothing to be moved")
    if any("place" not in step for step in steps[:-1]):
        raise _refusal(instruction.strip(), "it takes a second thing before it puts the first down")
    if any(len({*step.values(), *avoid.values()}) < len(step) + len(avoid) for step in steps):
        raise _refusal(instruction.strip(), "it gives one thing two roles")
    return [Subtask({**step, **avoid}) for step in steps]


def _normalised(instruction: str) -> str:
    text = unicodedata.normalize("NFKC", instruction).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = "".join(c for c in text if c != '"' and unicodedata.category(c) not in ("Cf", "Pi", "Pf"))
    text = re.sub(r" ?, ?", ", ", " ".join(text.split()))
    text = re.sub(r",? ?\b(?:please|thanks|thank you)\b,?", "", text)
    return _COURTESY.sub("", text.strip(" ,'"))


def _name(phrase: str) -> str:
    name = _ARTICLE.sub("", phrase)
    for word in name.split():
        if _NOT_IN_A_NAME.fullmatch(word) or not _NAME_WORD.fullmatch(word):
            raise _refusal(phrase, f"{word!r} is more than the name of one thing")
    if len(name.split()) > MAX_NAME_WORDS:
        raise _refusal(phrase, f"a name has at most {MAX_NAME_WORDS} words")
    return name


def _refusal(text: str, reason: str) -> SagaError:
    return SagaError(f'did not understand {text!r}: {reason}; write "put the X in the Y", or use --role ROLE=TEXT')
