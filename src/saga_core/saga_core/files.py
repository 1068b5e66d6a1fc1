"""Stored formats: arrays and a JSON header in one safetensors file, versioned and written atomically."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from saga_core.arrays import Array
from saga_core.errors import Code, SagaError

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def require_new(path: Path, overwrite: bool = False) -> None:
    """Refuse an output that would replace something. An empty folder counts as nothing."""
    if not overwrite and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SagaError(f"{path} already exists; name another output or pass --overwrite")


def check_output(
    path: Path | None, overwrite: bool, suffixes: Sequence[str] = (), inputs: Sequence[Path | None] = ()
) -> None:
    """Refuse an optional output file before the work, so that none is lost. Its folder is made."""
    if path is None:
        return
    if path.is_dir():
        raise SagaError(f"{path} is a folder; name a file")
    if suffixes and path.suffix.lower() not in suffixes:
        raise SagaError(f"{path} has to end in {' or '.join(suffixes)}")
    if path.resolve() in [each.resolve() for each in inputs if each]:
        raise SagaError(f"{path} is an input; name another output")
    require_new(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which replaces `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@dataclass(frozen=True)
class Format:
    """One kind of stored file. `code` is that of the error for a file that does not fit."""

    kind: str
    version: int
    code: Code = Code.BAD_REQUEST

    def write(self, path: Path, arrays: Mapping[str, Array], header: Mapping[str, Any]) -> None:
        metadata = {"format": self.kind, "version": str(self.version), "header": json.dumps(header)}
        with atomically(path) as temporary:
            temporary.write_bytes(
                save({name: np.asarray(array, order="C") for name, array in arrays.items()}, metadata)
            )

    def read(self, path: Path) -> tuple[dict[str, Array], dict[str, Any]]:
        if not path.is_file():
            raise SagaError(f"there is no {self.kind} file at {path}", self.code)
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                self._check(path, metadata)
                return {name: file.get_tensor(name) for name in file.offset_keys()}, json.loads(metadata["header"])
        except (SafetensorError, OSError, KeyError, ValueError) as error:
            raise SagaError(f"{path} is not a readable {self.kind} file ({error})", self.code) from error

    def _check(self, path: Path, metadata: Mapping[str, str]) -> None:
        if metadata.get("format") != self.kind:
            raise SagaError(
                f"{path} is not a {self.kind} file; it holds {metadata.get('format', 'other data')}", self.code
            )
        if metadata["version"] != str(self.version):
            message = f"{path} has {self.kind} format {metadata['version']} and this release reads {self.version}"
            raise SagaError(f"{message}; upgrade SAGA", self.code)
