"""A bag through the live nodes, on simulated time. It has no driver, and a ROS domain and namespace of its own."""

from pathlib import Path

from saga_bringup.description import Argument, Graph, Process, Values, rviz
from saga_bringup.graphs.spot import MODEL_ARGUMENTS, task_nodes
from saga_core.errors import SagaError
from saga_executive.parser import parse

NAMESPACE = "replay"
ARGUMENTS = (
    Argument("bag", "", "A rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file."),
    Argument("instruction", "", "The task to predict chunks for. Without one, the bag waits for `saga do`."),
    Argument("topics", "", "A YAML mapping of the bag's topics and frames, where they cannot be found by themselves."),
    Argument("rate", "1.0", "Seconds of the bag per second."),
    *MODEL_ARGUMENTS,
)


def processes(values: Values, folder: Path) -> list[Process]:
    if not values.text("bag"):
        raise SagaError("name the bag to play with bag:=PATH")
    player = {"bag": values.path("bag"), "config": values.path("topics"), "rate": values.number("rate")}
    task = []
    if instruction := values.text("instruction"):
        parse(instruction)
        arguments = ["do", "--namespace", NAMESPACE, "--", instruction]
        task = [Process("saga_bringup", "saga", "saga_bringup.cli", arguments=arguments, is_node=False)]
    return [
        Process("saga_bags", "player", "saga_bags.nodes.player", player, NAMESPACE),
        *task_nodes(values, NAMESPACE, {"use_sim_time": True}),
        *task,
        *rviz(values, NAMESPACE, "odom", use_sim_time=True),
    ]


GRAPH = Graph("replay", ARGUMENTS, processes, private=True)
