"""The YAML file that says where things are in a bag, when they cannot be found by themselves."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from saga_core.errors import SagaError
from saga_ros.topics import Gripper

MAX_BYTES = 2**16
_TOPICS = ("joint_states", "tf", "tf_static", "episodes")
_CAMERA_TOPICS = ("color", "depth", "color_info", "depth_info")


@dataclass(frozen=True)
class TopicMapping:
    """Whatever is left out is looked for in the bag. Topics without a leading slash lie under `namespace`.

    Attributes:
        cameras: By name, the `color` and `depth` topics, and perhaps `color_info` and `depth_info`.
        topics: Any of `joint_states`, `tf`, `tf_static` and `episodes`.
        frames: Any of `fixed`, `body` and `hand`.
    """

    namespace: str | None = None
    cameras: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    topics: Mapping[str, str] = field(default_factory=dict)
    frames: Mapping[str, str] = field(default_factory=dict)
    gripper: Gripper | None = None

    @classmethod
    def load(cls, path: Path) -> "TopicMapping":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise SagaError(f"it is larger than {MAX_BYTES // 1024} kB, so it is not a topic mapping")
            # Text copied from a web page has no-break spaces, which no name can hold.
            return _parse(YAML(typ="base").load(path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")))
        except OSError as error:
            raise SagaError(f"cannot read the topic mapping {path}: {error.strerror}") from error
        except (YAMLError, RecursionError) as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
            where = f"{path}, line {mark.line + 1}" if mark else path
            raise SagaError(f"{where} is not valid YAML: {str(problem).splitlines()[0]}") from error
        except SagaError as error:
            raise SagaError(f"{path}: {error}") from error


def _parse(document: Any) -> TopicMapping:
    top = _section(document, "the file", ("namespace", "cameras", "frames", "gripper", *_TOPICS))
    if not top:
        raise SagaError("it is empty")
    namespace = _text(top["namespace"], "namespace").strip("/") if "namespace" in top else None
    prefix = f"/{namespace}" if namespace else ""

    def topics(section: Mapping[str, Any], keys: Collection[str]) -> dict[str, str]:
        names = {key: _text(section[key], key) for key in keys if key in section}
        return {key: (name if name.startswith("/") else f"{prefix}/{name}").rstrip("/") for key, name in names.items()}

    cameras = {}
    for name, camera in _section(top.get("cameras"), "cameras").items():
        cameras[name] = topics(_section(camera, f"camera {name}", _CAMERA_TOPICS), _CAMERA_TOPICS)
        if missing := [key for key in ("color", "depth") if key not in cameras[name]]:
            raise SagaError(f"camera {name} needs its {' and '.join(missing)} topic")
    frames = _section(top.get("frames"), "frames", ("fixed", "body", "hand"))
    return TopicMapping(
        None if namespace is None else prefix,
        cameras,
        topics(top, _TOPICS),
        {key: _text(name, key).lstrip("/") for key, name in frames.items()},
        _gripper(top["gripper"]) if "gripper" in top else None,
    )


def _gripper(value: Any) -> Gripper:
    keys = ("joint", "closed", "open")
    section = _section(value, "gripper", keys)
    if len(section) < len(keys):
        raise SagaError("gripper needs its joint, and that joint's position when closed and when open")
    joint, *stops = (_text(section[key], key) for key in keys)
    try:
        closed, opened = map(float, stops)
    except ValueError:
        closed = opened = math.nan
    if not 0 < abs(opened - closed) < math.inf:
        raise SagaError(f"gripper's closed and open are {' and '.join(stops)}; write two different numbers, like 0.04")
    return Gripper(joint, closed, opened)


def _section(value: Any, where: str, keys: Collection[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value or {}, dict):
        raise SagaError(f"{where} must hold lines of the form `key: value`")
    for key in value or {}:
        if not isinstance(key, str) or (keys is not None and key not in keys):
            raise SagaError(f"unknown key {key!r} in {where}" + (f"; the keys are {', '.join(keys)}" if keys else ""))
    return dict(value or {})


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str) or len(value.split()) != 1:
        raise SagaError(f"{key} needs one name or number, without spaces")
    return value.strip()
