"""What a policy was trained to do, so that it is never asked to move a robot for anything else."""

from collections.abc import Collection
from dataclasses import dataclass

from saga_core.errors import SagaError
from saga_core.subtasks import ROLES, Subtask


@dataclass(frozen=True)
class Skill:
    """Some roles, in the order of `ROLES`, and a motion phrase. The phrase is None for a tuned motion."""

    roles: tuple[str, ...]
    motion: str | None

    @classmethod
    def of(cls, subtask: Subtask) -> "Skill":
        motion = " ".join(subtask.motion.lower().split()) if isinstance(subtask.motion, str) else None
        return cls(tuple(role for role in ROLES if role in subtask.roles), motion)

    @property
    def core(self) -> str:
        """Its roles but for `avoid`, which may join any: the safety gate keeps clear of it in any case."""
        return "+".join(role for role in self.roles if role != "avoid")


def require_known(subtask: Subtask, skills: Collection[Skill]) -> None:
    asked = Skill.of(subtask)
    motions = {skill.motion for skill in skills if skill.core == asked.core}
    if not motions:
        known = ", ".join(sorted({skill.core for skill in skills}))
        raise SagaError(f"the policy was never trained on {'+'.join(asked.roles)}; it knows {known}")
    if asked.motion is not None and asked.motion not in motions:
        known = ", ".join(sorted(f'"{motion}"' if motion else "no motion" for motion in motions))
        raise SagaError(
            f'the policy was never trained on {asked.core} with the motion "{asked.motion}"; it knows {known}'
        )
