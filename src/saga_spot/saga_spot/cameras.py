"""Spot's colour images and the depth registered to them. A source that fails never costs us the others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from bosdyn.api.image_pb2 import Image, ImageRequest, ImageResponse
from bosdyn.client.image import ImageResponseError

from saga_core.arrays import Array
from saga_core.cameras import Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.poses import Pose
from saga_spot import geometry
from saga_spot.connection import TIMEOUT_SEC, Connection
from saga_spot.geometry import BODY, Message

BODY_CAMERAS = ("frontleft", "frontright", "left", "right", "back")
JPEG_QUALITY = 90


@dataclass(frozen=True)
class Source:
    """One stream of one camera."""

    camera: str
    is_depth: bool

    @property
    def name(self) -> str:
        """What the robot calls it."""
        if self.camera == "hand":
            return "hand_depth_in_hand_color_frame" if self.is_depth else "hand_color_image"
        return f"{self.camera}_depth_in_visual_frame" if self.is_depth else f"{self.camera}_fisheye_image"


@dataclass(frozen=True, eq=False)
class Shot:
    """One image, in local time.

    Attributes:
        mount_from_camera: The mount is the wrist for the hand's camera, and the body for the others.
        size: Width and height.
        data: (H, W) uint16 millimetres with 0 for none, or the bytes of a JPEG file, grey or colour.
    """

    source: Source
    stamp: float
    intrinsics: Intrinsics
    mount_from_camera: Pose
    size: tuple[int, int]
    data: Array

    def pixels(self) -> Array:
        """Depth in millimetres, (H, W, 3) BGR or (H, W) grey."""
        pixels = self.data if self.source.is_depth else cv2.imdecode(self.data, cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise SagaError(f"{self.source.name} sent a damaged image", Code.NO_SENSOR_DATA)
        return pixels


class Cameras:
    """Fetches images. `problems` says for each source that is not delivering why it is not."""

    def __init__(self, connection: Connection, cameras: Sequence[str]) -> None:
        if unknown := [name for name in cameras if name not in ("hand", *BODY_CAMERAS)]:
            raise SagaError(f"Spot has no camera {unknown[0]!r}; choose from hand, {', '.join(BODY_CAMERAS)}")
        self._connection = connection
        with connection.explained():
            listed = {source.name for source in connection.client("image").list_image_sources(timeout=TIMEOUT_SEC)}
        wanted = [Source(camera, is_depth) for camera in dict.fromkeys(cameras) for is_depth in (True, False)]
        self.sources = [source for source in wanted if source.name in listed]
        self.problems: Mapping[Source, str] = {
            source: f"the robot has no source {source.name}; leave {source.camera} out of `cameras`"
            for source in wanted
            if source not in self.sources
        }
        self._requests = {source: _request(source) for source in self.sources}
        self._last: dict[Source, tuple[int, bytes]] = {}

    def fetch(self, sources: Iterable[Source], timeout_sec: float = TIMEOUT_SEC) -> list[Shot]:
        """The new images of those sources, in one call. An image that was returned before is left out."""
        asked = [source for source in sources if source in self._requests]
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
                shots.append(self._read(source, response))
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
        stamp, data = shot.acquisition_time.ToNanoseconds(), image.data
        (last_stamp, last_data), self._last[source] = self._last.get(source, (None, b"")), (stamp, data)
        # Live depth is noisy, so only an empty image comes twice.
        if stamp == last_stamp or (source.is_depth and data == last_data and data.strip(b"\x00\xff")):
            raise SagaError(f"{source.name} is frozen: it repeats its last image")
        pinhole = response.source.pinhole.intrinsics
        focal, centre = pinhole.focal_length, pinhole.principal_point
        if not (focal.x > 0 and focal.y > 0):
            raise SagaError(f"{source.name} has no pinhole calibration")
        tree = shot.transforms_snapshot
        mount = (geometry.wrist_name(tree) or geometry.WRIST_NAMES[0]) if source.camera == "hand" else BODY
        return Shot(
            source,
            self._connection.local_time(shot.acquisition_time),
            Intrinsics(focal.x, focal.y, centre.x, centre.y),
            geometry.lookup(tree, mount, shot.frame_name_image_sensor),
            (image.cols, image.rows),
            _depth_mm(data, response) if source.is_depth else np.frombuffer(data, np.uint8),
        )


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
