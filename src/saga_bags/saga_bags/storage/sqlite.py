"""rosbag2's SQLite files, the default up to Humble."""

import sqlite3
from pathlib import Path

from saga_bags.storage.base import Channel, DamageError, Storage

MAGIC = b"SQLite format 3\0"


class SqliteFile(Storage):
    """SQLite writes to a database to recover its journal, so only a copy may be opened with `recover`."""

    def __init__(self, path: Path, recover: bool = False) -> None:
        super().__init__(path)
        self._uri = f"{path.absolute().as_uri()}?{'mode=rw' if recover else 'immutable=1'}"
        self._database: sqlite3.Connection | None = None
        try:
            for number, *channel in self._execute("SELECT id, name, type, serialization_format FROM topics"):
                self.channels[number] = Channel(*map(str, channel))
        except sqlite3.DatabaseError as error:
            self.damage = f"is damaged, or is not a bag's database ({error})"
        else:
            self._scan()

    def read(self, block: int, offset: int) -> memoryview:
        try:
            return memoryview(self._execute("SELECT data FROM messages WHERE id = ?", offset).fetchone()[0])
        except (sqlite3.DatabaseError, TypeError) as error:
            raise DamageError from error

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _execute(self, query: str, *values: int) -> sqlite3.Cursor:
        if self._database is None:
            self._database = sqlite3.connect(self._uri, uri=True, check_same_thread=False)
            # Otherwise a file that is shorter than its header says is refused whole.
            self._database.execute("PRAGMA writable_schema = ON")
        return self._database.execute(query, values)

    def _scan(self) -> None:
        """Index the rows; after a damaged page, look further and further ahead for a sound one."""
        query = "SELECT id, topic_id, timestamp FROM messages WHERE id > ? ORDER BY id"
        last = skip = 0
        while skip < 2**24:
            try:
                for number, channel, time_ns in self._execute(query, last + skip):
                    row = int(channel), int(time_ns), 0, number
                    self.rows.extend(row)
                    self.lost += number - last - 1 if skip else 0
                    last, skip = number, 0
                break
            except (sqlite3.DatabaseError, TypeError, ValueError):
                self.damage, skip = "is cut off or damaged", skip + 1 + skip // 4
        self.lost += skip > 0
