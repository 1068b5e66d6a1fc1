"""The iCub graph's topics and services, relative to its namespace."""

CAMERAS = ("left", "right", "color", "depth")
"""The eyes, and the RealSense's two streams."""

BAYER_ORDERS = ("grbg", "bggr", "gbrg", "rggb", "none")
"""How to read a mono stream, as which an eye at full size sends raw Bayer."""

IMAGE = "icub/{camera}/image_raw"
CAMERA_INFO = "icub/{camera}/camera_info"

TOOL_USE = "saga/tool_use"
TOOL_USE_IMAGE = "saga/tool_use/image"
MARK_BEFORE = "saga/tool_use/mark_before"
CLASSIFY = "saga/tool_use/classify"
