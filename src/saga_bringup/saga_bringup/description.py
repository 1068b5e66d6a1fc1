"""A graph of processes as data, which `saga up` and the launch files both start.

`ros2 launch` imports this with ROS's own Python, so it needs nothing from the virtual environment.
"""

import importlib
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from saga_core.errors import SagaError
from saga_ros import resources

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""For a process with no heavy arithmetic, whose spare threads would only spin."""
PRIVATE_NOTICE = "running apart from any robot, on localhost with ROS_DOMAIN_ID={}"


@dataclass(frozen=True)
class Argument:
    """A launch argument, given as `name:=value`."""

    name: str
    default: str
    description: str


@dataclass(frozen=True)
class Process:
    """One executable of a package. It is a ROS node named like the executable, unless `is_node` is false.

    Attributes:
        module: What `python -m` runs where the package is not installed by colcon; empty for a program on the path.
        parameters: Put over those of the configuration files. Empty text counts as not given.
        here: False if another machine runs it. One parameter file then still serves both.
    """

    package: str
    executable: str
    module: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    namespace: str = ""
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=lambda: ONE_THREAD)
    is_node: bool = True
    here: bool = True


@dataclass(frozen=True)
class Values:
    """What the arguments were set to, as text."""

    given: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.given[name].strip()

    def flag(self, name: str, when_empty: bool = False) -> bool:
        word = self.text(name).lower()
        if word not in ("true", "false", "1", "0", ""):
            raise SagaError(f"{name} is true or false, not {self.text(name)!r}")
        return word in ("true", "1") if word else when_empty

    def choice(self, name: str, *options: str) -> str:
        if self.text(name) not in options:
            raise SagaError(f"{name} is {' or '.join(options)}, not {self.text(name)!r}")
        return self.text(name)

    def whole(self, name: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", self.text(name)):
            raise SagaError(f"{name} is a whole number from 0 up, not {self.text(name)!r}")
        return int(self.text(name))

    def number(self, name: str) -> float:
        try:
            return float(self.text(name))
        except ValueError:
            raise SagaError(f"{name} is a number, not {self.text(name)!r}") from None

    def path(self, name: str) -> str:
        """Absolute, or empty. Shells do not expand the tilde in `name:=~/file`."""
        return str(Path(self.text(name)).expanduser().absolute()) if self.text(name) else ""

    def namespace(self, name: str) -> str:
        text = self.text(name).strip("/")
        if text and not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", part) for part in text.split("/")):
            raise SagaError(f"{name} names a ROS namespace: letters, digits and underscores, not {text!r}")
        return text


@dataclass(frozen=True)
class Graph:
    """`config/<name>.yaml` holds its nodes' parameters. When one process ends, all are stopped.

    Attributes:
        processes: Takes the arguments, and a private folder that lasts as long as the graph.
        private: Whether it always runs in a ROS domain of its own, on localhost.
    """

    name: str
    own_arguments: Sequence[Argument]
    processes: Callable[[Values, Path], Sequence[Process]]
    private: bool = False

    @property
    def arguments(self) -> list[Argument]:
        return [*self.own_arguments, Argument("config", "", f"A parameter file to put over config/{self.name}.yaml.")]

    def values(self, given: Mapping[str, str]) -> Values:
        defaults = {argument.name: argument.default for argument in self.arguments}
        if unknown := sorted(given.keys() - defaults.keys()):
            raise SagaError(f"graph {self.name} has no argument {unknown[0]}; it has {', '.join(defaults)}")
        return Values({**defaults, **given})


def modules_of(package: str) -> list[str]:
    """The graphs or the demos that there are, by name."""
    return [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name(package))])]


def module_of(package: str, name: str) -> ModuleType:
    if name not in modules_of(package):
        raise SagaError(f"there is no {name!r} among the {package}: {', '.join(modules_of(package))}")
    return importlib.import_module(f"saga_bringup.{package}.{name}")


def load(name: str) -> Graph:
    graph: Graph = module_of("graphs", name).GRAPH
    return graph


def config_file(name: str) -> Path:
    return resources.find(__file__, "config", "saga_bringup/config") / name


CONSOLE_ARGUMENTS = (
    Argument("console", "false", "Serve the browser console."),
    Argument("console_host", "", "Its address; 127.0.0.1 unless given. Any but loopback needs the token it prints."),
    Argument("console_port", "", "Its port; 8080 unless given."),
)


def console(values: Values, namespace: str, parameters: Mapping[str, object]) -> list[Process]:
    """The console, where the `console` argument asks for it."""
    port = values.whole("console_port") if values.text("console_port") else ""
    given = {"host": values.text("console_host"), "port": port, **parameters}
    return [Process("saga_console", "console", "saga_console.nodes.console", given, namespace)] * values.flag("console")


def rviz(values: Values, namespace: str, fixed_frame: str, use_sim_time: bool = False) -> list[Process]:
    """RViz, where the `rviz` argument asks for it."""
    options = ["--ros-args", "-r", f"__ns:=/{namespace}", "-p", f"use_sim_time:={str(use_sim_time).lower()}"]
    arguments = ["-d", str(config_file("saga.rviz")), "-f", fixed_frame, *options]
    return [Process("rviz2", "rviz2", "", arguments=arguments, is_node=False)] if values.flag("rviz") else []
