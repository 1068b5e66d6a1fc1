"""MCAP files (https://mcap.dev/spec), ROS 2's default since Iron."""

import struct
from pathlib import Path

from rosbags.typesys.msg import normalize_msgtype

from saga_bags.storage.base import Channel, DamageError
from saga_bags.storage.chunked import Chunk, ChunkedFile, Index, Message, Read, Record

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _MESSAGE_INDEX, _CHUNK_INDEX, _STATISTICS, _DATA_END = 3, 4, 5, 6, 7, 8, 11, 15
_FOOTER_BYTES = 29


class McapFile(ChunkedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._types: dict[int, str] = {}
        self._chunk_starts: set[int] = set()
        self._count = 0
        self._data_ended = False
        end = self.size - len(MAGIC) - _FOOTER_BYTES
        if end > 0 and self.read_file(end + _FOOTER_BYTES, len(MAGIC)) == MAGIC:
            (summary,) = struct.unpack("<Q", self.read_file(end + 9, 8))
            if 0 < summary < end and all(record for _, record in self.walk(self.read_file, summary, end)):
                end = summary
        else:
            end, self.damage = self.size, "is cut off"
        self.scan([len(MAGIC), *sorted(start for start in self._chunk_starts if start < end)], end)
        self.lost = max(self.lost, self._count - len(self.rows) // 4, int(end == self.size and not self._data_ended))

    def parse(self, read: Read, offset: int) -> Record:
        op, length = struct.unpack("<BQ", read(offset, 9))
        start = offset + 9
        end = start + length
        if op == _MESSAGE and length >= 22:
            channel, time_ns = struct.unpack("<H4xq", read(start, 14))
            return Message(end, channel, time_ns, start + 22)
        if op == _CHUNK:
            size, crc = struct.unpack("<QI", read(start + 16, 12))
            compression, after = _string(read, start + 28)
            return Chunk(end, after + 8, compression, size, crc)
        if op == _MESSAGE_INDEX:
            channel, size = struct.unpack("<HI", read(start, 6))
            if len(entries := read(start + 6, size)) == size:
                return Index(end, channel, list(struct.iter_unpack("<qq", entries)))
        elif op == _SCHEMA:
            (schema,) = struct.unpack("<H", read(start, 2))
            self._types[schema] = normalize_msgtype(_string(read, start + 2)[0] or "unknown")
        elif op == _CHANNEL:
            channel, schema = struct.unpack("<HH", read(start, 4))
            topic, after = _string(read, start + 4)
            self.channels.setdefault(channel, Channel(topic, self._types.get(schema, ""), _string(read, after)[0]))
        elif op == _CHUNK_INDEX:
            self._chunk_starts.update(struct.unpack("<Q", read(start + 16, 8)))
        elif op == _STATISTICS:
            (self._count,) = struct.unpack("<Q", read(start, 8))
        elif op == _DATA_END:
            self._data_ended = True
        elif op in (0, _MESSAGE):
            raise DamageError
        return Record(end)


def _string(read: Read, offset: int) -> tuple[str, int]:
    (length,) = struct.unpack("<I", read(offset, 4))
    if length > 2**16 or len(text := read(offset + 4, length)) < length:
        raise DamageError
    return str(text, "utf-8"), offset + 4 + length
