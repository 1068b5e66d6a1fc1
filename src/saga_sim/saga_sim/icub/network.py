"""A YARP network of our own.

`yarpserver` listens on every interface and joins a multicast group whatever it is told, so it and everything that
talks to it run in a network namespace that has only loopback.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from saga_core.errors import SagaError

_HOLD = """
import fcntl, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
print("up", flush=True)
sys.stdin.read()
"""
_SERVER_PORT = 10000


class NoNamespaceError(SagaError):
    """This system does not let its users make network namespaces, as Ubuntu 24.04 by default."""


class YarpNetwork:
    """Use it in a `with` block, whose end ends every process started here."""

    def __init__(self, isolated: bool = True) -> None:
        self._isolated = isolated

    def __enter__(self) -> "YarpNetwork":
        if find_spec("yarp") is None:
            raise SagaError("this needs YARP with its Python bindings; ./saga brings it where no ROS is sourced")
        with ExitStack() as self._stack:
            home = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="saga-yarp-")))
            (home / "_saga.conf").write_text(f"127.0.0.1 {_SERVER_PORT} yarp\n")
            settings = [f"YARP_CONFIG_HOME={home}", "YARP_NAMESPACE=/saga", f"YARP_DATA_DIRS={sys.prefix}/share/yarp"]
            self._prefix = [*(self._enter_namespace() if self._isolated else ()), "env", *settings]
            self.server = self.start_server()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def python(self) -> str:
        """The bridge's `yarp_python`, which puts its readers on this network."""
        return shlex.join([*self._prefix, sys.executable])

    def start(self, *command: object, **options: Any) -> "subprocess.Popen[bytes]":
        """A program on this network, with `Popen`'s options. It ends with this process even if that is killed."""
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True} | options
        words = [*self._prefix, "setpriv", "--pdeathsig", "KILL", *map(str, command)]
        process: subprocess.Popen[bytes] = subprocess.Popen(words, **options)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def start_server(self) -> "subprocess.Popen[bytes]":
        server = self.start("yarpserver", "--ip", "127.0.0.1", "--socket", _SERVER_PORT, "--write")
        deadline = time.monotonic() + 60
        while self.start("yarp", "exists", "/saga").wait():
            if server.poll() is not None or time.monotonic() > deadline:
                raise SagaError("yarpserver did not start; install YARP, which ./saga does by itself")
            time.sleep(0.05)
        return server

    def start_grabber(self, port: str, width: int, height: int) -> "subprocess.Popen[bytes]":
        """YARP's own fake camera, at 30 Hz."""
        devices = "--device deviceBundler --wrapper_device frameGrabber_nws_yarp --attached_device fakeFrameGrabber"
        settings = f"--name {port} --fakeFrameGrabber_rpc_port {port}/fake --width {width} --height {height}"
        return self.start("yarpdev", *devices.split(), *settings.split(), "--period", 1 / 30)

    def _enter_namespace(self) -> list[str]:
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        command, pipe = ["unshare", "--net", *user, sys.executable, "-c", _HOLD], subprocess.PIPE
        holder = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)
        self._stack.enter_context(holder)
        if not holder.stdout or not holder.stdout.readline():
            raise NoNamespaceError("this system forbids the network namespace that keeps yarpserver off the network")
        return ["nsenter", f"--target={holder.pid}", "--net", *(["--user", "--preserve-credentials"] if user else [])]
