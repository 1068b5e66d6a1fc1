"""SAGA's task representation: roles bound to entities, and a phrase for the motion."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from saga_core.errors import SagaError

ROLES = ("grasp", "place", "function", "direct_contact", "indirect_contact", "avoid", "walk_to", "step_on")
"""In the order of the heat channels."""

MAX_TEXT_CHARS = 1000


@dataclass(frozen=True)
class Click:
    """A pixel of one camera's image that shows the entity."""

    camera: str
    u: int
    v: int

    def __str__(self) -> str:
        return f"@{self.camera}:{self.u},{self.v}"


Prompt = str | Click
"""Names an entity, in words or by a click."""


def parse_prompt(text: str) -> Prompt:
    """Words, or a click written as `@CAMERA:U,V`."""
    text = text.strip()
    if not text.startswith("@"):
        return text
    try:
        camera, pixel = text[1:].split(":")
        u, v = map(int, pixel.split(","))
    except ValueError:
        raise SagaError(f"{text!r} is not a click; write @CAMERA:U,V, such as @hand:320,240") from None
    return Click(camera.strip(), u, v)


@dataclass(frozen=True)
class Subtask:
    """What should be done with which thing. `motion` is empty where the roles say it all."""

    roles: Mapping[str, Prompt]
    motion: str = ""

    def __post_init__(self) -> None:
        if not self.roles:
            raise SagaError(f"a subtask needs at least one role: {', '.join(ROLES)}")
        for role, prompt in self.roles.items():
            if role not in ROLES:
                raise SagaError(f"unknown role {role!r}; the roles are {', '.join(ROLES)}")
            if not str(prompt).strip():
                raise SagaError(f"role {role} names nothing; write {role}=TEXT")
        if any(len(str(text)) > MAX_TEXT_CHARS for text in (*self.roles.values(), self.motion)):
            raise SagaError(f"a prompt is longer than {MAX_TEXT_CHARS} characters; name the thing in a few words")

    @classmethod
    def from_assignments(cls, assignments: Iterable[str], motion: str = "") -> "Subtask":
        """From `ROLE=TEXT` or `ROLE=@CAMERA:U,V`, as typed on a command line."""
        roles: dict[str, Prompt] = {}
        for assignment in assignments:
            role, equals, text = assignment.partition("=")
            role = role.strip().lower()
            if not equals:
                raise SagaError(f"{assignment!r} has no role; write ROLE=TEXT, such as grasp=mug")
            if role in roles:
                raise SagaError(f"role {role} is given twice; a role names one thing")
            roles[role] = parse_prompt(text)
        return cls(roles, motion)

    def to_dict(self) -> dict[str, Any]:
        roles = {role: asdict(prompt) if isinstance(prompt, Click) else prompt for role, prompt in self.roles.items()}
        return {"roles": roles, "motion": self.motion}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Subtask":
        roles = {role: text if isinstance(text, str) else Click(**text) for role, text in data["roles"].items()}
        return cls(roles, data["motion"])

    def __str__(self) -> str:
        return " ".join(f'{role}="{prompt}"' for role, prompt in self.roles.items())
