"""Has a vision-language model split an instruction that the built-in parser would refuse."""

import json
import re

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask
from saga_executive import documents
from saga_executive.parser import check_length
from saga_vlm.client import Server
from saga_vlm.errors import UnusableReply

PROMPT = """You plan for a robot with four legs and one arm. The picture is from the camera in its gripper.
Split the instruction into subtasks, in order. A subtask gives roles to things, each named by a short noun phrase:
- grasp: what the gripper holds
- place: where the held thing goes
- function: the working part of a held tool
- direct_contact: what the gripper touches without holding it
- indirect_contact: what the tool touches
- avoid: what must be neither touched nor crossed; repeat it in every subtask that it applies to
- walk_to: what is to be brought within reach
- step_on: what is to be stood on
Add "motion" only where the roles leave it open: "to the left" or "to the right" (the robot's), or "close".

Example: "go to the desk, bin the can, then brush the crumbs to the left, and mind the vase" gives
{{"subtasks": [{{"walk_to": "desk", "avoid": "vase"}}, {{"grasp": "can", "place": "bin", "avoid": "vase"}},
{{"grasp": "brush handle", "function": "brush head", "indirect_contact": "crumbs", "motion": "to the left",
"avoid": "vase"}}]}}

Reply with one JSON object that fits this schema, and nothing else:
{schema}
If any part of the instruction cannot be expressed so, reply {{"refusal": "the reason"}} instead.

The instruction, as a JSON string: {instruction}"""

_PROHIBITION = re.compile(
    r"\b(?:not|never|dont|without|except|avoid\w*|mind|(?:away from|clear of)|alone|untouched)\b|n['\u2019]t\b",
    re.IGNORECASE,
)


def split(instruction: str, picture: Array, server: Server) -> list[Subtask]:
    """Raises `UnusableReply` unless the reply fits the schema, and keeps clear of something where told to."""
    check_length(instruction)
    schema = json.dumps(documents.Plan.model_json_schema())
    raw = server.ask(picture, PROMPT.format(schema=schema, instruction=json.dumps(instruction, ensure_ascii=False)))
    answer = raw.rpartition("</think>")[2]
    try:
        data = json.loads(answer[answer.find("{") : answer.rfind("}") + 1], object_pairs_hook=_filled)
        if "refusal" in data:
            raise SagaError(f"it refused: {str(data['refusal'])[:200]!r}")
        subtasks = documents.validated(data)
        if not all(isinstance(prompt, str) for subtask in subtasks for prompt in subtask.roles.values()):
            raise SagaError("it names a thing by a click")
        if (word := _PROHIBITION.search(instruction)) and not any("avoid" in subtask.roles for subtask in subtasks):
            raise SagaError(f"the instruction says {word[0]!r}, and it avoids nothing")
    except (ValueError, RecursionError, SagaError) as error:
        reason = error if isinstance(error, SagaError) else "it is not one JSON object"
        raise UnusableReply(f"the model's plan cannot be used ({reason}); rephrase, or use --role", raw) from None
    return subtasks


def _filled(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Models like to list the roles that they do not use. One that is given twice would lose a thing."""
    filled = [(key, value) for key, value in pairs if value not in (None, "")]
    if len(dict(filled)) < len(filled):
        raise SagaError("it gives a role twice")
    return dict(filled)
