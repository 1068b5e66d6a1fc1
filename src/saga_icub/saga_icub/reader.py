"""Copies one YARP image port to standard output: `python reader.py PORT CARRIER LOCAL_NAME STALE_SEC`.

A message of the wrong kind aborts the process that reads it, so this runs as a child. It may run under whichever
Python has the lab's YARP bindings, and so uses only those and the standard library of Python 3.7.

Each record is a `HEADER`, and then pixels or a line of status.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys
import threading
import time
from typing import Any, BinaryIO

HEADER = struct.Struct("<16sIIIqdI")
"""ROS encoding (empty for a status), width, height, row size, sequence (-1 if none), stamp (0 if none), bytes."""
STREAMING = "streaming"

_POLL_SEC = 0.2
_KEEP: list[Any] = []
"""Never destroyed: closing a port blocks for as long as its publisher is frozen."""
_ORPHANED = threading.Event()
_ENCODINGS = {
    "RGB": "rgb8",
    "BGR": "bgr8",
    "RGBA": "rgba8",
    "BGRA": "bgra8",
    "MONO": "mono8",
    "MONO16": "16UC1",
    "MONO_FLOAT": "32FC1",
    **{
        f"ENCODING_BAYER_{order.upper()}{bits}": f"bayer_{order}{bits}"
        for order in ("grbg", "bggr", "gbrg", "rggb")
        for bits in (8, 16)
    },
}


class Output:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._lock = stream, threading.Lock()
        self.frame_time = 0.0

    def status(self, text: str) -> None:
        self._write(text.encode(), b"", 0, 0, 0, -1, 0.0)

    def frame(self, image: Any, encoding: str, sequence: int, stamp: float) -> None:
        pixels = (ctypes.c_char * image.getRawImageSize()).from_address(int(image.getRawImage()))
        self.frame_time = time.monotonic()
        self._write(pixels, encoding.encode(), image.width(), image.height(), image.getRowSize(), sequence, stamp)

    def _write(self, payload: Any, *fields: object) -> None:
        with self._lock:
            self._stream.write(HEADER.pack(*fields, len(payload)))
            self._stream.write(payload)
            self._stream.flush()


def _receiver(yarp: Any, port: Any, output: Output) -> Any:
    """Runs on the connection's own thread, where the envelope still belongs to the frame.

    A buffered port would pair them too, but it converts every kind of pixel without saying so.
    """
    encodings = {getattr(yarp, f"VOCAB_PIXEL_{name}"): encoding for name, encoding in _ENCODINGS.items()}
    image, stamp, lock = yarp.FlexImage(), yarp.Stamp(), threading.Lock()

    class Receiver(yarp.PortReader):  # type: ignore[misc]
        def read(self, connection: Any) -> bool:
            with lock:
                if not connection.isValid() or not image.read(connection) or not image.getRawImageSize():
                    return False
                envelope = (stamp.getCount(), stamp.getTime()) if port.getEnvelope(stamp) else (-1, 0.0)
                output.frame(image, encodings.get(image.getPixelCode(), "unsupported"), *envelope)
                return True

    return Receiver()


def _serve(output: Output, source: str, carrier: str, name: str, stale_sec: float) -> str:
    """Wait for the source, and stream until it is lost. Returns why it ended.

    No port is open while waiting: a restarted name server could give its address to the camera.
    """
    import yarp

    yarp.Network.init()
    style = yarp.ContactStyle()
    style.carrier, style.timeout, style.quiet = carrier, 1.0, True
    while not yarp.Network.exists(source, style):
        known = yarp.Network.checkNetwork(1.0)
        output.status(f"{source} does not answer" if known else "no YARP name server answers; see `yarp where`")
        time.sleep(_POLL_SEC)

    port = yarp.Port()
    receiver = _receiver(yarp, port, output)
    port.setReader(receiver)
    _KEEP.extend((port, receiver))
    # The name server may offer an address that is still in use, and then repeats the offer for that name.
    if not any(port.open(f"{name}/{attempt}" if attempt else name) for attempt in range(20)):
        return f"cannot open the port {name}"
    try:
        if not yarp.Network.connect(source, port.getName(), style):
            return f"cannot connect to {source} by {carrier}"
        output.frame_time, inputs = time.monotonic(), 1
        while time.monotonic() - output.frame_time < stale_sec:
            if _ORPHANED.wait(_POLL_SEC):
                return "stopped"
            inputs, previous = port.getInputCount(), inputs
            if not inputs:
                return f"{source} hung up"
            output.status(STREAMING if min(inputs, previous) == 1 else f"another port writes to {port.getName()} too")
        return f"{source} is connected but sends no images"
    finally:
        yarp.Network.unregisterName(port.getName())


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    _ORPHANED.set()
    time.sleep(0.3)  # For giving the port's name back.
    os._exit(0)


def main() -> None:
    source, carrier, name, stale_sec = sys.argv[1:]
    output = Output(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # YARP logs to standard output.
    plugins = f"{sys.prefix}/share/yarp"
    if os.access(plugins, os.F_OK):  # A conda environment that is not activated.
        os.environ.setdefault("YARP_DATA_DIRS", plugins)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    output.status(_serve(output, source, carrier, name, float(stale_sec)))
    os._exit(0)


if __name__ == "__main__":
    main()
