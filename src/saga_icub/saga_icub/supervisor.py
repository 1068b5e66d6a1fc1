"""Keeps a reader process alive for one YARP port, and hands its frames on."""

import array
import fcntl
import os
import select
import shlex
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from saga_core.errors import Code, SagaError
from saga_icub import reader

MAX_FRAME_BYTES = 2**28
SILENCE_SEC = 5.0
"""A reader reports five times a second. One that is silent for this long hangs, and is replaced."""

_PIPE_BYTES = 2**20
_RESTART_SEC = (0.05, 1.0)


@dataclass(frozen=True, eq=False)
class RawFrame:
    """As YARP sent it, with the fields of a ROS Image. `stamp` is the sender's, and None where it gave none."""

    encoding: str
    width: int
    height: int
    step: int
    stamp: float | None
    data: "array.array[int]"
    is_bigendian: int = 0


def interpreter(command: str) -> list[str]:
    """The words of a command that starts a Python with YARP's bindings. By default, this Python."""
    try:
        words = [os.path.expanduser(word) for word in shlex.split(command)] or [sys.executable]  # noqa: PTH111
        subprocess.run([*words, "-c", "import yarp; yarp.FlexImage"], check=True, capture_output=True, timeout=60)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        message = f"{command or sys.executable} cannot import yarp; set yarp_python to a Python that has its bindings"
        raise SagaError(message, Code.NO_SENSOR_DATA) from error
    return words


class Supervisor:
    """`deliver` is called on a thread of this object's own.

    Attributes:
        status: What the reader last said, or how it ended.
        missed: Frames that the sender numbered and that never came.
        frame_time: When the last frame came, on the monotonic clock.
    """

    def __init__(
        self, python: Sequence[str], port: str, carrier: str, stale_sec: float, deliver: Callable[[RawFrame], None]
    ) -> None:
        name = f"/saga/{uuid.uuid4().hex[:8]}{port}"  # Opening a name that is in use would take it over.
        self._command = [*python, reader.__file__, port, carrier, name, str(stale_sec)]
        self._port, self._deliver = port, deliver
        self.status = f"connecting to {port}"
        self.frames = self.missed = self.restarts = 0
        self.frame_time: float | None = None
        self.pid: int | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name=port, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Returns at once; `join` waits."""
        self._stopping.set()

    def join(self) -> None:
        self._thread.join(3.0)

    def _supervise(self) -> None:
        while not self._stopping.is_set():
            frames = self.frames
            try:
                self._run_reader()
            except OSError as error:
                self.status = f"cannot start the reader: {error}"
            self.restarts += 1
            self._stopping.wait(_RESTART_SEC[self.frames == frames])

    def _run_reader(self) -> None:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self._command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        ) as child:
            assert child.stdin and child.stdout
            self.pid = child.pid
            with suppress(OSError):  # With room for a whole frame, the reader never waits for us.
                fcntl.fcntl(child.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            try:
                self._relay(child.stdout.fileno())
            finally:
                child.stdin.close()
                try:
                    if child.wait(0.5):
                        self.status = f"the reader died (status {child.returncode}); does {self._port} send images?"
                except subprocess.TimeoutExpired:
                    os.killpg(child.pid, signal.SIGKILL)
                    self.status = f"YARP hangs on {self._port} or its name server"

    def _relay(self, pipe: int) -> None:
        header, last_sequence, poller = bytearray(reader.HEADER.size), -1, select.poll()
        poller.register(pipe, select.POLLIN)

        def fill(buffer: memoryview) -> bool:
            deadline = time.monotonic() + SILENCE_SEC
            while buffer:
                if self._stopping.is_set():
                    return False
                if poller.poll(100):
                    if not (count := os.readv(pipe, [buffer])):
                        return False
                    buffer = buffer[count:]
                elif time.monotonic() > deadline:
                    return False
            return True

        while fill(memoryview(header)):
            encoding, width, height, step, sequence, stamp, size = reader.HEADER.unpack(header)
            if size > MAX_FRAME_BYTES:
                self.status = f"the reader's output is no image of up to {MAX_FRAME_BYTES >> 20} MB"
                return
            data = array.array("B", [0]) * size
            if not fill(memoryview(data)):
                return
            if not (name := encoding.rstrip(b"\0").decode(errors="replace")):
                self.status = data.tobytes().decode(errors="replace")
                continue
            if 0 <= last_sequence < sequence:
                self.missed += sequence - last_sequence - 1
            last_sequence, self.frames, self.frame_time = sequence, self.frames + 1, time.monotonic()
            self._deliver(RawFrame(name, width, height, step, stamp if 0 < stamp < 2**31 else None, data))
