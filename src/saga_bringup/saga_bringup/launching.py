"""Turns a graph into the actions of a launch file."""

import atexit
import os
import signal
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.events.process import SignalProcess
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from saga_bringup import configuration, description
from saga_bringup.description import PRIVATE_NOTICE, Graph, Process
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
    actions: list[Any] = []
    settings: Mapping[str, str] = {}
    if graph.private:
        domain_id, reservation = domains.reserve()
        held.enter_context(reservation)
        settings = domains.localhost_settings(domain_id)
        actions.append(LogInfo(msg=PRIVATE_NOTICE.format(domain_id)))

    def end_all(_: Any, context: Any) -> list[Any]:
        """SIGTERM first: SIGINT makes a node that is still importing bury the cause under a traceback."""
        terminate = SignalProcess(signal_number=signal.SIGTERM, process_matcher=actions.__contains__)
        return [] if context.is_shutdown else [EmitEvent(event=terminate), Shutdown()]

    actions += [_action(process, settings, end_all) for process in processes]
    return actions


def _action(process: Process, settings: Mapping[str, str], on_exit: Any) -> Any:
    defaults = {name: value for name, value in process.environment.items() if name not in os.environ}
    options = {"additional_env": {**defaults, **settings}, "output": "screen", "on_exit": on_exit}
    if process.is_node:
        return Node(package=process.package, executable=process.executable, arguments=process.arguments, **options)
    return ExecuteProcess(cmd=[ExecutableInPackage(process.executable, process.package), *process.arguments], **options)
