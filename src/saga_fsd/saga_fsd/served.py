"""A vision-language model behind a server, as a reasoner."""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from saga_core.arrays import Array
from saga_fsd import parsing, prompts
from saga_fsd.answers import Answer, Query
from saga_fsd.coordinates import size_of
from saga_fsd.moves import Move
from saga_fsd.profiles import Profile, profile_named
from saga_fsd.sight import Sight
from saga_vlm.errors import UnusableReply

if TYPE_CHECKING:  # Importing the client takes half a second.
    from saga_vlm.client import Server


@dataclass(frozen=True)
class ServedReasoner:
    """A profile says how to talk to a model; which model answers is up to the server.

    Attributes:
        templates: Whole prompts by query, in place of ours.
        ends_only: Ask where the thing is and where it goes, even of a model that draws traces.
        self_check: Ask which instruction each move carries out, and refuse it unless that is the given one.
    """

    server: "Server"
    profile: Profile
    templates: Mapping[str, str] = field(default_factory=dict)
    ends_only: bool = False
    self_check: bool = False

    @classmethod
    def named(
        cls, server: "Server", profile: str, templates: Path | None, ends_only: bool, self_check: bool
    ) -> "ServedReasoner":
        """From what a user types."""
        loaded = prompts.load_templates(templates) if templates else {}
        return cls(server, profile_named(profile), loaded, ends_only, self_check)

    @property
    def name(self) -> str:
        return f"{self.server.model or 'the model'} at {self.server.url}, read as {self.profile.name}"

    def answer(self, image: Array, instruction: str, query: Query, cancel: threading.Event | None = None) -> Answer:
        """In the pixels of `image`, whatever size was sent."""
        reply = self._ask(image, prompts.prompt(query, instruction, self.profile, self.templates), cancel)
        sent = self.profile.coordinates.sent_size(size_of(image))
        return parsing.parse(reply, self.profile, sent).scaled(*np.divide(size_of(image), sent))

    def move(self, sight: Sight, instruction: str, cancel: threading.Event | None = None) -> Move:
        assert sight.frame.color is not None
        return self.move_in(sight.frame.color, instruction, cancel)

    def move_in(self, image: Array, instruction: str, cancel: threading.Event | None = None) -> Move:
        if self.profile.traces and not self.ends_only:
            move = Move.from_trace(self.answer(image, instruction, "trace", cancel))
        else:
            point = self.answer(image, instruction, "point", cancel)
            move = Move.from_ends(point, self.answer(image, instruction, "place", cancel), self.profile.marks_thing)
        if self.self_check:
            self._require_consistent(image, instruction, move, cancel)
        return move

    def _require_consistent(self, image: Array, instruction: str, move: Move, cancel: threading.Event | None) -> None:
        """The model reads the trace back without being shown the instruction. Only a plain yes lets the move pass."""
        coordinates = self.profile.coordinates
        size, sent = size_of(image), coordinates.sent_size(size_of(image))
        trace = move.via if len(move.via) else np.stack([move.pick, move.place])
        numbers = coordinates.from_pixels(trace * np.divide(sent, size), sent)
        written = json.dumps((numbers.round(3) if coordinates.span == 1 else numbers.round().astype(int)).tolist())
        read = said(self._ask(image, prompts.INVERSE.format(trace=f"<point>{written}</point>"), cancel))[:300]
        question = prompts.SAME_TASK.format(asked=prompts.tidy(instruction), read=read)
        if not re.match(r"\W*yes\b", said(self._ask(image, question, cancel)), re.IGNORECASE):
            raise UnusableReply(
                f'the model reads its own trace as "{read}", which is another task', move.answers[-1].raw
            )

    def _ask(self, image: Array, prompt: str, cancel: threading.Event | None) -> str:
        return self.server.ask(self.profile.coordinates.picture(image), prompt, cancel)


def said(reply: str) -> str:
    """A reply's answer on one line, without the thinking before it."""
    try:
        return " ".join(parsing.split(reply)["answer"].split())
    except ValueError as error:
        raise UnusableReply(f"the reply cannot be used: {error}", reply) from None
