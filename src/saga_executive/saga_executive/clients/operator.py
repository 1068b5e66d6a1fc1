"""Follows a task on the terminal, and asks before a real robot moves."""

import os
import select
import sys
import termios
import webbrowser
from pathlib import Path
from typing import Any

from saga_executive.clients.tasks import TaskClient
from saga_executive.outputs import unused_path
from saga_ros.nodes import messages


def follow(client: TaskClient) -> Any:
    """Show each phase as it comes, and return the result."""
    for feedback in client.updates():
        if feedback.phase != "confirming":
            _say(describe(feedback))
        elif _agrees(client, feedback):
            client.confirm()
        else:
            client.cancel()
    return client.result()


def describe(feedback: Any) -> str:
    if feedback.phase in ("grounding", "acting"):
        return f"{feedback.phase}: {messages.to_subtask(feedback.subtask)}"
    return "waiting for the graph" if feedback.phase == "waiting" else str(feedback.phase)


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
    question = "The robot will raise its arm to look."
    if feedback.matches:
        path = save_heatmaps(feedback.heatmaps)
        question = f"{describe_matches(feedback.matches)}\nThe robot will act on the heatmaps in {path}."
        if sys.stdin.isatty() and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            webbrowser.open(path.resolve().as_uri())
    if sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is no answer to it.
    _say(f"{question} Go ahead? [y/N] ", end="")
    client.wait(lambda: select.select([sys.stdin], [], [], 0)[0])
    return not client.finished and _read_line().strip().lower() in (b"y", b"yes")


def _read_line() -> bytes:
    """Unbuffered, so that piped answers to later questions stay where `select` sees them."""
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:
        return unbuffered.readline()


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
