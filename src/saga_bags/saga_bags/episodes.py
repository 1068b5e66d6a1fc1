"""Episodes, marked in a bag by JSON in std_msgs/String messages on `saga/episode`.

`{"event": "start", "roles": {"grasp": "mug"}, "motion": ""}` starts one, with or without roles and motion.
`{"event": "end"}`, the next start or the end of the bag ends it. `{"event": "discard"}` takes back
the latest, ended or not. A marker's time is that of its recording.
"""

import json
import math
from dataclasses import dataclass, replace

from saga_bags.bag import Bag
from saga_core.episodes import SIMULATION
from saga_core.errors import SagaError
from saga_core.subtasks import Subtask

MARKER_TOPIC, MARKER_TYPE = "saga/episode", "std_msgs/msg/String"
SOURCE_TOPIC = "saga/source"
"""Holds the word "simulation", of the same type, in a recording of the simulator."""


@dataclass(frozen=True)
class Episode:
    """From `start` up to `end` seconds into the bag."""

    start: float
    end: float
    subtask: Subtask | None = None


def start_marker(subtask: Subtask | None = None) -> str:
    if subtask is None:
        return json.dumps({"event": "start"})
    roles = {role: str(prompt) for role, prompt in subtask.roles.items()}
    return json.dumps({"event": "start", "roles": roles, "motion": subtask.motion})


def end_marker() -> str:
    return json.dumps({"event": "end"})


def discard_marker() -> str:
    return json.dumps({"event": "discard"})


def is_simulated(bag: Bag) -> bool:
    sources = [topic for topic, kind in bag.types.items() if topic.endswith(f"/{SOURCE_TOPIC}") and kind == MARKER_TYPE]
    return any(entry.message.data == SIMULATION for entry in bag.read(bag.find(sources)))


def find_episodes(
    bag: Bag, subtask: Subtask | None = None, start: float = 0.0, end: float = math.inf, topic: str | None = None
) -> list[Episode]:
    """The episodes marked on `topic`, or else the whole bag as one, cut to a span. `subtask` replaces their own."""
    if not 0 <= start < end:
        raise SagaError(f"the start ({start:g} s) must be 0 or more, and before the end ({end:g} s)")
    if start > bag.duration:
        raise SagaError(f"the bag is only {bag.duration:.1f} s long; the start counts seconds from its first message")
    marked: list[Episode] = []
    discarded: set[int] = set()
    for entry in bag.read(bag.find([topic] if topic else [])):
        try:
            event, own = _parse(entry.message.data, with_roles=subtask is None)
        except SagaError as error:
            raise SagaError(f"the marker at {entry.elapsed:.1f} s on {topic}: {error}") from error
        if marked and marked[-1].end == math.inf:
            marked[-1] = replace(marked[-1], end=entry.elapsed)
        if event == "start":
            marked.append(Episode(entry.elapsed, math.inf, subtask or own))
        elif event == "discard" and marked:
            discarded.add(len(marked) - 1)
    whole = [one for index, one in enumerate(marked or [Episode(0.0, math.inf, subtask)]) if index not in discarded]
    if not whole:
        raise SagaError("every episode that is marked in the bag was discarded")
    cut = [replace(episode, start=max(start, episode.start), end=min(end, episode.end)) for episode in whole]
    if not (kept := [episode for episode in cut if episode.start < episode.end]):
        raise SagaError(f"none of the bag's {len(whole)} marked episodes lies between the start and the end")
    return kept


def _parse(text: str, with_roles: bool) -> tuple[str, Subtask | None]:
    try:
        marker = json.loads(text)
        event, roles = marker["event"], marker.get("roles")
        if event not in ("start", "end", "discard"):
            raise ValueError(event)
        if not (event == "start" and roles and with_roles):
            return event, None
        assignments = [role + "=" + prompt for role, prompt in roles.items()]
        return event, Subtask.from_assignments(assignments, (marker.get("motion") or "").strip())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        example = start_marker(Subtask({"grasp": "mug"}))
        raise SagaError(f"{text[:60]!r} is not like {example} or {end_marker()}") from None
