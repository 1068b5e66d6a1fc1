"""What models are asked. A fine-tuned model's own templates load from a file and replace these."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from saga_core.errors import SagaError
from saga_core.subtasks import MAX_TEXT_CHARS
from saga_fsd.answers import QUERIES, Query
from saga_fsd.profiles import Profile

SLOT = "{instruction}"
QUESTIONS: dict[Query, str] = {
    "trace": f"A robot arm is told: {SLOT}. Give eight points, in order, through which the thing that it moves should "
    "travel, from where that thing is now to where it comes to rest.",
    "place": f"A robot arm is told: {SLOT}. Point to the free space where the thing that it moves should end up.",
    "point": f"A robot arm is told: {SLOT}. Point to the thing that it should pick up.",
}
INVERSE = "A robot arm moves one thing in this image along {trace}. In one sentence, what was it told to do?"
SAME_TASK = (
    'Instruction A: "{asked}". Instruction B: "{read}". In this image, do both move the same thing to the same '
    "place? Reply yes or no."
)
JUDGE = (
    f"A robot arm is told: {SLOT}. The line shows the proposed path of the thing that it moves, from the red circle "
    "to the blue diamond; nothing has moved yet. Rate the path from 1 to 10. What counts most is that it starts on the "
    "right thing and ends at the right place: otherwise give 4 or less. Next, whether the motion is smooth and "
    "possible. Last, whether it keeps clear of other things. Begin your reply with 'Score: N', then say why."
)


def prompt(query: Query, instruction: str, profile: Profile, templates: Mapping[str, str]) -> str:
    return fill(templates.get(query, f"{QUESTIONS[query]} {profile.form}"), instruction)


def fill(template: str, instruction: str) -> str:
    """Templates bring their own full stop. Other braces in them, as in JSON examples, stay as they are."""
    return template.replace(SLOT, tidy(instruction))


def tidy(instruction: str) -> str:
    """On one line and without its full stop."""
    words = " ".join(instruction.split()).rstrip(".! ")
    if not 0 < len(words) <= MAX_TEXT_CHARS:
        raise SagaError(f"an instruction has 1 to {MAX_TEXT_CHARS} characters")
    return words


def load_templates(path: Path) -> dict[str, str]:
    """From YAML or JSON that maps any of `trace`, `place` and `point` to a whole prompt."""
    try:
        templates = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise SagaError(f"cannot read the templates in {path}: {' '.join(str(error).split())}") from None
    if not isinstance(templates, dict) or not templates or not templates.keys() <= set(QUERIES):
        raise SagaError(f"{path} must map any of {', '.join(QUERIES)} to a prompt, and nothing else")
    for query, template in templates.items():
        if not isinstance(template, str) or SLOT not in template:
            raise SagaError(f"the {query} template in {path} must be text that holds {SLOT}")
    return templates
