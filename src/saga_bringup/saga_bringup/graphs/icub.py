"""An iCub's cameras as ROS topics, and the classifier of tools and actions that watches them."""

from pathlib import Path

from saga_bringup.description import CONSOLE_ARGUMENTS, Argument, Graph, Process, Values, console
from saga_core.errors import SagaError
from saga_ros.icub import CAMERAS

MODEL = Argument("model", "", "A checkpoint of `saga tool train`, or one of the paper's.")
CHOSEN_CAMERAS = Argument("cameras", "", f"Some of {', '.join(CAMERAS)}, with commas; left unless given.")
ARGUMENTS = (
    MODEL,
    CHOSEN_CAMERAS,
    *(Argument(f"{camera}_port", "", f"The YARP port of camera {camera}, if not the usual one.") for camera in CAMERAS),
    Argument("calibration", "", "The robot's icubEyes.ini."),
    Argument("yarp_python", "", "The command that starts a Python with YARP's bindings, if this one has none."),
    Argument("bridge", "true", "False where something else publishes the images, such as `ros2 bag play`."),
    Argument("namespace", "", "The namespace of its nodes."),
    *CONSOLE_ARGUMENTS,
)


def listed(values: Values, name: str) -> list[str] | str:
    """From `a,b` or `[a, b]`. Empty text stands for a list that was not given."""
    return values.text(name).translate(str.maketrans("[],'\"", "     ")).split() or ""


def classifier(values: Values, namespace: str) -> Process:
    parameters = {"model": values.path("model"), "cameras": listed(values, "cameras")}
    return Process("saga_tool_use", "classifier", "saga_tool_use.nodes.classifier", parameters, namespace)


def icub_console(values: Values, namespace: str) -> list[Process]:
    parameters = {"icub_only": True, "icub_namespace": namespace, "cameras": listed(values, "cameras")}
    return console(values, namespace, parameters)


def processes(values: Values, folder: Path) -> list[Process]:
    """Without a model only the bridge runs, as for recording the first trials."""
    namespace, bridged = values.namespace("namespace"), values.flag("bridge", when_empty=True)
    if not bridged and not values.text("model"):
        raise SagaError("with bridge:=false there is nothing to start but the classifier; add model:=FILE")
    parameters = {
        "cameras": listed(values, "cameras"),
        "calibration": values.path("calibration"),
        "yarp_python": values.text("yarp_python"),
        **{f"ports.{camera}": values.text(f"{camera}_port") for camera in CAMERAS},
    }
    bridge = Process("saga_icub", "camera_bridge", "saga_icub.nodes.camera_bridge", parameters, namespace)
    classifiers = [classifier(values, namespace)] if values.text("model") else []
    return [*([bridge] if bridged else []), *classifiers, *icub_console(values, namespace)]


GRAPH = Graph("icub", ARGUMENTS, processes)
