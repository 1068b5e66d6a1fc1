"""Follows a task on the terminal, and asks before a real robot moves."""

import os
import select
import sys
import termios
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from saga_core.subtasks import Subtask
from saga_executive.clients.tasks import TaskClient
from saga_executive.outputs import unused_path
from saga_ros.clients.session import Session
from saga_ros.nodes import messages


def follow(client: TaskClient) -> Any:
    """Show each phase as it comes, and return the result."""
    for feedback in client.updates():
        if feedback.phase != "confirming":
            say(describe(feedback))
        elif _agrees(client, feedback):
            client.confirm()
        else:
            client.cancel()
    return client.result()


def describe(feedback: Any) -> str:
    if feedback.phase in ("grounding", "acting"):
        return f"{feedback.phase}: {spelled(messages.to_subtask(feedback.subtask))}"
    if feedback.phase == "looking" and feedback.retry:
        return f"looking again: {feedback.retry}"
    return "waiting for the graph" if feedback.phase == "waiting" else str(feedback.phase)


def spelled(subtask: Subtask) -> str:
    return f'{subtask} motion="{subtask.motion}"' if subtask.motion else str(subtask)


def describe_matches(matches: Any) -> str:
    return "\n".join(
        f'{m.role} "{m.prompt}": {"found" if m.found else "not found; best guess"} at @{m.camera}:{m.u},{m.v}'
        f" (confidence {m.confidence:.2f})"
        for m in matches
    )


def save_heatmaps(heatmaps: Any) -> Path:
    path = unused_path(Path("outputs/heatmaps.jpg"))
    path.write_bytes(bytes(heatmaps.data))
    return path


def _agrees(client: TaskClient, feedback: Any) -> bool:
    question = "The robot will stand and raise its arm to look."
    if feedback.matches:
        path = save_heatmaps(feedback.heatmaps)
        question = f"{describe_matches(feedback.matches)}\nThe robot will act on the heatmaps in {path}."
        if sys.stdin.isatty() and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            webbrowser.open(path.resolve().as_uri())
    return ask(client.session, question, lambda: client.finished)


def ask(session: Session, question: str, is_moot: Callable[[], bool] = lambda: False) -> bool:
    """Only a clear yes counts."""
    if sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is no answer to it.
    say(f"{question} Go ahead? [y/N] ", end="")
    session.wait(lambda: is_moot() or bool(select.select([sys.stdin], [], [], 0)[0]))
    return not is_moot() and _read_line().strip().lower() in (b"y", b"yes")


def _read_line() -> bytes:
    """Unbuffered, so that piped answers to later questions stay where `select` sees them."""
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:
        return unbuffered.readline()


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
