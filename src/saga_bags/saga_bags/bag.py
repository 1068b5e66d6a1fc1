"""A rosbag of any kind as one timeline of messages. Nothing here needs ROS."""

import math
import struct
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from saga_bags.storage.base import Channel, DamageError, Storage
from saga_bags.storage.chunked import MAX_CHUNK_BYTES
from saga_bags.storage.files import list_files, open_file
from saga_core.arrays import Array
from saga_core.errors import SagaError
from saga_ros.assembly import JUMP_SEC
from saga_ros.topics import TF_MESSAGE, TF_STATIC
from saga_ros.transports import ZSTD_MAGIC, zstd

_ROW = np.dtype([("channel", "i4"), ("file", "i4"), ("time_ns", "i8"), ("block", "i8"), ("offset", "i8")])
_BATCH = 4096


@dataclass(frozen=True)
class Entry:
    """A message, recorded `elapsed` seconds into the bag, when the recorder's clock read `time` seconds."""

    topic: str
    elapsed: float
    time: float
    message: Any


class Bag:
    """A folder or file of MCAP, SQLite or ROS 1 storage: split, compressed or damaged. Use it in a `with` block.

    Only the index is held in memory, 40 bytes a message. Standard types are decoded without the bag's definitions.

    Attributes:
        types: The message type of each topic that has messages.
        duration: Seconds from the first message to the last. Where the clock jumps back, this count goes on.
        damage: One line for each thing that is wrong with its files.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: list[str] = []
        self._files: list[Storage] = []
        self._channels: list[Channel] = []
        self._lost = self._last_file = 0
        self._failed: dict[int, str] = {}
        with ExitStack() as stack:
            try:
                rows = self._open(stack)
            except OSError as error:
                raise SagaError(f"cannot read {error.filename or path}: {error.strerror}") from error
            if not len(rows):
                raise SagaError("; ".join([f"{path} holds no messages", *self.damage[:1]]))
            self._stack = stack.pop_all()
        used = [self._channels[number] for number in np.unique(rows["channel"])]
        self.types = {channel.topic: channel.type for channel in used if channel.encoding in ("cdr", "ros1")}
        static = [number for number, channel in enumerate(self._channels) if channel.topic.endswith(TF_STATIC)]
        order, self._elapsed = _timeline(rows, np.isin(rows["channel"], static))
        self._rows = rows[order]
        self.duration = float(self._elapsed[-1])

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def is_cut_off(self) -> bool:
        """Whether the recording went on after its last message that is left."""
        return "cut off" in self._files[-1].damage

    def unreadable(self) -> Counter[str]:
        """By topic, the messages that failed so far. Under "", at least this many are lost whose topic is unknown."""
        return Counter(self._failed.values()) + Counter({"": self._lost})

    def find(self, topics: Collection[str], start: float = 0.0, end: float = math.inf) -> Array:
        """The positions, in order, of these topics' messages from `start` up to but not at `end` seconds."""
        wanted = [n for n, c in enumerate(self._channels) if c.topic in topics and c.type == self.types.get(c.topic)]
        first, last = np.searchsorted(self._elapsed, [start, end])
        return np.asarray(first + np.flatnonzero(np.isin(self._rows["channel"][first:last], wanted)))

    def read(self, positions: Array, skip: Collection[str] = ()) -> Iterator[Entry]:
        """The messages there, but for those that cannot be read and those whose topic is in `skip` at the time."""
        for position, (number, file, time_ns, block, offset) in self._located(positions):
            channel = self._channels[number]
            if channel.topic in skip:
                continue
            if file != self._last_file:
                self._files[self._last_file].close()
                self._last_file = file
            try:
                message = _decode(self._files[file].read(block, offset), channel)
            except (DamageError, SerdeError, zstd.ZstdError, struct.error, ValueError, IndexError, AssertionError):
                self._failed[position] = channel.topic
            else:
                yield Entry(channel.topic, float(self._elapsed[position]), time_ns / 1e9, message)

    def first(self, topic: str) -> Any:
        """The first readable message of a topic, or None."""
        return next((entry.message for entry in self.read(self.find([topic]))), None)

    def _located(self, positions: Array) -> Iterable[tuple[int, tuple[int, ...]]]:
        for start in range(0, len(positions), _BATCH):
            batch = positions[start : start + _BATCH]
            yield from zip(batch.tolist(), self._rows[batch].tolist(), strict=True)

    def _open(self, stack: ExitStack) -> Array:
        listing, parts = list_files(self.path), [np.empty(0, _ROW)]
        self.damage += [f"{name} is missing" for name in listing.missing]
        for path in listing.files:
            try:
                storage = open_file(path, stack)
            except SagaError as error:
                if len(listing.files) == 1:
                    raise
                self.damage.append(str(error))
                self._lost += 1
            else:
                parts.append(self._add(storage))
        rows = np.concatenate(parts)
        if listing.message_count > len(rows) and self.damage:
            self._lost = max(self._lost, listing.message_count - len(rows))
        elif listing.message_count > len(rows):
            self.damage.append(f"metadata.yaml counts {listing.message_count} messages and the files hold {len(rows)}")
            self._lost = listing.message_count - len(rows)
        return rows

    def _add(self, storage: Storage) -> Array:
        table = np.array(storage.rows, np.int64).reshape(-1, 4)
        del storage.rows[:]
        rows = np.empty(len(table), _ROW)
        rows["channel"], rows["file"] = -1, len(self._files)
        rows["time_ns"], rows["block"], rows["offset"] = table[:, 1:].T
        for number, found in storage.channels.items():
            channel = Channel("/" + found.topic.lstrip("/"), found.type, found.encoding)
            if channel not in self._channels:
                self._channels.append(channel)
            rows["channel"][table[:, 0] == number] = self._channels.index(channel)
        known = rows["channel"] >= 0
        self._files.append(storage)
        self._lost += storage.lost + int(np.count_nonzero(~known))
        if storage.damage:
            self.damage.append(f"{storage.path.name} {storage.damage}")
        return np.asarray(rows[known])


def _timeline(rows: Array, static: Array) -> tuple[Array, Array]:
    """The order in which to play the rows, and the seconds elapsed at each in that order.

    Scripts write one topic after another, so time going back in the file means nothing, unless a topic's own time does:
    then the clock has jumped, and all that follows is played after all that went before.
    """
    moving = np.flatnonzero(~static) if not static.all() else np.arange(len(rows))
    times, channels, back_ns = rows["time_ns"][moving], rows["channel"][moving], -JUMP_SEC * 1e9
    steps_back = np.r_[0, 1 + np.flatnonzero(np.diff(times) < back_ns)]
    by_channel = np.argsort(channels, kind="stable")
    own = by_channel[1:][(np.diff(times[by_channel]) < back_ns) & (np.diff(channels[by_channel]) == 0)]
    starts = np.unique(np.r_[0, steps_back[np.searchsorted(steps_back, own, side="right") - 1]])

    first_ns = np.minimum.reduceat(times, starts)
    lengths = (np.maximum.reduceat(times, starts) - first_ns) / 1e9
    era = np.searchsorted(moving[starts[1:]], np.arange(len(rows)), side="right")
    within = np.clip((rows["time_ns"] - first_ns[era]) / 1e9, 0, lengths[era])
    elapsed = within + np.r_[0, np.cumsum(lengths)][era]
    order = np.argsort(elapsed, kind="stable")
    return order, elapsed[order]


def _decode(data: memoryview, channel: Channel) -> Any:
    if data[:4] == ZSTD_MAGIC:
        data = memoryview(zstd.ZstdDecompressor().decompress(data, MAX_CHUNK_BYTES))
    if channel.encoding == "ros1":
        return _typestore(Stores.ROS1_NOETIC).deserialize_ros1(data, channel.type)
    return _typestore(Stores.ROS2_HUMBLE).deserialize_cdr(data, channel.type)


@cache
def _typestore(distribution: Stores) -> Typestore:
    store = get_typestore(distribution)
    if TF_MESSAGE not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_MESSAGE))
    return store
