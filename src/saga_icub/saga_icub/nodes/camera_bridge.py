"""Publishes an iCub's YARP image ports as ROS topics. It only reads, and connects only the cameras asked for."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor_msgs.msg import CameraInfo, Image

from saga_core.errors import SagaError
from saga_icub import pixels, reader
from saga_icub.calibration import Calibration
from saga_icub.supervisor import RawFrame, Supervisor, interpreter
from saga_ros import icub, images
from saga_ros.nodes.base import ERROR, OK, WARN, Health, SagaNode, run
from saga_ros.parameters import parameter
from saga_ros.transforms import set_stamp


@dataclass(frozen=True)
class Ports:
    left: str = "/icub/cam/left"
    right: str = "/icub/cam/right"
    color: str = "/depthCamera/rgbImage:o"
    depth: str = "/depthCamera/depthImage:o"


@dataclass(frozen=True)
class Frames:
    left: str = "l_eye_optical_frame"
    right: str = "r_eye_optical_frame"
    color: str = "realsense_optical_frame"
    depth: str = "realsense_optical_frame"


@dataclass(frozen=True)
class Parameters:
    cameras: tuple[str, ...] = parameter(("left",), "Which of left, right, color and depth to connect.")
    ports: Ports = parameter(Ports(), "The YARP port that sends this camera's images.")  # noqa: RUF009
    frames: Frames = parameter(Frames(), "The frame id of this camera's images.")  # noqa: RUF009
    calibration: str = parameter("", "The robot's icubEyes.ini. Without it, camera_info is marked uncalibrated.")
    bayer: str = parameter("grbg", "The Bayer order of a mono stream: grbg, bggr, gbrg, rggb, or none for grey.")
    carrier: str = parameter("fast_tcp", "The YARP carrier, such as fast_tcp, tcp or mjpeg.")
    yarp_python: str = parameter("", "The command that starts a Python with YARP's bindings; by default, this one.")
    stale_sec: float = parameter(2.0, "A camera that sends nothing for this long is connected anew.", positive=True)


class Camera:
    """One port's publishers and health."""

    def __init__(self, node: "CameraBridge", name: str, calibration: Calibration | None, python: list[str]) -> None:
        params = node.params
        self._node, self._name, self._calibration = node, name, calibration
        self._port, self._frame = getattr(params.ports, name), getattr(params.frames, name)
        self._images = node.create_publisher(Image, icub.IMAGE.format(camera=name), 5)
        self._infos = node.create_publisher(CameraInfo, icub.CAMERA_INFO.format(camera=name), 5)
        self._info, self._refusal, self._stamped = CameraInfo(), "", True
        self.supervisor = Supervisor(python, self._port, params.carrier, params.stale_sec, self._publish)

    def health(self) -> Health:
        source = self.supervisor
        age = None if source.frame_time is None else round(time.monotonic() - source.frame_time, 2)
        figures = {
            "frames": source.frames,
            "missed": source.missed,
            "age_sec": age,
            "restarts": source.restarts,
            "reader_pid": source.pid,
        }
        if age is None:
            level, line = ERROR, f"no frame yet: {source.status}"
        elif age > self._node.params.stale_sec:
            level, line = ERROR, f"no frame for {age:.0f} s: {source.status}"
        elif self._refusal:
            level, line = ERROR, self._refusal
        elif not self._stamped:
            level, line = WARN, f"{self._port} sends no time stamps, so frames carry their arrival time"
        else:
            level, line = OK if source.status == reader.STREAMING else WARN, source.status
        return level, f"{self._name}: {line}", {f"{self._name}.{key}": value for key, value in figures.items()}

    def _publish(self, frame: RawFrame) -> None:
        try:
            image = pixels.fill(Image(), frame, self._name == "depth", self._node.params.bayer)
            image.header.frame_id = self._frame
            set_stamp(image.header.stamp, frame.stamp or self._node.now())
            if (self._info.width, self._info.height) != (frame.width, frame.height):
                self._info = self._describe(frame.width, frame.height)
            self._info.header = image.header
            self._images.publish(image)
            self._infos.publish(self._info)
            self._refusal, self._stamped = "", frame.stamp is not None
        except SagaError as error:
            self._refusal = str(error)
        except Exception as error:  # This is the supervisor's thread, whose death nobody would notice.
            self._node.fail(error)

    def _describe(self, width: int, height: int) -> Any:
        if self._calibration is None:
            return CameraInfo(width=width, height=height)
        info = images.set_camera_info(CameraInfo(), self._calibration.at(width, height), width, height)
        if "camcalib" not in self._port.lower():  # That module has removed the distortion.
            info.d = list(self._calibration.distortion)
        return info


class CameraBridge(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("camera_bridge", Parameters(), **options)
        self.cameras: dict[str, Camera] = {}
        self._troubled = False

    def configure(self) -> None:
        params = self.params
        if not params.cameras or not set(params.cameras) <= set(icub.CAMERAS):
            raise SagaError(f"cameras takes some of {', '.join(icub.CAMERAS)}, not {list(params.cameras)}")
        if params.bayer not in icub.BAYER_ORDERS:
            raise SagaError(f"bayer is one of {', '.join(icub.BAYER_ORDERS)}, not {params.bayer!r}")
        for name in params.cameras:
            if not (port := getattr(params.ports, name)).startswith("/") or len(port.split()) > 1:
                raise SagaError(f"ports.{name} is {port!r}; a YARP port starts with / and has no blanks")
        eyes = {"left", "right"} & set(params.cameras) if params.calibration else set()
        self._calibrations = {eye: Calibration.read(Path(params.calibration).expanduser(), eye) for eye in eyes}
        self._python = interpreter(params.yarp_python)

    def activate(self) -> None:
        names = dict.fromkeys(self.params.cameras)
        self.cameras = {name: Camera(self, name, self._calibrations.get(name), self._python) for name in names}
        self.every(3.0, self._log_trouble)

    def deactivate(self) -> None:
        for camera in self.cameras.values():
            camera.supervisor.stop()
        for camera in self.cameras.values():
            camera.supervisor.join()

    def health(self) -> Health:
        levels, lines, figures = zip(*(camera.health() for camera in self.cameras.values()), strict=True)
        return max(levels), "; ".join(lines), {key: value for each in figures for key, value in each.items()}

    def _log_trouble(self) -> None:
        level, line, _ = self.health()
        if level == ERROR:
            self.get_logger().warning(line, throttle_duration_sec=10.0)
        elif self._troubled:
            self.get_logger().info(line)
        self._troubled = level == ERROR


def main() -> None:
    run(CameraBridge)


if __name__ == "__main__":
    main()
