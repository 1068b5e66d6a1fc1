"""A model's replies to a benchmark, kept in the form of FSD's own answer files: a `question_id` and a `text` a line."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from saga_core.errors import SagaError
from saga_fsd import prompts
from saga_fsd.answers import Answer
from saga_fsd.parsing import parse
from saga_fsd.profiles import Profile
from saga_fsd.scoring import read_records
from saga_fsd.served import ServedReasoner
from saga_fsd.vabench import Item
from saga_vlm.errors import UnusableReply

T = TypeVar("T")
R = TypeVar("R")
Records = dict[str, dict[str, Any]]


def read(path: Path) -> Records:
    records = read_records(path)
    if not all("question_id" in record and isinstance(record.get("text", 0), str | None) for record in records):
        raise SagaError(f"each line of {path} needs a question_id and a text")
    return {str(record["question_id"]): record for record in records}


def gather(reasoner: ServedReasoner, items: Sequence[Item], path: Path | None, jobs: int) -> Records:
    """Asks whatever `path` does not hold yet. A server that fails stops the run: that is no fault of the model."""

    def fingerprint(item: Item) -> str:
        prompt = prompts.prompt(item.query, item.instruction, reasoner.profile, reasoner.templates)
        asked = f"{reasoner.name} {reasoner.server.max_tokens} {prompt}"
        return hashlib.sha256(asked.encode() + item.encoded_image).hexdigest()[:16]

    def ask(item: Item, cancel: threading.Event) -> dict[str, Any]:
        record = {"question_id": item.id, "asked": fingerprint(item)}
        try:
            text = reasoner.answer(item.image(), item.instruction, item.query, cancel).raw
        except UnusableReply as error:
            return {**record, "text": error.raw, "refused": str(error)}
        return {**record, "text": text, "size": reasoner.profile.coordinates.sent_size(item.size)}

    records = read(path) if path and path.exists() else {}
    if any("asked" not in record for record in records.values()) or any(
        records[item.id]["asked"] != fingerprint(item) for item in items if item.id in records
    ):
        raise SagaError(f"{path} holds replies to other questions or of another model; name another output")
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    for record in in_parallel(ask, [item for item in items if item.id not in records], jobs):
        records[record["question_id"]] = record
        if path:
            with path.open("a") as file:
                file.write(json.dumps(record) + "\n")
    return records


def answer_to(item: Item, records: Mapping[str, Mapping[str, Any]], profile: Profile) -> Answer | None:
    """None for a reply that cannot be used."""
    if (record := records.get(item.id)) is None:
        raise SagaError(f"there is no reply with question_id {item.id}; use --limit to score only the first items")
    width, height = record.get("size", item.size)
    try:
        answer = parse(record["text"] or "", profile, (width, height))
    except UnusableReply:
        return None
    return None if "refused" in record else answer.scaled(item.size[0] / width, item.size[1] / height)


def in_parallel(work: Callable[[T, threading.Event], R], tasks: Sequence[T], jobs: int) -> Iterator[R]:
    """Results in order, with progress. An error or Ctrl-C cancels the questions that are still open."""
    cancel = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            yield from tqdm(pool.map(lambda task: work(task, cancel), tasks), total=len(tasks), disable=None)
        finally:
            cancel.set()
