"""The optional parts of an installation, and the one line that tells how to add a missing one."""

import shlex
import sys
from importlib.util import find_spec

from saga_core.errors import SagaError

EXTRAS = {
    "ros": (
        "rclpy",
        "diagnostic_msgs",
        "geometry_msgs",
        "lifecycle_msgs",
        "nav_msgs",
        "rcl_interfaces",
        "rosgraph_msgs",
        "sensor_msgs",
        "std_msgs",
        "std_srvs",
    ),
    "spot": ("bosdyn", "google", "grpc"),
    "sim": ("mujoco", "av", "cryptography"),
    "console": ("viser",),
    "ray": ("ray",),
    "datasets": ("pyarrow", "zarr"),
    "resnet": ("torchvision",),
}
"""For each extra in pyproject.toml, the modules that our code imports from it. The first stands for the extra."""

_GENERATED = ("saga_interfaces", "tf2_msgs")


def require(*extras: str) -> None:
    """Refuse before any work has begun, naming all that are missing at once."""
    if missing := [extra for extra in dict.fromkeys(extras) if find_spec(EXTRAS[extra][0]) is None]:
        raise _refusal(missing)


def explain(error: ModuleNotFoundError) -> SagaError | None:
    """The refusal for a failed import, if an extra would mend it."""
    module = (error.name or "").partition(".")[0]
    if module in _GENERATED:
        return _refusal(["ros"])
    extra = next((extra for extra, modules in EXTRAS.items() if module in modules), None)
    return _refusal([extra]) if extra and (error.name == module or find_spec(module) is None) else None


def _refusal(extras: list[str]) -> SagaError:
    line = shlex.join([sys.executable, "-m", "pip", "install", f"saga-ros2[{','.join(extras)}]"])
    own_ros = "; with a ROS 2 of your own, source it in place of the ros extra" if "ros" in extras else ""
    return SagaError(f"this needs the {' and '.join(extras)} extra{'s' * (len(extras) > 1)}: run {line}{own_ros}")
