"""Tasks written as data: the one schema for task files and for a model's replies."""

import unicodedata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from saga_core.errors import SagaError
from saga_core.subtasks import ROLES, Subtask, parse_prompt
from saga_executive.machine import MAX_SUBTASKS
from saga_executive.parser import parse

MAX_FILE_BYTES = 100_000
_KEYS: dict[str, Any] = dict.fromkeys((*ROLES, "motion"), (str, ""))
_Step = create_model("Subtask", __config__=ConfigDict(extra="forbid"), **_KEYS)


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    subtasks: list[_Step] = Field(min_length=1, max_length=MAX_SUBTASKS)  # type: ignore[valid-type]


def validated(data: object) -> list[Subtask]:
    """From `{"subtasks": [{ROLE: TEXT, ..., "motion": TEXT}, ...]}`."""
    try:
        steps = Plan.model_validate(data).model_dump(exclude_unset=True)["subtasks"]
    except ValidationError as error:
        first = max(error.errors(), key=lambda one: one["type"] == "extra_forbidden")
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"]) or "the whole"
        keys = f"the keys are {', '.join(_KEYS if len(first['loc']) > 1 else Plan.model_fields)}"
        raise SagaError(
            f"{where}: {keys if first['type'] in ('extra_forbidden', 'model_type') else first['msg']}"
        ) from None
    motions = [_tidy(step.pop("motion", "")).lower() for step in steps]
    roles = [{role: parse_prompt(_tidy(text)) for role, text in step.items()} for step in steps]
    return [Subtask(*parts) for parts in zip(roles, motions, strict=True)]


def read(path: Path) -> list[Subtask]:
    """A YAML task file. An entry of `subtasks` is roles and a motion, or a sentence for the built-in parser."""
    with path.open("rb") as file:
        text = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(text) > MAX_FILE_BYTES:
            raise SagaError(f"a task file holds at most {MAX_FILE_BYTES} bytes")
        data = YAML(typ="safe", pure=True).load(text)
        if isinstance(data, dict) and isinstance(data.get("subtasks"), list):
            data["subtasks"] = [step for entry in data["subtasks"] for step in _expanded(entry)]
        return validated(data)
    except (YAMLError, RecursionError) as error:
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = " ".join(str(getattr(error, "problem", error)).split())
        raise SagaError(f"{path} is not YAML{line}: {problem}; clicks need quotes, and tabs do not indent") from None
    except SagaError as error:
        raise SagaError(f"{path}: {error}") from None


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).rstrip(".")


def _expanded(entry: object) -> list[object]:
    if not isinstance(entry, str):
        return [entry]
    return [{**subtask.roles, "motion": subtask.motion} for subtask in parse(entry)]
