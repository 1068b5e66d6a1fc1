"""A replay as one HTML file that needs no network and no script."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np

from saga_core.arrays import Floats
from saga_grounding.overlay import ROLE_COLORS
from saga_workflows.replay.motion import MEASURES, SOURCES
from saga_workflows.replay.run import Result

LABELS = {
    "hand_position_m": ("Hand position", "cm", 100),
    "hand_rotation_deg": ("Hand rotation", "deg", 1),
    "gripper_mismatch": ("Gripper open or closed", "% wrong", 100),
    "body_position_m": ("Body position", "cm", 100),
    "body_rotation_deg": ("Body rotation", "deg", 1),
}
"""By measure: its name, its unit, and the factor to that unit."""
LEFT, RIGHT, TOP, BOTTOM = 46, 350, 8, 150


@dataclass(frozen=True)
class Chart:
    """Lines as (style, SVG points) and ticks as (position, value), in the plot area between the four edges above."""

    title: str
    x_label: str
    lines: list[tuple[str, str]]
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]


def render(summary: dict[str, Any], results: list[Result]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("saga_workflows"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("replay.html").render(
        summary=summary,
        episodes=zip(summary["episodes"], results, map(_motion, results), map(_errors, results), strict=True),
        labels=LABELS,
        colors=ROLE_COLORS,
        edges=(LEFT, RIGHT, TOP, BOTTOM),
    )


def _motion(result: Result) -> list[Chart]:
    if not result.comparison.recorded.items:
        return []
    tracks = [("policy", rows) for rows in result.comparison.predicted.items]
    tracks.append(("recorded", np.array(result.comparison.recorded.items)))
    offset = result.grounded - result.origin
    charts = []
    for column, title in enumerate(("Hand x (m)", "Hand y (m)", "Hand z (m)", "Gripper (1 is open)"), 1):
        lines = [(style, rows[:, 0] + offset, rows[:, column]) for style, rows in tracks]
        charts.append(_chart(title, "seconds into the bag", lines, (0, 1) if column == 4 else ()))
    return charts


def _errors(result: Result) -> list[Chart]:
    if not result.comparison.count:
        return []
    ahead, errors = result.comparison.by_horizon()
    charts = []
    for column, measure in enumerate(MEASURES[:4]):
        name, unit, factor = LABELS[measure]
        lines = [(style, np.r_[0, ahead], np.r_[0, errors[:, n, column]] * factor) for n, style in enumerate(SOURCES)]
        charts.append(_chart(f"{name} ({unit})", "seconds ahead", lines, (0, 1)))
    return charts


def _chart(title: str, x_label: str, lines: Sequence[tuple[str, Floats, Floats]], shown: Sequence[float]) -> Chart:
    """The y axis spans the lines and the values in `shown`."""
    xs, ys = (
        _ticks(np.concatenate(values))
        for values in ([x for _, x, _ in lines], [*(y for _, _, y in lines), np.array(shown)])
    )
    x_at, y_at = np.linspace(LEFT, RIGHT, len(xs)), np.linspace(BOTTOM, TOP, len(ys))
    drawn = [
        (style, " ".join(map("{:.1f},{:.1f}".format, np.interp(x, xs, x_at), np.interp(y, ys, y_at))))
        for style, x, y in lines
    ]
    return Chart(title, x_label, drawn, list(zip(x_at, xs, strict=True)), list(zip(y_at, ys, strict=True)))


def _ticks(values: Floats) -> Floats:
    """A few round numbers that span the values."""
    low, high = float(values.min()), float(values.max())
    rough = max(high - low, 0.04) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    first = math.floor(low / step + 1e-6)
    return np.arange(first, max(math.ceil(high / step - 1e-6), first + 2) + 1) * float(step)
