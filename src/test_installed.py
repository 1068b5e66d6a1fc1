"""What `colcon test` checks of each Python package: that it was installed whole, and that its programs can start.

This runs on colcon's own Python, which lacks the virtual environment. The product's tests are in `tests/`.
"""

import subprocess
from configparser import ConfigParser
from importlib.util import find_spec
from pathlib import Path

import pytest

SOURCE = Path.cwd()
SETUP = ConfigParser()
SETUP.read(SOURCE / "setup.cfg")
NAME = SETUP["metadata"]["name"]
SCRIPTS = SETUP.get("options.entry_points", "console_scripts", fallback="").split("\n")
LOAD = """
import importlib, sys
from saga_core import extras
try:
    module, _, function = sys.argv[1].partition(":")
    getattr(importlib.import_module(module), function)
except ModuleNotFoundError as error:
    if (refusal := extras.explain(error)) is None:
        raise
    print(refusal)
"""


@pytest.fixture
def prefix():
    from ament_index_python.packages import get_package_prefix

    return Path(get_package_prefix(NAME))


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_code_weights_and_data_are_installed():
    assert files_in(SOURCE / NAME) <= files_in(Path(find_spec(NAME).origin).parent)


def test_launch_and_parameter_files_are_installed(prefix):
    shared = {Path(folder, path) for folder in ("config", "launch") for path in files_in(SOURCE / folder)}
    assert {Path("package.xml"), *shared} <= files_in(prefix / "share" / NAME)


@pytest.mark.parametrize("script", [*filter(None, SCRIPTS)])
def test_a_program_loads_in_the_python_on_the_path(script, prefix):
    name, target = map(str.strip, script.split("="))
    assert (prefix / "lib" / NAME / name).is_file()
    loaded = subprocess.run(["python3", "-c", LOAD, target], cwd=prefix, capture_output=True, text=True)
    assert loaded.returncode == 0, f"{loaded.stderr}\nIs the virtual environment of docs/install.md active?"
    if loaded.stdout:
        pytest.skip(loaded.stdout)
