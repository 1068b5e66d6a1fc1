"""Names for files that are saved without being asked for."""

from itertools import count
from pathlib import Path


def unused_path(path: Path) -> Path:
    """The path itself or, where that exists, the first of `name-2`, `name-3`... that does not. Its folder is made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in numbered if not candidate.exists())
