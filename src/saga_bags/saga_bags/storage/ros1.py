"""ROS 1 bags of format 2.0 (https://wiki.ros.org/Bags/Format/2.0), finished or still named .bag.active."""

import struct
from io import BytesIO
from pathlib import Path

from rosbags.rosbag1.reader import Header, ReaderError, RecordType
from rosbags.typesys.msg import normalize_msgtype

from saga_bags.storage.base import Channel, DamageError
from saga_bags.storage.chunked import Chunk, ChunkedFile, Index, Message, Read, Record

MAGIC = b"#ROSBAG V2.0\n"


class Ros1File(ChunkedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._chunk_starts: set[int] = set()
        self._summary = self._count = 0
        next(self.walk(self.read_file, len(MAGIC), self.size), None)
        end = self.size
        if 0 < self._summary <= self.size:
            if all(record for _, record in self.walk(self.read_file, self._summary, end)):
                end = self._summary
        else:
            self.damage = "is cut off"
        self.scan([len(MAGIC), *sorted(start for start in self._chunk_starts if start < end)], end)
        self.lost = max(self.lost, self._count - len(self.rows) // 4, int(self._summary > self.size))

    def parse(self, read: Read, offset: int) -> Record:
        try:
            return self._parse(read, offset)
        except ReaderError as error:
            raise DamageError from error

    def _parse(self, read: Read, offset: int) -> Record:
        header, after = _fields(read, offset)
        (length,) = struct.unpack("<I", read(after, 4))
        start, op = after + 4, header.get_uint8("op")
        end = start + length
        if op == RecordType.MSGDATA:
            return Message(end, header.get_uint32("conn"), header.get_time("time"), start)
        if op == RecordType.CHUNK:
            compression = header.get_string("compression").replace("none", "")
            return Chunk(end, start, compression, header.get_uint32("size"))
        if op == RecordType.IDXDATA and len(data := read(start, length)) == length:
            entries = [(sec * 10**9 + nanosec, at) for sec, nanosec, at in struct.iter_unpack("<III", data)]
            return Index(end, header.get_uint32("conn"), entries)
        if op == RecordType.CONNECTION:
            kind = _fields(read, after)[0].get_string("type").replace("tf/tfMessage", "tf2_msgs/TFMessage")
            channel = Channel(header.get_string("topic"), normalize_msgtype(kind), "ros1")
            self.channels.setdefault(header.get_uint32("conn"), channel)
        elif op == RecordType.BAGHEADER:
            self._summary = header.get_uint64("index_pos")
        elif op == RecordType.CHUNK_INFO and (chunk := header.get_uint64("chunk_pos")) not in self._chunk_starts:
            self._chunk_starts.add(chunk)
            self._count += sum(count for _, count in struct.iter_unpack("<II", read(start, length)))
        return Record(end)


def _fields(read: Read, offset: int) -> tuple[Header, int]:
    (length,) = struct.unpack("<I", read(offset, 4))
    if length > 2**24:
        raise DamageError
    return Header.read(BytesIO(read(offset, 4 + length))), offset + 4 + length
