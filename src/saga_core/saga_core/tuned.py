"""The file that `saga tune` writes: a subtask whose entities and motion are embeddings."""

from pathlib import Path

import numpy as np

from saga_core.errors import SagaError
from saga_core.files import Format
from saga_core.subtasks import ROLES, Embedding, Subtask

_FORMAT = Format("tuned task", 1)
_MOTION = "motion"


def save_tuned(path: Path, subtask: Subtask) -> None:
    entries = {**subtask.roles, _MOTION: subtask.motion}
    embeddings = {key: entry for key, entry in entries.items() if isinstance(entry, Embedding)}
    if any(entry for key, entry in entries.items() if key not in embeddings):
        raise SagaError("a tuned task holds embeddings only")
    arrays = {key: np.array(entry.vector, np.float32) for key, entry in embeddings.items()}
    _FORMAT.write(path, arrays, {key: [entry.name, entry.encoder] for key, entry in embeddings.items()})


def load_tuned(path: Path) -> Subtask:
    arrays, header = _FORMAT.read(path)
    try:
        entries = {
            key: Embedding(name, encoder, tuple(arrays[key].tolist())) for key, (name, encoder) in header.items()
        }
    except (KeyError, TypeError, ValueError) as error:
        raise SagaError(f"{path} is a damaged tuned task; tune again") from error
    return Subtask({role: entries[role] for role in ROLES if role in entries}, entries.get(_MOTION, ""))
