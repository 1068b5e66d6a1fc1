"""Which of a bag's topics make up RGB-D cameras."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from saga_bags.mapping import TopicMapping
from saga_core.errors import Code, SagaError
from saga_ros.topics import CAMERA_INFO, CAMERAS, COMPRESSED_IMAGE, IMAGE, TRANSPORTS, CameraTopics

_TRANSPORT = "|".join(TRANSPORTS)
_REGISTERED = ("depth_registered", "aligned_depth_to_color", "depth_to_rgb")
_DEPTH = (*_REGISTERED, "depth")
"""In order of preference."""
_SPOT = re.compile(rf"(?P<at>.*)/(?P<kind>camera|depth_registered|depth)/(?P<name>\w+)/(image|(image/)?({_TRANSPORT}))")
_REALSENSE = re.compile(rf"(?P<at>.*)/(?P<kind>color|rgb|{'|'.join(_DEPTH)})/image\w*(/({_TRANSPORT}))?")


@dataclass(frozen=True)
class Cameras:
    """The cameras of one robot or device, and why any others of its cameras are of no use."""

    namespace: str
    usable: tuple[CameraTopics, ...]
    left_out: tuple[str, ...] = ()


def find_cameras(types: Mapping[str, str], mapping: TopicMapping) -> Cameras:
    """Those that the mapping names; or else those laid out as by spot_ros2 or realsense-ros."""
    if mapping.cameras:
        named = tuple(_camera(types, name, **topics) for name, topics in mapping.cameras.items())
        return Cameras(mapping.namespace or "", named)
    found = _by_namespace(types)
    if mapping.namespace is not None:
        inside = {at: cameras for at, cameras in found.items() if at.startswith(f"{mapping.namespace}/")}
        found = {mapping.namespace: found[mapping.namespace]} if mapping.namespace in found else inside
    complete = [cameras for cameras in found.values() if cameras.usable]
    if len(complete) > 1:
        names = [cameras.namespace or "/" for cameras in complete]
        fix = f"choose in a topic mapping (--config) with `namespace: {names[0]}`, or list the cameras there"
        raise SagaError(f"there are cameras under {' and '.join(names)}; {fix}")
    if complete:
        return complete[0]
    if found:
        raise SagaError(next(iter(found.values())).left_out[0], Code.NO_SENSOR_DATA)
    under = f" under {mapping.namespace}" if mapping.namespace else ""
    problem = f"found no colour and depth topics of a known layout{under}; name them in a topic mapping (--config)"
    raise SagaError(f"{problem}; {_listed(types, IMAGE, COMPRESSED_IMAGE)}", Code.NO_SENSOR_DATA)


def require_topic(types: Mapping[str, str], topic: str, what: str, *kinds: str) -> str:
    if types.get(topic) not in kinds:
        has = f"{topic} holds {types[topic]}" if topic in types else f"there are no messages on {topic}"
        raise SagaError(f"no {what}: {has}; {_listed(types, *kinds)}", Code.NO_SENSOR_DATA)
    return topic


def topics_above(topics: Iterable[str], namespace: str, ending: str) -> list[str]:
    """Those that consist of `ending` in this namespace, or in one that holds it."""
    return [topic for topic in topics if f"{namespace}/".startswith(topic.removesuffix(ending) + "/")]


def _by_namespace(types: Mapping[str, str]) -> dict[str, Cameras]:
    streams: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    images = [topic for topic, kind in types.items() if kind in (IMAGE, COMPRESSED_IMAGE)]
    # Raw images come first; and depth is only sometimes lossless on the transport named "compressed".
    for topic in sorted(images, key=lambda name: (types[name] != IMAGE, name.endswith("/compressed"), name)):
        if match := _SPOT.fullmatch(topic) or _REALSENSE.fullmatch(topic):
            name = match.groupdict().get("name") or match["at"].rpartition("/")[2] or "camera"
            streams[match["at"]][name].setdefault(match["kind"] if match["kind"] in _DEPTH else "color", topic)
    found = {}
    for namespace, cameras in sorted(streams.items()):
        usable, left_out = {}, {}
        for name, topics in sorted(cameras.items()):
            try:
                usable[name] = _complete(types, name, topics)
            except SagaError as error:
                left_out[name] = str(error)
        # Spot's side and back cameras serve only where its hand and front cameras do not.
        names = CAMERAS if any(name in usable for name in CAMERAS) else tuple(sorted(cameras))
        found[namespace] = Cameras(
            namespace,
            tuple(usable[name] for name in names if name in usable),
            tuple(left_out[name] for name in names if name in left_out),
        )
    return found


def _complete(types: Mapping[str, str], name: str, topics: Mapping[str, str]) -> CameraTopics:
    depth = next((topics[kind] for kind in _DEPTH if kind in topics), None)
    if depth is None or "color" not in topics:
        lacking, has = ("depth", topics["color"]) if depth is None else ("colour", depth)
        fix = f"record its {lacking} topic too, or name it in a topic mapping (--config)"
        raise SagaError(f"camera {name} has no {lacking} images to go with {has}; {fix}", Code.NO_SENSOR_DATA)
    return _camera(types, name, topics["color"], depth)


def _camera(
    types: Mapping[str, str], name: str, color: str, depth: str, color_info: str = "", depth_info: str = ""
) -> CameraTopics:
    require_topic(types, color, f"colour for camera {name}", IMAGE, COMPRESSED_IMAGE)
    require_topic(types, depth, f"depth for camera {name}", IMAGE, COMPRESSED_IMAGE)
    if color == depth:
        raise SagaError(f"camera {name} has {color} as both its colour and its depth")
    infos = [color_info or _info_beside(color), depth_info or _info_beside(depth)]
    if any(f"/{kind}/" in depth for kind in _REGISTERED):
        # Registered depth has the colour image's geometry, so either calibration serves both.
        shared = next((info for info in infos if info in types), infos[0])
        infos = [
            info if given or info in types else shared
            for info, given in zip(infos, (color_info, depth_info), strict=True)
        ]
    color_info, depth_info = (
        require_topic(types, info, f"calibration for camera {name}", CAMERA_INFO) for info in infos
    )
    return CameraTopics(name, color, color_info, depth, depth_info)


def _info_beside(topic: str) -> str:
    return re.sub(rf"(/(image\w*/)?({_TRANSPORT})|/[^/]+)$", "/camera_info", topic, count=1)


def _listed(types: Mapping[str, str], *kinds: str) -> str:
    topics, kind = sorted(topic for topic in types if types[topic] in kinds), kinds[0].rpartition("/")[2]
    if not topics:
        return f"there are no {kind} topics"
    return f"the {kind} topics are {', '.join(topics[:8])}{' and more' * (len(topics) > 8)}"
