"""SAGA's task representation: roles bound to entities, and a phrase for the motion."""

import math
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


@dataclass(frozen=True)
class Embedding:
    """An entity or a motion that has no words: tuned on demonstrations, or remembered from a click.

    Attributes:
        encoder: The Hugging Face id of the model in whose space `vector` lies.
    """

    name: str
    encoder: str
    vector: tuple[float, ...]

    def __post_init__(self) -> None:
        if not (any(self.vector) and all(map(math.isfinite, self.vector))):
            raise SagaError(f'the embedding "{self.name}" is all zero, or holds a number that is not finite')

    def __str__(self) -> str:
        return self.name


Prompt = str | Click | Embedding
"""Names an entity: in words, by a click, or by its embedding."""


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
    motion: str | Embedding = ""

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
        return {"roles": {role: _plain(prompt) for role, prompt in self.roles.items()}, "motion": _plain(self.motion)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Subtask":
        roles = {role: Click(**item) if _is_click(item) else _described(item) for role, item in data["roles"].items()}
        return cls(roles, _described(data["motion"]))

    def __str__(self) -> str:
        return " ".join(f'{role}="{prompt}"' for role, prompt in self.roles.items())


def _plain(prompt: Prompt) -> str | dict[str, Any]:
    return prompt if isinstance(prompt, str) else asdict(prompt)


def _is_click(item: str | Mapping[str, Any]) -> bool:
    return not isinstance(item, str) and "vector" not in item


def _described(item: str | Mapping[str, Any]) -> str | Embedding:
    return item if isinstance(item, str) else Embedding(item["name"], item["encoder"], tuple(item["vector"]))
