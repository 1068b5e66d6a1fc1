"""Reads VABench in the parquet layouts of FSD, Embodied-R1 and the Hugging Face hub. All hold their truth in pixels."""

import base64
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_fsd.answers import Query

_COLUMNS = (("instruction", "problem"), ("images", "image"), ("mask", "answer"))
_IN_PROMPT = re.compile(r"task instruction(?: is)?:\s*(.+?)\.+\s*(?:Observe |Use |$)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Item:
    """`truth` is an (N, 2) trace where `query` is "trace", and otherwise a (4,) box or an (H, W) mask."""

    id: str
    instruction: str
    encoded_image: bytes
    size: tuple[int, int]
    query: Query
    truth: Array

    def image(self) -> Array:
        return np.array(Image.open(io.BytesIO(self.encoded_image)).convert("RGB"))


def read_items(path: Path) -> list[Item]:
    """Every row is checked here, before any model is asked."""
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.read_table(path)
    except (OSError, pyarrow.ArrowException) as error:
        raise SagaError(f"{path} is not a readable parquet file ({error})") from None
    if not len(table) or not all(set(names) & set(table.column_names) for names in _COLUMNS):
        wanted = ", ".join(" or ".join(names) for names in _COLUMNS)
        raise SagaError(f"{path} needs rows with the columns {wanted}; it has {len(table)} of {table.column_names}")
    items = []
    for index, row in enumerate(table.to_pylist()):
        try:
            items.append(_item(row, index))
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise SagaError(f"row {index} of {path} is in no known VABench layout: {error}") from None
    if len({item.id for item in items}) < len(items):
        raise SagaError(f"{path} repeats an id, so replies could not be told apart")
    return items


def _item(row: dict[str, Any], index: int) -> Item:
    text, picture = (next((row[name] for name in names if row.get(name)), "") for names in _COLUMNS[:2])
    if not text.strip():
        raise ValueError("it has no instruction")
    encoded, in_prompt = _bytes(picture), _IN_PROMPT.search(text)
    with Image.open(io.BytesIO(encoded)) as image:
        image.load()
    query: Query
    if row.get("mask"):
        mask = Image.open(io.BytesIO(_bytes(row["mask"]))).convert("L").resize(image.size, Image.Resampling.NEAREST)
        query, truth = "place", np.array(mask) > np.array(mask).max() / 2
    else:
        query, truth = _truth(row.get("answer"))
    instruction = in_prompt[1] if in_prompt else text.replace("<image>", "")
    return Item(str(row.get("id", index)), instruction, encoded, image.size, query, truth)


def _bytes(picture: Any) -> bytes:
    """From bytes, base64, the hub's {"bytes": ...}, or a list that starts with one of them."""
    picture = picture[0] if isinstance(picture, list) else picture
    picture = picture["bytes"] if isinstance(picture, dict) else picture
    return base64.b64decode(picture) if isinstance(picture, str) else bytes(picture)


def _truth(answer: Any) -> tuple[Query, Array]:
    if isinstance(answer, str):
        answer = json.loads(re.sub(r"<type>\w*</type>", "", answer))
    if isinstance(answer, dict):
        answer = answer.get("trajectory") or answer["bbox"]
    numbers = np.array(answer, float)
    if np.isfinite(numbers).all():
        if numbers.shape in ((4,), (1, 4)):
            return "place", numbers.ravel()
        if numbers.shape[1:] == (2,) and len(numbers) > 1:
            return "trace", numbers
    raise ValueError(f"its answer {answer!r:.60} is neither a box nor a trace")
