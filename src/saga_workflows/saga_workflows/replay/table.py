"""Predicted chunks as CSV, one action a row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from saga_core.chunks import Chunk
from saga_core.files import atomically

_POSE = ("x", "y", "z", "xx", "xy", "xz", "yx", "yy", "yz")
_POSES = (f"{part}_{column}" for part in ("body", "hand") for column in _POSE)
COLUMNS = ("episode", "stamp", "due", *_POSES, "gripper_closed", "walk", "done")
_ROW = "%d" + ",%.6f" * (len(COLUMNS) - 1) + "\n"


@contextmanager
def chunk_table(path: Path) -> Iterator[Callable[[int, Chunk], None]]:
    """Gives a function of an episode's index and a chunk. The file appears once the block has finished."""
    with atomically(path) as temporary, temporary.open("w") as file:
        file.write(",".join(COLUMNS) + "\n")
        yield lambda index, chunk: file.writelines(
            _ROW % (index + 1, chunk.stamp, due, *vector)
            for due, vector in zip(chunk.times.tolist(), chunk.vectors.tolist(), strict=True)
        )
