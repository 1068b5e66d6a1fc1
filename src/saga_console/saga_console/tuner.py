"""`saga tune` in a process of its own, which yields to the graph and takes its models' memory with it."""

import os
import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from saga_core.errors import SagaError
from saga_policy.commands import tune

NICENESS = 10


class Tuner:
    """On a thread of its own, calls `told` with each line of progress, then `ended` with success and the last line."""

    def __init__(
        self, folder: Path, out: Path, checkpoint: str, told: Callable[[str], None], ended: Callable[[bool, str], None]
    ) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, folder, out, checkpoint],
            env={**os.environ, "TQDM_BAR_FORMAT": "{desc} {n} of {total}", "TQDM_MININTERVAL": "0.5"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        threading.Thread(target=self._read, args=(told, ended), daemon=True).start()

    def close(self) -> None:
        self._process.terminate()

    def _read(self, told: Callable[[str], None], ended: Callable[[bool, str], None]) -> None:
        last = ""
        with self._process as process:
            for line in filter(None, map(str.strip, process.stdout or ())):
                told(last := line)
        ended(process.returncode == 0, last if process.returncode >= 0 else "its process was ended")


def main(folder: str, out: str, checkpoint: str) -> None:
    os.nice(NICENESS)
    weights = Path(checkpoint).expanduser() if checkpoint else None
    try:
        print(tune.run(Namespace(data=[Path(folder)], out=Path(out), checkpoint=weights, overwrite=False)).text)
    except SagaError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
