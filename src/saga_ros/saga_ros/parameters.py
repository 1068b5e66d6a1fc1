"""A node's parameters as one frozen dataclass. Nested dataclasses give dotted names, such as `limits.reach_m`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar

from saga_core.errors import SagaError
from saga_ros.topics import CAMERAS, Layout

T = TypeVar("T")
_KINDS = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}


def parameter(default: T, description: str, *, positive: bool = False) -> T:
    """A field that is a bool, int, float or str, a tuple of one of them (of str if empty), or a dataclass of such."""
    return field(default=default, metadata={"description": description, "positive": positive})


@dataclass(frozen=True)
class SensorParameters:
    """For nodes that read a robot's cameras."""

    cameras: tuple[str, ...] = parameter(CAMERAS, "The cameras to use, by their names in spot_ros2's topics.")
    frame_prefix: str = parameter("", "What every frame's name starts with, such as spot/.")
    fixed_frame: str = parameter("odom", "The frame that does not move, with z up, without its prefix.")

    @property
    def layout(self) -> Layout:
        return Layout.spot(self.cameras, self.frame_prefix, self.fixed_frame)


def describe(defaults: Any, prefix: str = "", about: str = "") -> Iterator[tuple[str, Any, str]]:
    """The name, value and description of every parameter."""
    for entry in fields(defaults):
        name, value = prefix + entry.name, getattr(defaults, entry.name)
        description = entry.metadata.get("description", about)
        if is_dataclass(value):
            yield from describe(value, f"{name}.", description)
        else:
            yield name, value, description


def apply(defaults: T, values: Mapping[str, Any], prefix: str = "", positive: bool = False) -> T:
    """The defaults with `values`, by dotted name, put in. A value of the wrong kind is refused."""
    parameters: Any = defaults
    changes = {}
    for entry in fields(parameters):
        name, default = prefix + entry.name, getattr(defaults, entry.name)
        only_positive = entry.metadata.get("positive", positive)
        if is_dataclass(default):
            changes[entry.name] = apply(default, values, f"{name}.", only_positive)
        elif name in values:
            changes[entry.name] = value = _like(default, values[name], name)
            if only_positive and isinstance(value, int | float) and value <= 0:
                raise SagaError(f"parameter {name} must be above 0, not {value}")
    changed: T = replace(parameters, **changes)
    return changed


def _like(default: Any, value: Any, name: str) -> Any:
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str | int | float) else list(value or ())
        if default and isinstance(default[0], float) and len(items) != len(default):
            raise SagaError(f"parameter {name} takes {len(default)} numbers, not {len(items)}")
        return tuple(_like(default[0] if default else "", item, name) for item in items)
    if type(value) is int and type(default) in (float, str):
        return type(default)(value)
    if type(value) is not type(default) or (isinstance(value, float) and not math.isfinite(value)):
        raise SagaError(f"parameter {name} must be {_KINDS[type(default)]}, not {value!r}")
    return value
