"""A bag of an iCub's images through the live classifier, in a ROS domain of its own."""

from pathlib import Path

from saga_bringup.description import CONSOLE_ARGUMENTS, Argument, Graph, Process, Values
from saga_bringup.graphs.icub import CHOSEN_CAMERAS, MODEL, classifier, icub_console, listed
from saga_core.errors import SagaError

ARGUMENTS = (
    Argument("bag", "", "A rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file."),
    MODEL,
    CHOSEN_CAMERAS,
    Argument("topics", "", "The bag's topic for each camera, with commas, where its name does not say."),
    Argument("rate", "1.0", "Seconds of the bag per second."),
    *CONSOLE_ARGUMENTS,
)


def processes(values: Values, folder: Path) -> list[Process]:
    if not values.text("bag"):
        raise SagaError("name the bag to play with bag:=PATH")
    player = {
        "bag": values.path("bag"),
        "cameras": listed(values, "cameras"),
        "topics": listed(values, "topics"),
        "rate": values.number("rate"),
    }
    return [
        Process("saga_bags", "icub_player", "saga_bags.nodes.icub_player", player),
        classifier(values, ""),
        *icub_console(values, ""),
    ]


GRAPH = Graph("icub_replay", ARGUMENTS, processes, private=True)
