"""The robot state and image services."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np
from bosdyn.api.image_pb2 import Image, ImageResponse

from saga_core.arrays import Array
from saga_core.cameras import Frame, Intrinsics
from saga_core.robot import RobotState
from saga_sim.server import frames
from saga_sim.server.depth_sensors import DEPTH_SENSORS
from saga_sim.server.faults import Faults
from saga_sim.server.power import Power
from saga_sim.server.realtime import Realtime
from saga_spot import kinematics
from saga_spot.cameras import Kind, Source
from saga_spot.geometry import Message

_ARM_JOINTS = [joint.name.replace("arm_", "arm0.") for joint in (*kinematics.ARM, kinematics.FINGER)]
_STANDING_LEGS = {
    f"{leg}.{joint}": radians
    for leg in ("fl", "fr", "hl", "hr")
    for joint, radians in (("hx", 0.0), ("hy", 0.8), ("kn", -1.5))
}
"""The base is kinematic, so its legs report one stance."""
_GREY, _RGB, _DEPTH = Image.PIXEL_FORMAT_GREYSCALE_U8, Image.PIXEL_FORMAT_RGB_U8, Image.PIXEL_FORMAT_DEPTH_U16


@dataclass(frozen=True, eq=False)
class Exposure:
    """A frame and the state, in local time, at which it was rendered."""

    frame: Frame
    state: RobotState


class Sensors:
    """`traffic` counts the bytes of pixels sent, by source."""

    def __init__(self, realtime: Realtime, power: Power, faults: Faults) -> None:
        self._realtime, self._power, self._faults = realtime, power, faults
        self._last: dict[Source, Exposure] = {}
        self.traffic: Counter[str] = Counter()

    def GetRobotState(self, request: Message, response: Message) -> None:
        reading, faults, message = self._realtime.reading, self._faults, response.robot_state
        state, kinematic = reading.state, message.kinematic_state
        faults.stamp(kinematic.acquisition_timestamp, state.stamp)
        frames.fill(kinematic.transforms_snapshot, frames.state_edges(state, self._realtime.floor_z, faults))
        arm = {} if faults.armless else dict(zip(_ARM_JOINTS, reading.joints.tolist(), strict=True))
        for name, radians in {**_STANDING_LEGS, **arm}.items():
            kinematic.joint_states.add(name=name).position.value = radians
        if arm:
            message.manipulator_state.gripper_open_percentage = 100 * state.gripper_open
            message.manipulator_state.is_gripper_holding_item = reading.holding
        power = message.power_state
        power.motor_power_state = power.MOTOR_POWER_STATE_ON if self._power.motors_on else power.MOTOR_POWER_STATE_OFF
        power.shore_power_state = power.SHORE_POWER_STATE_ON if faults.docked else power.SHORE_POWER_STATE_OFF
        estop = message.estop_states.add(name="software_estop", type="TYPE_SOFTWARE")
        estop.state = estop.STATE_ESTOPPED if self._power.estopped else estop.STATE_NOT_ESTOPPED
        if faults.fallen:
            message.behavior_fault_state.faults.add(behavior_fault_id=1, cause="CAUSE_FALL")

    def ListImageSources(self, request: Message, response: Message) -> None:
        for source in self._sources().values():
            sensor = DEPTH_SENSORS[source.camera]
            if source.kind is Kind.NATIVE_DEPTH:
                intrinsics, size = sensor.intrinsics, sensor.size
            else:
                intrinsics, size = kinematics.CAMERAS[source.camera].intrinsics, kinematics.IMAGE_SIZE
            self._describe(response.image_sources.add(), source, intrinsics, *size)

    def GetImage(self, request: Message, response: Message) -> None:
        """Renders what is asked for, all at the same instant."""
        sources, answers = self._sources(), []
        for asked in request.image_requests:
            answer, source = response.image_responses.add(), sources.get(asked.image_source_name)
            answer.source.name = asked.image_source_name
            answer.status = self._status(asked, source)
            if source is not None and answer.status == ImageResponse.STATUS_OK:
                answers.append((asked, source, answer))
        fresh = {s for _, s, _ in answers if s.camera not in self._faults.frozen or s not in self._last}
        exposures = self._realtime.call(lambda: self._expose(fresh))
        self._last.update(exposures)
        for asked, source, answer in answers:
            self._answer(asked, source, exposures.get(source) or self._last[source], answer)
            self.traffic[source.name] += len(answer.shot.image.data)

    def _expose(self, sources: Collection[Source]) -> dict[Source, Exposure]:
        world, state, exposures = self._realtime.world, self._realtime.reading.state, {}
        for source in sources:
            camera = source.camera
            if source.kind is Kind.NATIVE_DEPTH:
                sensor = DEPTH_SENSORS[camera]
                pose = frames.fixed_from_mount(camera, state) @ sensor.mount_from_sensor
                depth_mm = world.depth(pose, sensor.intrinsics, sensor.size, stereo=camera != "hand")
                frame = Frame(camera, world.time, sensor.intrinsics, pose, depth_mm)
            else:
                frame = world.frame(camera, color=not source.is_depth)
            exposures[source] = Exposure(frame, state)
        return exposures

    def _sources(self) -> dict[str, Source]:
        cameras = [camera for camera in kinematics.CAMERAS if camera != "hand" or not self._faults.armless]
        sources = [Source(camera, kind) for camera in cameras for kind in Kind]
        return {source.name: source for source in sources}

    def _pixel_formats(self, source: Source) -> list[int]:
        """The first is what a request that names none gets."""
        if source.is_depth:
            return [_DEPTH]
        return [_RGB, _GREY] if source.camera == "hand" else [_GREY] if self._faults.grey else [_GREY, _RGB]

    def _pixel_format(self, asked: Message, source: Source) -> int | None:
        offered = self._pixel_formats(source)
        wishes = [asked.pixel_format or offered[0], *([] if self._faults.old_firmware else asked.fallback_formats)]
        return next((wish for wish in wishes if wish in offered), None)

    def _status(self, asked: Message, source: Source | None) -> object:
        if source is None:
            return ImageResponse.STATUS_UNKNOWN_CAMERA
        if source.camera in self._faults.failing:
            return ImageResponse.STATUS_IMAGE_DATA_ERROR
        if asked.image_format == Image.FORMAT_RLE or (source.is_depth and asked.image_format == Image.FORMAT_JPEG):
            return ImageResponse.STATUS_UNSUPPORTED_IMAGE_FORMAT_REQUESTED
        if self._pixel_format(asked, source) is None:
            return ImageResponse.STATUS_UNSUPPORTED_PIXEL_FORMAT_REQUESTED
        if asked.resize_ratio not in (0, 1):
            return ImageResponse.STATUS_UNSUPPORTED_RESIZE_RATIO_REQUESTED
        return ImageResponse.STATUS_OK

    def _describe(self, message: Message, source: Source, intrinsics: Intrinsics, cols: int, rows: int) -> None:
        message.name, message.cols, message.rows = source.name, cols, rows
        message.image_type = message.IMAGE_TYPE_DEPTH if source.is_depth else message.IMAGE_TYPE_VISUAL
        message.depth_scale = self._faults.depth_scale if source.is_depth else 0
        message.pixel_formats.extend(self._pixel_formats(source))
        message.image_formats.extend([Image.FORMAT_RAW] if source.is_depth else [Image.FORMAT_JPEG, Image.FORMAT_RAW])
        pinhole = message.pinhole.intrinsics
        pinhole.focal_length.x, pinhole.focal_length.y = intrinsics.fx, intrinsics.fy
        pinhole.principal_point.x, pinhole.principal_point.y = intrinsics.cx, intrinsics.cy

    def _answer(self, asked: Message, source: Source, exposure: Exposure, answer: Message) -> None:
        frame, shot, image = exposure.frame, answer.shot, answer.shot.image
        image.rows, image.cols = frame.depth_mm.shape
        self._describe(answer.source, source, frame.intrinsics, image.cols, image.rows)
        self._faults.stamp(shot.acquisition_time, exposure.state.stamp)
        shot.frame_name_image_sensor = frames.sensor_name(source)
        frames.fill(shot.transforms_snapshot, frames.image_edges(source, exposure.state, self._faults))
        image.pixel_format, image.format = self._pixel_format(asked, source), Image.FORMAT_RAW
        if source.is_depth or frame.color is None:
            image.data = self._raw_depth(frame.depth_mm).tobytes()
        elif asked.image_format == Image.FORMAT_RAW:
            grey = image.pixel_format == _GREY
            image.data = (cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY) if grey else frame.color).tobytes()
        else:
            pixels = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY if image.pixel_format == _GREY else cv2.COLOR_RGB2BGR)
            quality = [cv2.IMWRITE_JPEG_QUALITY, round(asked.quality_percent) or 75]
            image.format, image.data = Image.FORMAT_JPEG, cv2.imencode(".jpg", pixels, quality)[1].tobytes()

    def _raw_depth(self, depth_mm: Array) -> Array:
        scale = (self._faults.depth_scale or 1000) / 1000
        return depth_mm if scale == 1 else np.rint(depth_mm * scale).astype("<u2")
