"""From the path that a user names to open storage files."""

import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from saga_bags.storage import mcap, ros1, sqlite
from saga_bags.storage.base import Storage
from saga_core.errors import SagaError
from saga_ros.transports import ZSTD_MAGIC, zstd

METADATA = "metadata.yaml"
_STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3|bag)(\.active|\.zstd)?")


@dataclass(frozen=True)
class Listing:
    """A bag's files in order. Its metadata, if any, tells which are missing and how many messages there were."""

    files: list[Path]
    missing: tuple[str, ...] = ()
    message_count: int = 0


def list_files(path: Path) -> Listing:
    if not path.exists():
        raise SagaError(f"there is no bag at {path}")
    if path.name == METADATA:
        path = path.parent
    if not path.is_dir():
        return Listing([path])
    found = {file.name.removesuffix(".zstd"): file for file in reversed(_storage_files(path))}
    if not found:
        inner = sorted(folder.name for folder in path.iterdir() if folder.is_dir() and _storage_files(folder))
        hint = f"; name one of the bags in it, such as {path / inner[0]}" if inner else ""
        raise SagaError(f"{path} holds no .mcap, .db3 or .bag file{hint}")
    names, count = _read_metadata(path / METADATA)
    if listed := [found[name] for name in names if name in found]:
        return Listing(listed, tuple(name for name in names if name not in found), count)
    files = [found[name] for name in sorted(found, key=_natural)]
    if len({re.sub(r"[\d_-]+|\.active", "", name) for name in found}) > 1:
        raise SagaError(f"{path} holds different recordings, such as {files[0].name} and {files[-1].name}; name one")
    return Listing(files, message_count=count)


def open_file(path: Path, stack: ExitStack) -> Storage:
    """Index a file of any kind, told by its first bytes. `stack` closes it and removes any temporary copy."""
    with path.open("rb") as file:
        magic = file.read(16)
    storage: Storage
    if magic.startswith(ZSTD_MAGIC):
        copy = Path(stack.enter_context(TemporaryDirectory())) / path.stem
        # Where this stops early, the copy is found to be cut off.
        with zstd.open(path) as packed, copy.open("wb") as unpacked, suppress(EOFError, zstd.ZstdError):
            shutil.copyfileobj(packed, unpacked)
        return open_file(copy, stack)
    if magic.startswith(mcap.MAGIC):
        storage = mcap.McapFile(path)
    elif magic.startswith(ros1.MAGIC):
        storage = ros1.Ros1File(path)
    elif magic.startswith(sqlite.MAGIC):
        storage = _open_database(path, stack)
    else:
        raise SagaError(f"{path.name} is {'not an MCAP, SQLite or ROS 1 bag file' if magic else 'empty'}")
    stack.callback(storage.close)
    storage.close()
    return storage


def _open_database(path: Path, stack: ExitStack) -> Storage:
    """A recorder that was killed leaves its last messages in a journal beside the database."""
    beside = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
    journals = [journal for journal in beside if journal.is_file() and journal.stat().st_size]
    if not journals:
        return sqlite.SqliteFile(path)
    folder = Path(stack.enter_context(TemporaryDirectory()))
    for file in (path, *journals):
        shutil.copyfile(file, folder / file.name)
    return sqlite.SqliteFile(folder / path.name, recover=True)


def _storage_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if _STORAGE_NAME.fullmatch(file.name) and file.is_file())


def _read_metadata(path: Path) -> tuple[list[str], int]:
    try:
        information = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
        names = [Path(name).name.removesuffix(".zstd") for name in information["relative_file_paths"]]
        return list(dict.fromkeys(names)), int(information["message_count"])
    except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError):
        return [], 0


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
