"""The console node's parameters."""

from dataclasses import dataclass

from saga_ros.nodes.sensors import FeedParameters
from saga_ros.parameters import parameter


@dataclass(frozen=True)
class Parameters(FeedParameters):
    host: str = parameter("127.0.0.1", "The address to listen on. Any but loopback needs a token.")
    port: int = parameter(8080, "The port to listen on; 0 for any that is free.")
    page_timeout_sec: float = parameter(1.5, "A motion stops when its page is silent for this long.", positive=True)
    view_rate_hz: float = parameter(2.5, "How often, at most, pictures and the cloud are sent.", positive=True)
    color: bool = parameter(True, "False shows depth alone, which spares the robot's link and leaves a bag paused.")
    folder: str = parameter("outputs/console", "Where demonstrations and tuned tasks are kept.")
    checkpoint: str = parameter("", "The policy that tasks are tuned for; empty for the shipped weights.")
    has_robot: bool = parameter(True, "False for recorded data: there is then no driver, and nothing to teach.")
    has_reasoner: bool = parameter(False, "For the fsd graph: offer FSD's plans and points, and begin with plans.")
    icub_only: bool = parameter(False, "For the iCub's graphs: `cameras` are the iCub's, and there are no tasks.")
    icub_namespace: str = parameter("", "The namespace of the iCub's graph.")
