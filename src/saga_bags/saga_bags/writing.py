"""Writes a rosbag2 folder that can be read up to its last `flush`, however the process ends."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
from mcap.writer import Writer
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.typesys import Stores, get_typestore

from saga_bags.storage.files import METADATA
from saga_core.errors import SagaError
from saga_core.files import atomically

RESERVE_BYTES = 100 * 10**6
"""Writing stops with this much of the disk left, so that the bag can be finished and the machine keeps working."""
_METADATA_VERSION = 5
"""Humble's, which later distributions read too."""


class BagWriter:
    """One MCAP file and its metadata.yaml, in a new or empty folder. Use it in a `with` block.

    The writer of `rosbags` cannot flush, and writes its metadata only on closing.

    Args:
        types: The standard message type of each topic.
        latched: The topic whose messages a player must keep for late subscribers.
    """

    def __init__(self, folder: Path, types: Mapping[str, str], latched: str) -> None:
        self.folder, self.types = folder, types
        self.counts: Counter[str] = Counter()
        self._qos = {topic: _qos(topic == latched) for topic in types}
        self._first_ns = self._last_ns = 0
        self._broken = False
        folder.mkdir(parents=True, exist_ok=True)
        self._name = f"{folder.resolve().name.lstrip('.')}_0.mcap"
        self._file = (folder / self._name).open("xb")
        self._writer = Writer(self._file)
        self._writer.start("ros2")
        store = get_typestore(Stores.ROS2_HUMBLE)
        schemas = {
            kind: self._writer.register_schema(kind, "ros2msg", store.generate_msgdef(kind, ros_version=2)[0].encode())
            for kind in sorted(set(types.values()))
        }
        self._channels = {
            topic: self._writer.register_channel(topic, "cdr", schemas[kind], {"offered_qos_profiles": qos})
            for (topic, kind), qos in zip(types.items(), self._qos.values(), strict=True)
        }

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if not self._broken:
                with self._writing():
                    self._writer.finish()  # type: ignore[no-untyped-call]
                    self._file.flush()
                    os.fsync(self._file)
                    self._describe()
        finally:
            with suppress(OSError):
                self._file.close()

    @property
    def duration(self) -> float:
        return (self._last_ns - self._first_ns) / 1e9

    def write(self, topic: str, time_ns: int, serialized: bytes) -> None:
        with self._writing():
            self._writer.add_message(self._channels[topic], time_ns, serialized, time_ns)
        self._first_ns = min(self._first_ns, time_ns) if self.counts else time_ns
        self._last_ns = max(self._last_ns, time_ns)
        self.counts[topic] += 1

    def flush(self) -> None:
        """Hand all messages to the operating system. Raises when the disk is nearly full."""
        with self._writing():
            self._writer.flush()  # type: ignore[no-untyped-call]
            self._describe()
        if shutil.disk_usage(self.folder).free < RESERVE_BYTES:
            raise self._stopped(f"less than {RESERVE_BYTES // 10**6} MB of the disk is free")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._broken = True
            raise self._stopped(str(error.strerror).lower()) from error

    def _stopped(self, cause: str) -> SagaError:
        return SagaError(f"recording stopped after {self.duration:.1f} s: {cause}; {self.folder} holds it up to there")

    def _describe(self) -> None:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first_ns},
            "duration": {"nanoseconds": self._last_ns - self._first_ns},
            "message_count": self.counts.total(),
        }
        topics = [
            {"name": topic, "type": kind, "serialization_format": "cdr", "offered_qos_profiles": self._qos[topic]}
            for topic, kind in self.types.items()
        ]
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": self.counts[topic["name"]]} for topic in topics
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **extent}],
        }
        with atomically(self.folder / METADATA) as path:
            path.write_text(yaml.dump({"rosbag2_bagfile_information": information}, Dumper=yaml.CSafeDumper))


def _qos(latched: bool) -> str:
    never, durability = QosTime(0, 0), QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    delivery = QosHistory.KEEP_LAST, 100 if latched else 10, QosReliability.RELIABLE, durability
    return dump_qos_v8([Qos(*delivery, never, never, QosLiveliness.AUTOMATIC, never, False)])
