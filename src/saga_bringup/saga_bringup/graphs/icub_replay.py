"""A bag of an iCub's images through the live classifier, in a ROS domain of its own."""

from pathlib import Path

from saga_bringup.description import CONSOLE_ARGUMENTS, Argument, Graph, Process, Values
from saga_bringup.graphs.icub import CHOSEN_CAMERAS, MODEL, classifier, icub_console, listed
from saga_bringup.graphs.replay import BAG_ARGUMENTS, playing

ARGUMENTS = (
    *BAG_ARGUMENTS,
    MODEL,
    CHOSEN_CAMERAS,
    Argument("topics", "", "The bag's topic for each camera, with commas, where its name does not say."),
    *CONSOLE_ARGUMENTS,
)


def processes(values: Values, folder: Path) -> list[Process]:
    player = {**playing(values), "cameras": listed(values, "cameras"), "topics": listed(values, "topics")}
    return [
        Process("saga_bags", "icub_player", "saga_bags.nodes.icub_player", player),
        classifier(values, ""),
        *icub_console(values, ""),
    ]


GRAPH = Graph("icub_replay", ARGUMENTS, processes, private=True)
