"""YARP's pixels as ROS users expect them: packed rows of RGB, or of depth."""

from dataclasses import replace
from typing import Any

import numpy as np

from saga_core.errors import Code, SagaError
from saga_icub.supervisor import RawFrame
from saga_ros import images

_DEPTH_TYPES = {"32FC1": np.float32, "16UC1": np.uint16}


def fill(message: Any, frame: RawFrame, depth: bool, bayer: str) -> Any:
    """Fill an Image but for its header. An iCub's eyes tag raw Bayer as mono; `bayer` is their order."""
    if depth != (frame.encoding in _DEPTH_TYPES):
        raise SagaError(
            f"the port sends {frame.encoding}, which is no {'depth' if depth else 'colour'}", Code.NO_SENSOR_DATA
        )
    if frame.encoding == "rgb8" and frame.step == 3 * frame.width:  # The usual case needs no copy.
        message.height, message.width, message.encoding = frame.height, frame.width, frame.encoding
        message.step, message.data = frame.step, frame.data
        return message
    if depth:
        kind = np.dtype(_DEPTH_TYPES[frame.encoding])
        rows = np.frombuffer(frame.data, np.uint8).reshape(frame.height, frame.step)
        pixels = rows[:, : frame.width * kind.itemsize].view(kind)
    elif frame.encoding == "mono8" and bayer != "none":
        pixels = images.to_rgb(replace(frame, encoding=f"bayer_{bayer}8"))
    else:
        pixels = images.to_rgb(frame)
    return images.set_image(message, pixels)
