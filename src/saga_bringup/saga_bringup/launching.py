"""Turns a graph into the actions of a launch file."""

import atexit
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from saga_bringup import configuration, description
from saga_bringup.description import Graph, Process
from saga_ros import domains


def launch_description(name: str) -> Any:
    graph = description.load(name)
    declared = [
        DeclareLaunchArgument(a.name, default_value=a.default, description=a.description) for a in graph.arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions, args=[graph])])


def _actions(context: Any, graph: Graph) -> list[Any]:
    values = graph.values({argument.name: context.launch_configurations[argument.name] for argument in graph.arguments})
    held = ExitStack()
    atexit.register(held.close)
    folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="saga-")))
    processes = configuration.prepare(graph, values, folder)
    if not graph.private:
        return [_action(process, {}) for process in processes]
    domain_id, reservation = domains.reserve()
    held.enter_context(reservation)
    settings = dict(domains.localhost_settings(domain_id))
    notice = LogInfo(msg=f"running apart from any robot, on localhost with ROS_DOMAIN_ID={domain_id}")
    return [notice, *(_action(process, settings) for process in processes)]


def _action(process: Process, settings: dict[str, str]) -> Any:
    defaults = {name: value for name, value in process.environment.items() if name not in os.environ}
    options = {"additional_env": {**defaults, **settings}, "output": "screen", "on_exit": Shutdown()}
    if process.is_node:
        return Node(package=process.package, executable=process.executable, arguments=process.arguments, **options)
    return ExecuteProcess(cmd=[ExecutableInPackage(process.executable, process.package), *process.arguments], **options)
