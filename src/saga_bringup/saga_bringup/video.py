"""Videos that a browser plays: H.264 in MP4."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.files import atomically

CAPTION_PX = 40


@contextmanager
def recording(path: Path, rate_hz: int) -> Iterator[Callable[[Array], None]]:
    """Gives a function that appends an RGB picture. All are scaled to the first. The file appears when complete."""
    with atomically(path) as temporary, av.open(temporary, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate_hz, {"preset": "veryfast", "threads": "1"})
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"

        def append(picture: Array) -> None:
            if not codec.is_open:
                codec.height, codec.width = (side // 2 * 2 for side in picture.shape[:2])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")))

        yield append
        container.mux(stream.encode())


def captioned(picture: Array, text: str) -> Array:
    """The picture with a line of text above it."""
    bar = np.full((CAPTION_PX, picture.shape[1], 3), 24, np.uint8)
    cv2.putText(bar, text, (12, 27), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 1, cv2.LINE_AA)
    return np.vstack([bar, picture])
