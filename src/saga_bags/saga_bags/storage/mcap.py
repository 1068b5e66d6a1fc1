"""MCAP files (https://mcap.dev/spec), ROS 2's default since Iron."""

import struct
from io import BytesIO
from pathlib import Path

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC as MAGIC
from rosbags.typesys.msg import normalize_msgtype

from saga_bags.storage.base import Channel, DamageError
from saga_bags.storage.chunked import Chunk, ChunkedFile, Index, Message, Read, Record

__all__ = ["MAGIC", "McapFile"]

_PREFIX_BYTES, _MESSAGE_HEAD_BYTES, _FOOTER_BYTES = 9, 22, 29
_CHUNK_HEAD_BYTES = 64
"""Enough for a chunk's fields. `mcap` takes a short read for its data, which is then left where it is."""
_MAX_RECORD_BYTES = 2**24


class McapFile(ChunkedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._types: dict[int, str] = {}
        self._chunk_starts: set[int] = set()
        self._count = self._summary = 0
        self._data_ended = False
        end = self.size - len(MAGIC) - _FOOTER_BYTES
        if end > 0 and self.read_file(end + _FOOTER_BYTES, len(MAGIC)) == MAGIC:
            next(self.walk(self.read_file, end, self.size))
            if 0 < self._summary < end and all(record for _, record in self.walk(self.read_file, self._summary, end)):
                end = self._summary
        else:
            end, self.damage = self.size, "is cut off"
        self.scan([len(MAGIC), *sorted(start for start in self._chunk_starts if start < end)], end)
        self.lost = max(self.lost, self._count - len(self.rows) // 4, int(end == self.size and not self._data_ended))

    def parse(self, read: Read, offset: int) -> Record:
        op, length = struct.unpack("<BQ", read(offset, _PREFIX_BYTES))
        if not op or (op == Opcode.MESSAGE and length < _MESSAGE_HEAD_BYTES):
            raise DamageError
        try:
            return self._parse(op, read, offset + _PREFIX_BYTES, length)
        except McapError as error:
            raise DamageError from error

    def _parse(self, op: int, read: Read, start: int, length: int) -> Record:
        def fields(limit: int = _MAX_RECORD_BYTES) -> ReadDataStream:
            return ReadDataStream(BytesIO(read(start, min(length, limit))))

        end = start + length
        match op:
            case Opcode.MESSAGE:
                message = records.Message.read(fields(_MESSAGE_HEAD_BYTES), _MESSAGE_HEAD_BYTES)
                return Message(end, message.channel_id, _fitted(message.log_time), start + _MESSAGE_HEAD_BYTES)
            case Opcode.CHUNK:
                chunk = records.Chunk.read(head := fields(_CHUNK_HEAD_BYTES))
                data_start = start + head.count - len(chunk.data)
                return Chunk(end, data_start, chunk.compression, chunk.uncompressed_size, chunk.uncompressed_crc)
            case Opcode.MESSAGE_INDEX if start + length <= self.size:
                index = records.MessageIndex.read(fields())
                return Index(end, index.channel_id, [(_fitted(time), _fitted(at)) for time, at in index.records])
            case Opcode.SCHEMA:
                schema = records.Schema.read(fields())
                self._types[schema.id] = normalize_msgtype(schema.name or "unknown")
            case Opcode.CHANNEL:
                found = records.Channel.read(fields())
                kind = self._types.get(found.schema_id, "")
                self.channels.setdefault(found.id, Channel(found.topic, kind, found.message_encoding))
            case Opcode.CHUNK_INDEX:
                self._chunk_starts.add(records.ChunkIndex.read(fields()).chunk_start_offset)
            case Opcode.STATISTICS:
                self._count = records.Statistics.read(fields()).message_count
            case Opcode.FOOTER:
                self._summary = records.Footer.read(fields()).summary_start
            case Opcode.DATA_END:
                self._data_ended = True
        return Record(end)


def _fitted(number: int) -> int:
    """Damage can set the top bit, for which the index has no room."""
    return number % 2**63
