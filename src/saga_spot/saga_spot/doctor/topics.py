"""Checks of a robot's topics, from what was heard of them."""

import statistics
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from saga_core.errors import SagaError
from saga_ros import images, topics
from saga_ros.assembly import QUEUE, Assembler
from saga_ros.topics import CameraTopics, Layout
from saga_ros.transforms import frame_of, to_seconds
from saga_spot.doctor.findings import Finding, Level, depth_fill
from saga_spot.freshness import Repeats

DEPTH_HZ, COLOR_HZ, STATE_HZ = (1.0, 4.0), (0.0, 1.0), (2.0, 10.0)
"""Below the first rate tasks fail, and below the second they suffer."""
LATE_SEC, OLD_SEC, FUTURE_SEC = 0.25, 0.5, 0.05
REPEATS = 4
"""A healthy camera that is polled faster than it runs repeats an image fewer times than this."""


@dataclass(frozen=True)
class Publisher:
    node: str
    type_name: str
    reliable: bool
    latched: bool


@dataclass
class Heard:
    """One topic while it was listened to.

    Attributes:
        arrivals: For each stamp, in seconds, the local time at which it first came.
    """

    messages: deque[Any]
    publishers: Sequence[Publisher] = ()
    arrivals: dict[float, float] = field(default_factory=dict)

    @classmethod
    def of(cls, type_name: str) -> "Heard":
        return cls(deque(maxlen=QUEUE if type_name == topics.IMAGE else 10_000))

    def add(self, message: Any, now: float) -> None:
        self.messages.append(message)
        for stamped in getattr(message, "transforms", [message])[:1]:
            self.arrivals.setdefault(to_seconds(stamped.header.stamp), now)


@dataclass(frozen=True)
class Survey:
    """`heard` has each topic of the layout. `published` names all those of the namespace, relative to it."""

    layout: Layout
    heard: Mapping[str, Heard]
    published: frozenset[str]
    ended: float


def examine(survey: Survey) -> Iterator[Finding]:
    layout = survey.layout
    rates = {layout.tf: STATE_HZ, topics.JOINT_STATES: STATE_HZ}
    for camera in layout.cameras:
        rates |= {camera.depth: DEPTH_HZ, camera.color: COLOR_HZ}
    for topic, type_name in layout.topics(color=True).items():
        if fault := _fault(survey, topic, type_name):
            yield Finding(Level.FAIL, topic, fault)
        elif topic in rates:
            yield _rate(survey, topic, *rates[topic])
    if topics.CLOCK in survey.published:
        yield Finding(Level.WARN, topics.CLOCK, "something publishes simulated time; is a bag playing in this domain?")
    yield from _stamps(survey, list(rates))
    yield from _tree(survey)
    for camera in layout.cameras:
        yield from _camera(survey, camera)


def _fault(survey: Survey, topic: str, type_name: str) -> str:
    heard, layout = survey.heard[topic], survey.layout
    if not heard.publishers:
        return f"nothing publishes it; {_substitute(survey, topic) or 'check the driver and its cameras'}"
    for publisher in heard.publishers:
        if publisher.type_name != type_name:
            return f"{publisher.node} publishes {publisher.type_name}, not {type_name}"
        if topic == layout.tf_static and not (publisher.latched and publisher.reliable):
            return f"the QoS of {publisher.node} must be reliable and transient local, or its frames reach no node"
    if len(heard.publishers) > 1 and type_name in (topics.IMAGE, topics.CAMERA_INFO):
        return f"{' and '.join(publisher.node for publisher in heard.publishers)} both publish it; stop one"
    if not heard.messages:
        fix = "check that node's log and, between machines, the firewall and DDS's buffer sizes"
        return f"{heard.publishers[0].node} offers it, but nothing came; {fix}"
    return ""


def _substitute(survey: Survey, topic: str) -> str:
    """The setting of spot_ros2 that explains why there is another topic in this one's place."""
    for camera in survey.layout.cameras:
        other = CameraTopics.spot(camera.name, registered=False, compressed=True)
        if topic in (camera.depth, camera.depth_info) and other.depth in survey.published:
            return f"there is only {other.depth}, so give spot_ros2 depth_registered_mode:=from_nodelets"
        if topic == camera.color and other.color in survey.published:
            return f"there is only {other.color}, so give spot_ros2 uncompress_images:=true"
    return ""


def _rate(survey: Survey, topic: str, least_hz: float, good_hz: float) -> Finding:
    """New stamps a second. A silence of over a second at the end counts too."""
    heard = survey.heard[topic]
    times = list(heard.arrivals.values()) or [survey.ended]
    rate_hz = (len(times) - 1) / max(max(times[-1], survey.ended - 1) - times[0], 1e-3)
    publisher = heard.publishers[0]
    qos = f"{'reliable' if publisher.reliable else 'best effort'}{', transient local' * publisher.latched}"
    text = f"{rate_hz:.1f} Hz from {publisher.node} ({qos})"
    if rate_hz >= good_hz:
        return Finding(Level.OK, topic, text)
    fix = f"{good_hz:g} Hz or more is wanted, so use Ethernet and fewer cameras, and check the load"
    return Finding(Level.FAIL if rate_hz < least_hz else Level.WARN, topic, f"{text}; {fix}")


def _stamps(survey: Survey, stamped: Sequence[str]) -> Iterator[Finding]:
    ages = {
        topic: statistics.median(arrival - stamp for stamp, arrival in arrivals.items())
        for topic in stamped
        if (arrivals := survey.heard[topic].arrivals)
    }
    if not ages:
        return
    youngest, oldest = min(ages, key=lambda topic: ages[topic]), max(ages, key=lambda topic: ages[topic])
    fix = "synchronise this machine's clock with that of the driver's machine, for example with chrony"
    if ages[youngest] < -FUTURE_SEC:
        yield Finding(Level.FAIL, "clock skew", f"{youngest} is stamped {-ages[youngest]:.2f} s in the future; {fix}")
        return
    age = ages[oldest]
    level = Level.OK if age <= LATE_SEC else Level.WARN if age <= OLD_SEC else Level.FAIL
    advice = "" if level is Level.OK else f"; check the network and the load, or {fix}"
    yield Finding(level, "clock skew", f"the latest topic, {oldest}, is {age:.2f} s old when it comes{advice}")


def _tree(survey: Survey) -> Iterator[Finding]:
    layout, frames = survey.layout, survey.layout.frames
    sources: dict[str, set[tuple[str, str]]] = {}
    for topic in (layout.tf, layout.tf_static):
        for message in survey.heard[topic].messages:
            for edge in message.transforms:
                sources.setdefault(edge.child_frame_id, set()).add((frame_of(edge), topic))
    for child, parents in sources.items():
        said = " and ".join(f"from {parent} on {topic}" for parent, topic in sorted(parents))
        if len(parents) > 1:
            yield Finding(Level.FAIL, f"frame {child}", f"it hangs {said}; stop one of the publishers")
        elif child in (frames.wrist, frames.hand) and parents.pop()[1] == layout.tf_static:
            yield Finding(Level.FAIL, f"frame {child}", f"it moves, but hangs {said}; stop that publisher")
    bodies = [frame for frame in sources if frame.endswith(topics.FrameNames.body)]
    if bodies and frames.body not in bodies:
        fix = "give the driver a spot_name, and no other prefix for its frames"
        yield Finding(Level.FAIL, f"frame {frames.body}", f"there is only {bodies[0]}; {fix}")


def _camera(survey: Survey, camera: CameraTopics) -> Iterator[Finding]:
    """Whether its depth is alive, and can be placed in the world just as the nodes place it."""
    layout, depth = replace(survey.layout, cameras=(camera,)), list(survey.heard[camera.depth].messages)
    if not depth:
        return
    try:
        yield depth_fill(camera.name, images.to_depth_mm(depth[-1]))
        if len(depth) > REPEATS:
            repeats = Repeats()
            for image in (depth[-1 - REPEATS], depth[-1]):
                repeats.check(camera.depth, to_seconds(image.header.stamp), image.data.tobytes())
    except SagaError as error:
        yield Finding(Level.FAIL, f"{camera.name} depth", str(error))
        return
    assembler = Assembler(layout, color=bool(survey.heard[camera.color].messages))
    for topic in layout.topics(assembler.color):
        for message in survey.heard[topic].messages:
            assembler.add(topic, message)
    subject = f"{camera.name} transforms"
    if assembler.take(final=True):
        yield Finding(Level.OK, subject, f"its images, the body and the hand are placed in {layout.frames.fixed}")
    else:
        yield Finding(Level.FAIL, subject, str(assembler.waiting_for()))
