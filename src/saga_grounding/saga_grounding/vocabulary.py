"""Embeddings of everyday words, against which a prompt is judged to be present or absent."""

import hashlib
import math
from functools import cache
from pathlib import Path

import torch
from platformdirs import user_cache_path
from torch import Tensor

from saga_core.files import Format
from saga_grounding.encoder import Encoder

DATA = Path(__file__).parent / "data"
ODDS = 5.0
"""Words are found where they are this many times as likely as the vocabulary's average: any scene has a best guess."""
_FORMAT = Format("vocabulary", 1)


def caption(name: str) -> str:
    """The sentence by which the encoder knows a thing. "The mug" and "a mug." are both a mug."""
    first, *rest = name.lower().replace("_", " ").rstrip(" .!?").split() or [name]
    return f"a photo of a {' '.join(rest if rest and first in ('a', 'an', 'the') else [first, *rest])}."


@cache
def words() -> list[str]:
    lines = [line for line in (DATA / "vocabulary.txt").read_text().splitlines() if not line.startswith("#")]
    return [word.strip() for line in lines for word in line.split(",") if word.strip()]


def file_name(encoder: Encoder) -> str:
    """A model's fingerprint, unlike its name, tells a fine-tuned copy from the original."""
    content = "\n".join([encoder.fingerprint, *map(caption, words())])
    return hashlib.sha256(content.encode()).hexdigest()[:16] + ".safetensors"


def embeddings(encoder: Encoder) -> Tensor:
    """(V, D). The default encoder's are shipped; another's are computed once and kept in the user's cache."""
    name, captions = file_name(encoder), [caption(word) for word in words()]
    path = DATA / name if (DATA / name).exists() else user_cache_path("saga") / "vocabulary" / name
    if not path.exists():
        _FORMAT.write(path, {"embeddings": encoder.texts(captions).half().numpy()}, {"encoder": encoder.name})
    return torch.from_numpy(_FORMAT.read(path)[0]["embeddings"]).float()


def confidence(vocabulary: Tensor, embedding: Tensor, looks: Tensor, typical: Tensor, odds: float = ODDS) -> float:
    """From 0 to 1, and above 0.5 if any of the (K, D) `looks` fits. `typical` is their scene's mean; both give logits.

    Some words suit every picture of a room and others none, so half of what a word scores anyway does not count.
    """
    distinct = looks - typical / 2
    average = (distinct @ vocabulary.T).logsumexp(dim=1) - math.log(len(vocabulary))
    return float(torch.sigmoid(distinct @ embedding - average - math.log(odds)).max())
