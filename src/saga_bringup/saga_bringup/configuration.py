"""Merges a graph's parameter file, the user's and the launch arguments into one file for each node."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from saga_bringup.description import Graph, Process, Values, config_file
from saga_core.errors import SagaError

Sections = dict[str, dict[str, Any]]
"""Parameters by dotted name, for each node's name or `**`."""


class _Loader(yaml.SafeLoader):
    """PyYAML would keep the last of two equal keys, and so drop a limit without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise SagaError(f"{twice} appears twice from line {node.start_mark.line + 1} of the parameter file on")
        return super().construct_mapping(node, deep)


def prepare(graph: Graph, values: Values, folder: Path) -> list[Process]:
    """The graph's processes on this machine, each with its whole command line in `arguments`."""
    processes = graph.processes(values, folder)
    shipped = read(config_file(f"{graph.name}.yaml"))
    users = read(Path(values.path("config"))) if values.path("config") else {}
    nodes = [process.executable for process in processes if process.is_node]
    if unknown := sorted(users.keys() - shipped.keys() - {"**", *nodes}):
        raise SagaError(f"{values.path('config')} sets parameters of {unknown[0]}; the nodes are {', '.join(nodes)}")
    return [_configured(each, shipped, users, folder) if each.is_node else each for each in processes if each.here]


def read(path: Path) -> Sections:
    """A ROS parameter file. Namespaces in it are ignored, so one file serves a robot under any name."""
    try:
        document = yaml.load(path.read_bytes(), _Loader) or {}
    except OSError as error:
        raise SagaError(f"cannot read the parameter file {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise SagaError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    sections: Sections = {}
    for keys, value in _leaves(document):
        if "ros__parameters" not in keys[1:]:
            raise SagaError(f"{path}: {'.'.join(keys) or 'the text'} is not under a node's name and ros__parameters")
        split = keys.index("ros__parameters", 1)
        node, name = keys[split - 1].rpartition("/")[2], ".".join(keys[split + 1 :])
        if not name and value is None:
            continue
        if not name or not _is_parameter(value):
            raise SagaError(f"{path}: {name or 'ros__parameters'} of {node} cannot be {value!r}")
        sections.setdefault("**" if node == "*" else node, {})[name] = value
    return sections


def _configured(process: Process, shipped: Sections, users: Sections, folder: Path) -> Process:
    defaults, own = ({**file.get("**", {}), **file.get(process.executable, {})} for file in (shipped, users))
    given = {name: value for name, value in process.parameters.items() if value != ""}
    if clash := next((name for name in given if own.get(name, given[name]) != given[name]), None):
        raise SagaError(f"{clash} of {process.executable} is set by the launch arguments; take it out of the file")
    path = folder / f"{process.executable}.yaml"
    path.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"use_sim_time": False, **defaults, **own, **given}}}))
    ros = ["--ros-args", "-r", f"__ns:=/{process.namespace}", "--params-file", str(path)]
    return replace(process, arguments=[*process.arguments, *ros])


def _leaves(tree: Any, keys: Sequence[str] = ()) -> Iterator[tuple[Sequence[str], Any]]:
    if isinstance(tree, Mapping) and len(keys) < 10:
        for key, branch in tree.items():
            yield from _leaves(branch, [*keys, str(key)])
    else:
        yield keys, tree


def _is_parameter(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    kinds = {float if type(item) is int else type(item) for item in items}
    if kinds == {float} and isinstance(value, list) and any(type(item) is float for item in items):
        value[:] = map(float, value)  # ROS refuses a list such as [0.3, 1].
    return len(kinds) == 1 and kinds <= {bool, float, str}
