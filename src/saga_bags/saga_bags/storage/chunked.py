"""What MCAP and ROS 1 files share: chunks of messages, each followed by its index."""

import struct
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import indexed_bzip2
import lz4.frame

from saga_bags.storage.base import DamageError, Storage
from saga_ros.transports import zstd

MAX_CHUNK_BYTES = 2**30
UNCHUNKED = -1
_MALFORMED = (DamageError, struct.error, KeyError, ValueError, OverflowError)

Read = Callable[[int, int], memoryview]
"""From an offset and a size to those bytes, or fewer at the end."""


@dataclass(frozen=True)
class Record:
    """One that needs no more attention. Offsets count from the start of the file or chunk that holds it."""

    end: int


@dataclass(frozen=True)
class Message(Record):
    channel: int
    time_ns: int
    start: int


@dataclass(frozen=True)
class Chunk(Record):
    start: int
    compression: str
    size: int
    crc: int = 0


@dataclass(frozen=True)
class Index(Record):
    """The (time, offset) of one channel's messages in the chunk before it."""

    channel: int
    entries: list[tuple[int, int]]


class ChunkedFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.size = path.stat().st_size
        self._file: BinaryIO | None = None
        self._chunk = lru_cache(maxsize=12)(self._unpack)

    @abstractmethod
    def parse(self, read: Read, offset: int) -> Record:
        """The record at an offset. One that declares a channel adds it to `channels`."""

    def read(self, block: int, offset: int) -> memoryview:
        try:
            read = self.read_file if block == UNCHUNKED else _reader(self._chunk(block))
            message = self.parse(read, offset)
        except _MALFORMED as error:
            raise DamageError from error
        if not isinstance(message, Message):
            raise DamageError
        return read(message.start, message.end - message.start)

    def close(self) -> None:
        self._chunk.cache_clear()
        if self._file:
            self._file.close()
            self._file = None

    def read_file(self, offset: int, size: int) -> memoryview:
        self._file = self._file or self.path.open("rb")
        self._file.seek(min(max(offset, 0), self.size))
        return memoryview(self._file.read(max(0, min(size, self.size - offset, MAX_CHUNK_BYTES))))

    def walk(self, read: Read, offset: int, end: int) -> Iterator[tuple[int, Record | None]]:
        """Records and their offsets. The last is None if it is malformed, and may reach past `end`."""
        while offset < end:
            try:
                record = self.parse(read, offset)
            except _MALFORMED:
                yield offset, None
                return
            yield offset, record
            offset = record.end

    def scan(self, starts: list[int], end: int) -> None:
        """Index the file. After damage, go on at the next of `starts`, where records are known to begin."""
        for start, stop in pairwise([*starts, end]):
            chunk, indexes = None, []
            for offset, record in self.walk(self.read_file, start, stop):
                whole = record is not None and record.end <= stop
                if whole and isinstance(record, Index):
                    indexes.append(record)
                    continue
                if chunk is not None:
                    self._add_chunk(chunk, indexes if whole else [])
                chunk, indexes = offset if isinstance(record, Chunk) else None, []
                if whole and isinstance(record, Message):
                    self.rows.extend((record.channel, record.time_ns, UNCHUNKED, offset))
                elif not whole:
                    self.damage = self.damage or ("is cut off" if record else f"is damaged at byte {offset:,}")
                    self.lost += record is None or isinstance(record, Message)
            if chunk is not None:
                # Nothing shows that the file's last chunk has all of its indexes.
                self._add_chunk(chunk, indexes if stop < self.size else [])

    def _add_chunk(self, block: int, indexes: list[Index]) -> None:
        if indexes and all(index.channel in self.channels for index in indexes):
            found = sorted((at, index.channel, time_ns) for index in indexes for time_ns, at in index.entries)
            for offset, channel, time_ns in found:
                self.rows.extend((channel, time_ns, block, offset))
            return
        try:
            data = self._chunk(block)
        except _MALFORMED:
            self.lost += sum(len(index.entries) for index in indexes) or 1
            self.damage = self.damage or f"is damaged at byte {block:,}"
            return
        reached = 0
        for offset, record in self.walk(_reader(data), 0, len(data)):
            if record and record.end <= len(data):
                reached = record.end
                if isinstance(record, Message):
                    self.rows.extend((record.channel, record.time_ns, block, offset))
        self.lost += reached < self._chunk_at(block).size

    def _chunk_at(self, block: int) -> Chunk:
        chunk = self.parse(self.read_file, block)
        if not isinstance(chunk, Chunk):
            raise DamageError
        return chunk

    def _unpack(self, block: int) -> memoryview:
        """The records in a chunk, or as many of their bytes as are left where the file is cut off."""
        chunk = self._chunk_at(block)
        data = self.read_file(chunk.start, chunk.end - chunk.start)
        if chunk.compression:
            try:
                # One byte more than is due makes a codec go on to its checksum.
                data = memoryview(_decompress(chunk.compression, data, min(chunk.size, MAX_CHUNK_BYTES) + 1))
            except (zstd.ZstdError, RuntimeError, OSError) as error:
                raise DamageError from error
        if chunk.end <= self.size and (len(data) != chunk.size or (chunk.crc and zlib.crc32(data) != chunk.crc)):
            raise DamageError
        return data


def _decompress(codec: str, data: memoryview, max_bytes: int) -> bytes:
    if codec == "bz2":  # The standard library takes four times as long.
        with indexed_bzip2.IndexedBzip2File(BytesIO(data), parallelization=1) as file:
            return bytes(file.read(max_bytes))
    decompressor = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}[codec]
    return bytes(decompressor().decompress(data, max_bytes))


def _reader(data: memoryview) -> Read:
    return lambda offset, size: data[offset : offset + size]
