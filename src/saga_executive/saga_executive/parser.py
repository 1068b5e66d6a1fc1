"""Everyday phrasing to subtasks. Every word is accounted for, or the instruction is refused."""

import re
import unicodedata

from saga_core.errors import SagaError
from saga_core.subtasks import MAX_TEXT_CHARS, Subtask

MAX_NAME_WORDS = 6
_ON_FOOT = {"walk_to", "step_on"}

_TAKE = r"(?:pick up|pick|grab|grasp|take|get|lift|fetch)"
_PUT = r"(?:put|place|drop|set|move|bring|carry|transfer)"
_WALK, _STEP = r"(?:walk|go|move|head|navigate)", r"(?:step|climb|get|stand|walk)"
_PUSH, _SWEEP, _WIPE = r"(?:push|slide|shove|nudge)", r"(?:sweep|brush)", r"(?:wipe|clean|scrub)"
_VERB = rf"(?:{_TAKE}|{_PUT}|{_WALK}|{_STEP}|{_PUSH}|sweep|{_WIPE}|approach|close|shut|use)"
_SIDE = (
    r"(?:from (?:the )?(?P<start>left|right) )?(?:over )?(?:(?:to|towards?) )?(?:the |your |the robot's )?"
    r"(?P<side>left|right)(?:wards?|(?:[ -]hand)? side)?"
)
_WITH = r"(?:with|using) (?P<tool>.+?)"
_KEEP_OFF = (
    r"(?:avoid(?:ing)?(?: touching| hitting)?|(?:keep|stay)(?:ing)? (?:away from|clear of)"
    r"|(?:without|not) (?:touching|hitting)|(?:don't|dont|do not|never) (?:touch|hit))"
)
_BREAK = re.compile(
    rf" ?(?:[.;!?]|,? (?:and )?then\b,?)(?: (?:and )?then\b,?)? ?"
    rf"|(?:,|,? and|,? but) (?={_VERB} )|,?(?: and| but| while)? (?={_KEEP_OFF} )"
)
_COURTESY = re.compile(r"^(?:(?:hey |ok )?(?:spot|robot)[,:]? )?(?:(?:can|could|would|will) you )?(?:first,? )?")
_INTO = r"(?:in ?to|inside of|inside|in|on top of|on ?to|on|to)"
_FORMS = [
    (re.compile(pattern), role, motion)
    for pattern, role, motion in (
        (rf"{_STEP}(?: up)? (?:on ?to|on) (?P<thing>.+)", "step_on", ""),
        (r"climb(?: up)? (?P<thing>.+)", "step_on", ""),
        (rf"(?:{_WALK}(?: over| up| back)? (?:to|towards?)|approach) (?P<thing>.+)", "walk_to", ""),
        (rf"{_PUSH} (?P<thing>.+?) {_SIDE}", "direct_contact", ""),
        (rf"{_PUSH} (?P<thing>.+) (?:shut|closed)", "direct_contact", "close"),
        (r"(?:close|shut) (?P<thing>.+)", "direct_contact", "close"),
        (rf"{_SWEEP} (?P<thing>.+?) {_SIDE} {_WITH}", "indirect_contact", ""),
        (rf"{_SWEEP} (?P<thing>.+?) {_WITH} {_SIDE}", "indirect_contact", ""),
        (rf"use (?P<tool>.+) to {_SWEEP} (?P<thing>.+?) {_SIDE}", "indirect_contact", ""),
        (rf"{_WIPE}(?: down| off)? (?P<thing>.+?)(?: down| off)? {_WITH}", "indirect_contact", ""),
        (rf"use (?P<tool>.+) to {_WIPE}(?: down| off)? (?P<thing>.+)", "indirect_contact", ""),
        (rf"(?:{_PUT}|take) (?P<thing>.+?)(?: down| back| away)? {_INTO} (?P<place>.+)", "grasp", ""),
        (rf"{_TAKE}(?: up)? (?P<thing>.+?)(?: up)?", "grasp", ""),
    )
]
"""A clause's pattern, the role of its `thing`, and its motion unless it names a side."""
_HANDLED_TOOL = re.compile(r".*(?:brush|broom|mop)")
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
    r"|towards?|via|close|shut|opposite|left|right|leftmost|rightmost|front|upside|first|second|third|last"
    # Manner and time.
    r"|(?!jelly|lily|dolly|butterfly|ugly).{3,}ly|fast|again|twice|now|later|tomorrow|upright"
)


def parse(instruction: str) -> list[Subtask]:
    """Such as "put the mug in the basket, avoiding the laptop". What is to be avoided holds for every subtask.

    Left and right are the robot's.
    """
    check_length(instruction)
    steps: list[Subtask] = []
    avoid: dict[str, str] = {}
    for clause in filter(None, _BREAK.split(_normalised(instruction))):
        if match := _AVOIDING.fullmatch(clause):
            name = _name(match["thing"])
            if avoid.setdefault("avoid", name) != name:
                raise _refusal(clause, "only one thing can be avoided")
        else:
            steps = _appended(steps, clause)
    if not steps:
        raise _refusal(instruction.strip(), "it asks for nothing to be done")
    subtasks = [Subtask({**step.roles, **avoid}, step.motion) for step in steps]
    if any(len({*subtask.roles.values()}) < len(subtask.roles) for subtask in subtasks):
        raise _refusal(instruction.strip(), "it gives one thing two roles")
    return subtasks


def check_length(instruction: str) -> None:
    if len(instruction) > MAX_TEXT_CHARS:
        raise SagaError(f"the instruction is longer than {MAX_TEXT_CHARS} characters; send it in parts")


def _appended(steps: list[Subtask], clause: str) -> list[Subtask]:
    """Taking a thing and then placing or using it is one subtask."""
    match, role, motion = next(
        ((match, role, motion) for form, role, motion in _FORMS if (match := form.fullmatch(clause))), (None, "", "")
    )
    if match is None:
        raise _refusal(clause, "it is none of walk, step, pick, put, push, sweep, wipe and close")
    words, held = match.groupdict(), _held(steps)
    it = held or (str(*steps[-1].roles.values()) if steps and len(steps[-1].roles) == 1 else None)
    names = {key: _name(words[key], it) for key in ("thing", "place", "tool") if key in words}
    roles = {role: names["thing"]}
    if "place" in names:
        roles["place"] = names["place"]
    if tool := names.get("tool"):
        parts = {"grasp": f"{tool} handle", "function": f"{tool} head"}
        roles = {**(parts if _HANDLED_TOOL.fullmatch(tool) else {"grasp": tool}), **roles}
    if side := words.get("side"):
        if words["start"] == side:
            raise _refusal(clause, "it starts and ends on the same side")
        motion = f"to the {side}"

    if held is None or role in _ON_FOOT:
        return [*steps, Subtask(roles, motion)]
    if held == (tool or roles.get("grasp")) and "grasp" in steps[-1].roles:
        return [*steps[:-1], Subtask(roles, motion)]
    if held == roles.get("grasp") and "place" in roles:
        return [*steps, Subtask({"place": roles["place"]})]
    raise _refusal(clause, f"the gripper still holds the {held}")


def _held(steps: list[Subtask]) -> str | None:
    """What was picked up and not put down."""
    last = next((step.roles for step in reversed(steps) if not step.roles.keys() <= _ON_FOOT), {})
    return str(last["grasp"]) if last.keys() == {"grasp"} else None


def _normalised(instruction: str) -> str:
    text = unicodedata.normalize("NFKC", instruction).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = "".join(c for c in text if c != '"' and unicodedata.category(c) not in ("Cf", "Pi", "Pf"))
    text = re.sub(r" ?, ?", ", ", " ".join(text.split()))
    text = re.sub(r",? ?\b(?:please|thanks|thank you)\b,?", "", text)
    return _COURTESY.sub("", text.strip(" ,'"))


def _name(phrase: str, it: str | None = None) -> str:
    if it and phrase == "it":
        return it
    name = _ARTICLE.sub("", phrase)
    for word in name.split():
        if _NOT_IN_A_NAME.fullmatch(word) or not _NAME_WORD.fullmatch(word):
            raise _refusal(phrase, f"{word!r} is more than the name of one thing")
    if len(name.split()) > MAX_NAME_WORDS:
        raise _refusal(phrase, f"a name has at most {MAX_NAME_WORDS} words")
    return name


def _refusal(text: str, reason: str) -> SagaError:
    return SagaError(f'did not understand {text!r}: {reason}; write "put the X in the Y", or use --role ROLE=TEXT')
