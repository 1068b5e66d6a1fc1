"""Spot, real or simulated, with grounding, the policy and the executive."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from saga_bringup.description import CONSOLE_ARGUMENTS, ONE_THREAD, Argument, Graph, Process, Values, console, rviz
from saga_core.errors import SagaError

REFEREE = "referee"
"""In the graph's folder: the socket at which the simulator tells its truth to demos and tests."""

_NO_SPIN = {"OMP_WAIT_POLICY": "PASSIVE"}
"""Grounding uses every core, and its threads would otherwise spin while the other nodes need one."""

WORKSTATION_PACKAGES = ("saga_grounding", "saga_fsd")

MODEL_ARGUMENTS = (
    Argument("checkpoint", "", "The policy's weights; empty for the shipped ones."),
    Argument("encoder", "", "The Hugging Face id of a SigLIP or CLIP model; empty for SigLIP 2."),
    Argument("rviz", "false", "Show the heatmaps in RViz."),
    *CONSOLE_ARGUMENTS,
)
ARGUMENTS = (
    Argument("sim", "false", "Start a simulated Spot."),
    Argument("seed", "0", "The simulated scene."),
    Argument("hostname", "", "A real Spot's address. Set BOSDYN_CLIENT_USERNAME and BOSDYN_CLIENT_PASSWORD."),
    Argument("enable_motion", "", "Let the robot move. Unless given, a real one is only watched."),
    Argument("allow_simulation_only", "false", "Let a policy that is proven only in simulation move a real robot."),
    Argument("driver", "saga", "Who publishes images and state: saga, or a spot_ros2 that is already running."),
    Argument("spot_name", "", "The namespace, and the prefix of every frame."),
    Argument("machine", "both", "Start one half: workstation (grounding and reasoning) or robot (the rest)."),
    *MODEL_ARGUMENTS,
)


def task_nodes(
    values: Values, namespace: str, shared: Mapping[str, object], task: Mapping[str, object]
) -> list[Process]:
    """Grounding, the policy and the executive, which also gets the parameters in `task`."""
    grounding = {**shared, "encoder": values.text("encoder")}
    policy = {**shared, "checkpoint": values.path("checkpoint")}
    return [
        Process(
            "saga_grounding", "grounding", "saga_grounding.nodes.grounding", grounding, namespace, environment=_NO_SPIN
        ),
        Process("saga_policy", "policy", "saga_policy.nodes.policy", policy, namespace),
        Process("saga_executive", "executive", "saga_executive.nodes.executive", {**shared, **task}, namespace),
    ]


def placed(values: Values, *processes: Process) -> list[Process]:
    """Marks those that the `machine` argument leaves to the other machine."""
    machine = values.choice("machine", "both", "robot", "workstation")
    return [
        replace(each, here=machine in ("both", "workstation" if each.package in WORKSTATION_PACKAGES else "robot"))
        for each in processes
    ]


def processes(values: Values, folder: Path) -> list[Process]:
    simulated, name = values.flag("sim"), values.namespace("spot_name")
    if simulated == bool(values.text("hostname")) and values.text("machine") != "workstation":
        raise SagaError("pass either sim:=true for the simulator, or hostname:=ADDRESS for a real Spot")
    prefix, robot = f"{name}/" if name else "", folder / "robot"
    driver = {
        "hostname": values.text("hostname"),
        "simulator": str(robot) if simulated else "",
        "enable_motion": values.flag("enable_motion", when_empty=simulated),
        "allow_simulation_only": values.flag("allow_simulation_only"),
        "publish_sensors": values.choice("driver", "saga", "spot_ros2") == "saga",
        "frame_prefix": prefix,
    }
    scene = ["--run-dir", str(robot), "--referee", str(folder / REFEREE), "--seed", str(values.whole("seed"))]
    environment = {**ONE_THREAD, "LP_NUM_THREADS": "0"}
    simulator = Process(
        "saga_sim", "server", "saga_sim.server", arguments=scene, environment=environment, is_node=False
    )
    nodes = [
        *([simulator] if simulated else []),
        Process("saga_spot", "driver", "saga_spot.nodes.driver", driver, name),
        *task_nodes(values, name, {"frame_prefix": prefix}, {}),
    ]
    return [
        *placed(values, *nodes),
        *console(values, name, {"frame_prefix": prefix, "checkpoint": values.path("checkpoint")}),
        *rviz(values, name, f"{prefix}odom"),
    ]


GRAPH = Graph("spot", ARGUMENTS, processes)
