"""A bag through the live nodes, on simulated time. It has no driver, and a ROS domain and namespace of its own."""

from pathlib import Path

from saga_bringup.description import Argument, Graph, Process, Values, console, rviz
from saga_bringup.graphs.spot import MODEL_ARGUMENTS, task_nodes
from saga_core.errors import SagaError

NAMESPACE = "replay"
BAG_ARGUMENTS = (
    Argument("bag", "", "A rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file."),
    Argument("rate", "1.0", "Seconds of the bag per second."),
)
ARGUMENTS = (
    *BAG_ARGUMENTS,
    Argument("instruction", "", "The task to predict chunks for. Without a task, the bag waits for `saga do`."),
    Argument("roles", "", "Instead of an instruction: ROLE=TEXT, separated by semicolons."),
    Argument("topics", "", "A YAML mapping of the bag's topics and frames, where they cannot be found by themselves."),
    *MODEL_ARGUMENTS,
)


def playing(values: Values) -> dict[str, object]:
    """A player's parameters, from `BAG_ARGUMENTS`."""
    if not values.text("bag"):
        raise SagaError("name the bag to play with bag:=PATH")
    return {"bag": values.path("bag"), "rate": values.number("rate")}


def processes(values: Values, folder: Path) -> list[Process]:
    player = {**playing(values), "config": values.path("topics")}
    task = {"instruction": values.text("instruction"), "roles": values.text("roles")}
    return [
        Process("saga_bags", "player", "saga_bags.nodes.player", player, NAMESPACE),
        *task_nodes(values, NAMESPACE, {"use_sim_time": True}, task),
        *console(values, NAMESPACE, {"use_sim_time": True, "has_robot": False, "color": False}),
        *rviz(values, NAMESPACE, "odom", use_sim_time=True),
    ]


GRAPH = Graph("replay", ARGUMENTS, processes, private=True)
