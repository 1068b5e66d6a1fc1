"""What `saga do` takes from the graph to make a task: a click in RViz, a picture, a tool use that the iCub saw."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from saga_interfaces.msg import ToolUse
from sensor_msgs.msg import Image

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Click, Prompt, Subtask
from saga_executive.clicks import click_at
from saga_executive.clients.operator import say
from saga_executive.clients.tasks import PATIENCE_SEC
from saga_executive.offers import offer
from saga_ros import icub, images, names, topics
from saga_ros.clients.session import Session, absolute
from saga_ros.nodes import qos
from saga_ros.nodes.sensors import Feed, FeedParameters
from saga_ros.transforms import frame_of


def clicked(session: Session, role: str) -> Click:
    say(f"Click {role} in RViz, with the Publish Point tool.")
    message = _next(session, PointStamped, names.CLICKED_POINT)
    prefix, slash, fixed = frame_of(message).rpartition("/")
    params = FeedParameters(frame_prefix=prefix + slash, fixed_frame=fixed, require_all_cameras=False)
    snapshots: list[Snapshot] = []
    feed = Feed(session.node, params, False, snapshots.append)
    try:
        session.wait(lambda: snapshots, PATIENCE_SEC)
    except SagaError:
        raise feed.lack() from None
    finally:
        feed.close()
    return click_at(snapshots[-1], np.array([message.point.x, message.point.y, message.point.z]))


def picture(session: Session) -> Array:
    return images.to_rgb(_next(session, Image, topics.CameraTopics.spot("hand").color, PATIENCE_SEC))


def watched(session: Session, namespace: str, thing: Prompt) -> Subtask:
    """The subtask for the next tool use that the classifier in a namespace recognises."""
    topic = f"{absolute(namespace).rstrip('/')}/{icub.TOOL_USE}"
    say(f"Use a tool in front of the iCub; listening on {topic}.")
    while (use := _next(session, ToolUse, topic)).status != ToolUse.RECOGNIZED:
        say(f"{use.text}; try again.")
    say(f"The iCub saw: {use.text}.")
    return offer(use.tool, use.action, use.viewpoint, thing)


def _next(session: Session, kind: Any, topic: str, timeout_sec: float = np.inf) -> Any:
    messages: list[Any] = []
    subscription = session.node.create_subscription(kind, topic, messages.append, qos.sensor(1))
    try:
        return session.wait(lambda: messages, timeout_sec, topic)[0]
    finally:
        session.node.destroy_subscription(subscription)
