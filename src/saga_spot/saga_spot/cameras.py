"""Spot's colour images and the depth registered to them. A source that fails never costs us the others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import cv2
import numpy as np
from bosdyn.api.image_pb2 import Image, ImageRequest, ImageResponse
from bosdyn.client.image import ImageResponseError

from saga_core import poses
from saga_core.arrays import Array
from saga_core.cameras import Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_ros.registration import register
from saga_spot import geometry
from saga_spot.connection import TIMEOUT_SEC, Connection
from saga_spot.freshness import Repeats
from saga_spot.geometry import BODY, Message

BODY_CAMERAS = ("frontleft", "frontright", "left", "right", "back")
JPEG_QUALITY = 90
MAX_REGISTERED_WIDTH = 640
"""The hand's colour image may be 4208 pixels wide, while its depth sensor has 224."""


class Kind(Enum):
    """The value is the robot's name for that source of the hand, and of a body camera."""

    COLOR = "hand_color_image", "{}_fisheye_image"
    NATIVE_DEPTH = "hand_depth", "{}_depth"
    REGISTERED_DEPTH = "hand_depth_in_hand_color_frame", "{}_depth_in_visual_frame"


@dataclass(frozen=True)
class Source:
    """One stream of one camera."""

    camera: str
    kind: Kind

    @property
    def name(self) -> str:
        """What the robot calls it."""
        return self.kind.value[self.camera != "hand"].format(self.camera)

    @property
    def is_depth(self) -> bool:
        return self.kind is not Kind.COLOR


@dataclass(frozen=True, eq=False)
class View:
    """A sensor's calibration.

    Attributes:
        mount_from_camera: The mount is the wrist for the hand's sensors, and the body for the others.
        size: Width and height.
    """

    intrinsics: Intrinsics
    mount_from_camera: Pose
    size: tuple[int, int]

    def narrowed(self, width: int) -> "View":
        """The same view in at most that many columns."""
        if self.size[0] <= width:
            return self
        height = round(self.size[1] * width / self.size[0])
        intrinsics = self.intrinsics.scaled(width / self.size[0], height / self.size[1])
        return View(intrinsics, self.mount_from_camera, (width, height))


@dataclass(frozen=True, eq=False)
class Shot:
    """One image, in local time.

    Attributes:
        view: That of `pixels()`, which is the colour camera's for depth too.
        data: (H, W) uint16 millimetres with 0 for none, or the bytes of a JPEG file, grey or colour.
        native: The view of `data`, where that is depth still to be registered.
    """

    source: Source
    stamp: float
    view: View
    data: Array
    native: View | None = None

    def pixels(self) -> Array:
        """Depth in millimetres, (H, W, 3) BGR or (H, W) grey."""
        if native := self.native:
            color_from_depth = poses.invert(self.view.mount_from_camera) @ native.mount_from_camera
            return register(self.data, native.intrinsics, color_from_depth, self.view.intrinsics, self.view.size)
        pixels = self.data if self.source.is_depth else cv2.imdecode(self.data, cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise SagaError(f"{self.source.name} sent a damaged image", Code.NO_SENSOR_DATA)
        return pixels


class Cameras:
    """Fetches images. Native depth is a quarter of the traffic of depth that the robot has registered.

    Attributes:
        sources: Those of the named cameras that the robot has.
        depth_sources: One for each named camera, whether the robot has it or not.
        problems: For each source that is not delivering, why it is not.
    """

    def __init__(self, connection: Connection, cameras: Sequence[str], native_depth: bool = True) -> None:
        if unknown := [name for name in cameras if name not in ("hand", *BODY_CAMERAS)]:
            raise SagaError(f"Spot has no camera {unknown[0]!r}; choose from hand, {', '.join(BODY_CAMERAS)}")
        self._connection = connection
        with connection.explained():
            listed = {source.name for source in connection.client("image").list_image_sources(timeout=TIMEOUT_SEC)}
        kinds = Kind.NATIVE_DEPTH if native_depth else Kind.REGISTERED_DEPTH, Kind.COLOR
        wanted = [Source(camera, kind) for camera in dict.fromkeys(cameras) for kind in kinds]
        self.sources = [source for source in wanted if source.name in listed]
        self.depth_sources = [source for source in wanted if source.is_depth]
        self.problems: Mapping[Source, str] = {
            source: f"the robot has no source {source.name}; leave {source.camera} out of `cameras`"
            for source in wanted
            if source not in self.sources
        }
        self._requests = {source: _request(source) for source in self.sources}
        self._repeats = Repeats()
        self._color_views: dict[str, View] = {}

    def fetch(self, sources: Iterable[Source], timeout_sec: float = TIMEOUT_SEC) -> list[Shot]:
        """The new images of those sources, in one call, colour first. An image that was returned before is left out.

        A camera's first native depth comes with a colour image, whose calibration it is registered to.
        """
        wanted = list(sources)
        uncalibrated = [s.camera for s in wanted if s.kind is Kind.NATIVE_DEPTH and s.camera not in self._color_views]
        wanted += [Source(camera, Kind.COLOR) for camera in uncalibrated]
        asked = sorted((s for s in dict.fromkeys(wanted) if s in self._requests), key=lambda s: s.is_depth)
        if not asked:
            return []
        with self._connection.explained():
            try:
                requests = [self._requests[source] for source in asked]
                responses = self._connection.client("image").get_image(requests, timeout=timeout_sec)
            except ImageResponseError as error:  # Raised for any one failure, with every response inside.
                responses = error.response.image_responses
        shots, problems = [], {source: text for source, text in self.problems.items() if source not in asked}
        for source, response in zip(asked, responses, strict=True):
            try:
                shots.append(self._in_color_view(self._read(source, response)))
            except SagaError as error:
                problems[source] = str(error)
        self.problems = problems
        return shots

    def _read(self, source: Source, response: Message) -> Shot:
        if response.status == ImageResponse.STATUS_UNSUPPORTED_PIXEL_FORMAT_REQUESTED:
            # Firmware that knows no fallback formats sends its own format when asked for none.
            self._requests[source].ClearField("pixel_format")
        if response.status != ImageResponse.STATUS_OK:
            raise SagaError(f"{source.name} failed with {ImageResponse.Status.Name(response.status)}")
        shot, image = response.shot, response.shot.image
        data = image.data
        self._repeats.check(source.name, shot.acquisition_time.ToNanoseconds(), data if source.is_depth else b"")
        pinhole = response.source.pinhole.intrinsics
        focal, centre = pinhole.focal_length, pinhole.principal_point
        if not (focal.x > 0 and focal.y > 0):
            raise SagaError(f"{source.name} has no pinhole calibration")
        tree = shot.transforms_snapshot
        mount = (geometry.wrist_name(tree) or geometry.WRIST_NAMES[0]) if source.camera == "hand" else BODY
        view = View(
            Intrinsics(focal.x, focal.y, centre.x, centre.y),
            geometry.lookup(tree, mount, shot.frame_name_image_sensor),
            (image.cols, image.rows),
        )
        pixels = _depth_mm(data, response) if source.is_depth else np.frombuffer(data, np.uint8)
        return Shot(source, self._connection.local_time(shot.acquisition_time), view, pixels)

    def _in_color_view(self, shot: Shot) -> Shot:
        camera, kind = shot.source.camera, shot.source.kind
        if kind is Kind.COLOR:
            self._color_views[camera] = shot.view.narrowed(MAX_REGISTERED_WIDTH)
        if kind is not Kind.NATIVE_DEPTH:
            return shot
        if camera not in self._color_views:
            color = Source(camera, Kind.COLOR).name
            raise SagaError(f"{shot.source.name} cannot be registered until {color} has sent an image")
        return replace(shot, view=self._color_views[camera], native=shot.view)


def _request(source: Source) -> Message:
    if source.is_depth:
        return ImageRequest(image_source_name=source.name, image_format=Image.FORMAT_RAW)
    return ImageRequest(
        image_source_name=source.name,
        image_format=Image.FORMAT_JPEG,
        quality_percent=JPEG_QUALITY,
        pixel_format=Image.PIXEL_FORMAT_RGB_U8,
        fallback_formats=[Image.PIXEL_FORMAT_GREYSCALE_U8],
    )


def _depth_mm(data: bytes, response: Message) -> Array:
    """Robots report 1000 or 999 units a metre, or leave the scale out. Both 0 and 65535 mean no depth."""
    image = response.shot.image
    if not data or len(data) != 2 * image.rows * image.cols:
        raise SagaError(f"{response.source.name} sent {len(data)} bytes for {image.cols}x{image.rows} pixels")
    raw = np.frombuffer(data, "<u2").reshape(image.rows, image.cols)
    scale = 1000 / response.source.depth_scale if response.source.depth_scale > 0 else 1.0
    known = cv2.threshold(raw, 65534, 0, cv2.THRESH_TOZERO_INV)[1]
    return known if scale == 1 else cv2.addWeighted(known, scale, known, 0, 0)
