"""Every node's line on /diagnostics, and whether it has fallen silent."""

import time
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from saga_console.markup import Light, Tone
from saga_console.nodes.desk import Desk
from saga_ros import names
from saga_ros.nodes.base import OK, WARN

SILENT_SEC = 4.0
MAX_LINES = 50


class HealthView:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._lines = desk, dict[str, tuple[Light, float]]()
        self._subscription: Any = None

    def open(self) -> None:
        self._lines = {name: (light, time.monotonic()) for name, (light, _) in self._lines.items()}
        self._subscription = self._desk.node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self._hear, 20)

    def close(self) -> None:
        self._desk.node.destroy_subscription(self._subscription)

    def tick(self) -> None:
        now = time.monotonic()
        self._desk.monitors.show_health(
            light if now - heard_at < SILENT_SEC else replace(light, tone=Tone.FAULT, text="silent")
            for _, (light, heard_at) in sorted(self._lines.items())
        )

    def _hear(self, report: Any) -> None:
        own = f"{self._desk.node.get_namespace().rstrip('/')}/"
        for status in report.status:
            if status.name in self._lines or len(self._lines) < MAX_LINES:
                tone = {OK: Tone.GOOD, WARN: Tone.ALERT}.get(status.level, Tone.FAULT)
                figures = ", ".join(f"{each.key} {each.value}" for each in status.values)
                light = Light(tone, status.name.removeprefix(own), status.message, figures)
                self._lines[status.name] = light, time.monotonic()
