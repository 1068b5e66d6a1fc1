"""The spot graph with the reasoner. Its simulator shows scenes of the `fsd_place` task."""

from dataclasses import replace
from pathlib import Path

from saga_bringup.description import Argument, Graph, Process, Values
from saga_bringup.graphs import spot

ARGUMENTS = (
    *spot.ARGUMENTS,
    Argument(
        "server", "", "An OpenAI-compatible server's address, with OPENAI_API_KEY; empty for the geometric reasoner."
    ),
    Argument("profile", "", "How the served model writes coordinates, such as fsd or qwen3-vl."),
    Argument("model", "", "The served model; empty for the only one that the server lists."),
    Argument("templates", "", "A YAML file with the model's own prompts."),
)


def _adapted(process: Process) -> Process:
    if process.package == "saga_sim":
        return replace(process, arguments=["--task", "fsd_place", *process.arguments])
    if process.package == "saga_console":
        return replace(process, parameters={**process.parameters, "has_reasoner": True})
    return process


def processes(values: Values, folder: Path) -> list[Process]:
    name = values.namespace("spot_name")
    parameters = {
        **{key: values.text(key) for key in ("server", "profile", "model")},
        "templates": values.path("templates"),
        "frame_prefix": f"{name}/" if name else "",
    }
    others = map(_adapted, spot.processes(values, folder))
    return [*others, *spot.placed(values, Process("saga_fsd", "reasoner", "saga_fsd.nodes.reasoner", parameters, name))]


GRAPH = Graph("fsd", ARGUMENTS, processes)
