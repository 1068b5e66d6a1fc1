"""Image files, and the picture that goes with a verdict."""

from pathlib import Path

import cv2
import numpy as np

from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_tool_use.changes import SIZE
from saga_tool_use.tracking import Pair

SUFFIXES = (".png", ".jpg", ".jpeg", ".ppm", ".pgm", ".bmp", ".tif", ".tiff", ".webp")
_PANEL_WIDTH = 320


def read_image(path: Path) -> Array:
    """(H, W, 3) uint8 RGB."""
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise SagaError(f"cannot read the image {path}: {error.strerror}") from error
    except cv2.error:
        image = None
    if image is None:
        raise SagaError(f"{path} is not a readable image; replace it, or remove its trial")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def write_image(path: Path, image: Array) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SagaError(f"{path} is no name for an image; end it in .png or .jpg")
    with atomically(path) as temporary:
        cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tofile(temporary)


def illustrate(pair: Pair, caption: str) -> Array:
    """Before and after side by side, with an arrow for the move and a box around what was left on the table."""
    height, width = pair.before.image.shape[:2]
    size = (_PANEL_WIDTH, max(1, _PANEL_WIDTH * height // width))
    before, after = (cv2.resize(view.image, size, interpolation=cv2.INTER_AREA) for view in (pair.before, pair.after))
    scale = np.divide(size, SIZE)
    if pair.move is not None and pair.moved:
        start, end = ((blob.center * scale).astype(int).tolist() for blob in (pair.move.start, pair.move.end))
        cv2.arrowedLine(after, start, end, (255, 255, 255), 2, cv2.LINE_AA, tipLength=0.2)
        if pair.newcomer is not None:
            corners = cv2.boxPoints(cv2.minAreaRect(pair.newcomer.pixels)) * scale
            cv2.polylines(after, [corners.astype(np.int32)], True, (255, 220, 0), 1, cv2.LINE_AA)
    strip = np.zeros((28, 2 * _PANEL_WIDTH, 3), np.uint8)
    cv2.putText(strip, caption, (6, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return np.vstack([np.hstack([before, after]), strip])
