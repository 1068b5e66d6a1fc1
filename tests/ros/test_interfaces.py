import os
import subprocess
import sys

import pytest

from saga_core.errors import SagaError
from saga_ros.interfaces import cache


@pytest.mark.parametrize("name", ["saga_interfaces", "tf2_msgs"])
def test_an_installed_package_is_never_hidden(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "__init__.py").write_text("print('installed')")
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    assert subprocess.check_output([sys.executable, "-c", f"import {name}"], env=environment) == b"installed\n"


def test_a_failed_build_names_its_log_and_leaves_no_package(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(SagaError, match=r"the cause is in .*log\.txt"):
        cache.build("broken", {"CMakeLists.txt": "not cmake"})
    assert sorted(path.suffix for path in tmp_path.glob("saga/interfaces/*")) == [".build", ".lock"]


def test_a_package_is_built_once_for_each_version_of_its_sources(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cmake = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninstall(FILES a.txt DESTINATION .)\n"
    first, again, second = (cache.build("p", {"CMakeLists.txt": cmake, "a.txt": text}) for text in "112")
    assert first == again != second
    assert [(prefix / "a.txt").read_text() for prefix in (first, second)] == ["1", "2"]
