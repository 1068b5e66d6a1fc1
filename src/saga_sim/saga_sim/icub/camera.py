"""A YARP image port that sends whatever pixels it is given. It runs as a child, on a `YarpNetwork`."""

import ctypes
import pickle
import subprocess
import sys

import numpy as np

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_sim.icub.network import YarpNetwork

LEFT_EYE = "/icubSim/cam/left/rgbImage:o"


class Camera:
    def __init__(self, network: YarpNetwork, port: str = LEFT_EYE) -> None:
        self.process = network.start(sys.executable, "-m", __name__, port, stdin=subprocess.PIPE)

    def send(self, pixels: Array, stamp: float | None, code: str = "RGB") -> None:
        """`code` is one of YARP's VOCAB_PIXEL names. Without a `stamp`, the frame has no envelope."""
        assert self.process.stdin
        try:
            pickle.dump((pixels, stamp, code), self.process.stdin, protocol=5)
            self.process.stdin.flush()
        except BrokenPipeError:
            raise SagaError("the simulated camera has ended") from None


def _serve(name: str) -> None:
    import yarp

    yarp.Network.init()
    port, image, sequence = yarp.Port(), yarp.FlexImage(), 0
    if not port.open(name):
        sys.exit(1)
    while True:
        try:
            pixels, stamp, code = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        height, width = pixels.shape[:2]
        image.setPixelCode(getattr(yarp, f"VOCAB_PIXEL_{code}"))
        image.setQuantum(8)  # Rows are padded, as a real camera's are.
        image.resize(width, height)
        memory = (ctypes.c_char * image.getRawImageSize()).from_address(int(image.getRawImage()))
        rows = np.ascontiguousarray(pixels).reshape(height, -1).view(np.uint8)
        np.frombuffer(memory, np.uint8).reshape(height, -1)[:, : rows.shape[1]] = rows
        if stamp is not None:
            port.setEnvelope(yarp.Stamp(sequence := sequence + 1, stamp))
        port.write(image)


if __name__ == "__main__":
    _serve(sys.argv[1])
