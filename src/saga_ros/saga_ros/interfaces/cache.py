"""Generates interface packages into the user's cache, once for each version of their sources and each ROS."""

import ctypes
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from saga_core.errors import SagaError
from saga_ros import resources

Sources = Mapping[str, str]
"""The text of a package's files, by relative path."""


def load(name: str) -> Path:
    """Build a package if need be, load its libraries, and return the folder that holds its Python module."""
    prefix = build(name, sources(name))
    for library in sorted((prefix / "lib").glob("*.so")):
        ctypes.CDLL(str(library))  # ROS opens these by bare name, which finds what is loaded already.
    return prefix / "python"


def sources(name: str) -> Sources:
    root = resources.find(__file__, "src/saga_interfaces", "saga_ros/interfaces")
    files = {
        file: (root / file).read_text().replace("saga_interfaces", name) for file in ("CMakeLists.txt", "package.xml")
    }
    if name == "tf2_msgs":
        return {**files, "msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms\n"}
    paths = [path for kind in ("msg", "srv", "action") for path in root.glob(f"{kind}/*.{kind}")]
    return {**files, **{str(path.relative_to(root)): path.read_text() for path in paths}}


def build(name: str, files: Sources) -> Path:
    """The prefix in which a package is installed. An interrupted build resumes; a second process waits for it."""
    rclpy = find_spec("rclpy")
    identity = (sorted(files.items()), sys.prefix, sys.version, rclpy and rclpy.origin, version("numpy"))
    prefix = (
        user_cache_path("saga") / "interfaces" / f"{name}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
    )
    if prefix.exists():
        return prefix
    work = prefix.with_suffix(".build")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not prefix.exists():
            print(f"saga: generating {name} (first use only)", file=sys.stderr)
            _write(work / "source", files)
            repair_wheels()
            _compile(work)
            (work / "install").rename(prefix)
            shutil.rmtree(work)
    return prefix


def repair_wheels() -> None:
    """The ROS wheels' CMake files name the include folders of the Python that built them; point them at ours."""
    import numpy

    for path in Path(sys.prefix).glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        text = path.read_text()
        repaired = re.sub(r'/opt/python/cp[^;"]*/numpy/[^;"]*', numpy.get_include(), text)
        repaired = re.sub(r'/opt/python/cp[^;"]*', sysconfig.get_path("include"), repaired)
        if repaired != text:
            _write(path.parent, {path.name: repaired})


def _write(folder: Path, files: Sources) -> None:
    from saga_core.files import atomically

    for name, text in files.items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            with atomically(folder / name) as temporary:
                temporary.write_text(text)


def _compile(work: Path) -> None:
    prefixes = os.pathsep.join(filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sys.prefix]))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    environment = {**os.environ, "AMENT_PREFIX_PATH": prefixes, "CMAKE_PREFIX_PATH": prefixes, "PATH": path}
    if shutil.which("cmake", path=path) is None:
        raise SagaError("generating ROS interfaces needs CMake and a C++ compiler; install them")
    settings = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": work / "install",
        "CMAKE_INSTALL_RPATH": "$ORIGIN",
        "PYTHON_INSTALL_DIR": "python",
        "PYTHON_EXECUTABLE": sys.executable,
        "Python3_EXECUTABLE": sys.executable,
    }
    generator = ["-GNinja"] if shutil.which("ninja", path=path) else []
    commands = [
        ["cmake", "-Ssource", "-Bbuild", *generator, *(f"-D{key}={value}" for key, value in settings.items())],
        ["cmake", "--build", "build", "--target", "install", "--parallel", str(os.cpu_count() or 1)],
    ]
    with (work / "log.txt").open("w") as log:
        for command in commands:
            if subprocess.run(command, cwd=work, env=environment, stdout=log, stderr=log).returncode:
                raise SagaError(f"generating ROS interfaces failed; the cause is in {log.name}")
