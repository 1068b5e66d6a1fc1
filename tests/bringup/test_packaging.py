import re
import sys
from importlib.metadata import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from saga_bringup import cli
from saga_core import extras

PACKAGES = sorted(path.parent for path in Path(__file__).parents[2].glob("src/*/setup.cfg"))


def imported(package):
    source = "\n".join(path.read_text() for path in package.rglob("*.py"))
    return set(re.findall(r"^ *(?:from|import) (\w+)", source, re.MULTILINE))


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_package_xml_names_every_ros_package_that_is_imported(package):
    declared = {element.text for element in ElementTree.parse(package / "package.xml").iter("exec_depend")}
    needed = {name for name in imported(package) if re.fullmatch(r"saga_\w+|\w+_(msgs|srvs|interfaces)|rclpy", name)}
    assert needed - {package.name} <= declared


def test_every_extra_can_be_named():
    assert set(metadata("saga-ros2").get_all("Provides-Extra")) - {"dev"} <= set(extras.EXTRAS)


@pytest.mark.parametrize(
    ("absent", "words", "named"),
    [
        (["rclpy", "mujoco"], "demo", "[ros,sim]"),
        (["bosdyn"], "up spot hostname:=127.0.0.1", "[spot]"),
        (["pyarrow"], f"fsd eval {__file__}.parquet --replies {__file__} --profile fsd", "[datasets]"),
    ],
)
def test_a_missing_extra_is_named_with_its_install_line(absent, words, named, monkeypatch, capsys):
    for module in absent:
        monkeypatch.setitem(sys.modules, module, None)
    assert cli.main(words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"pip install 'saga-ros2{named}'" in line


@pytest.mark.parametrize("module", ["numpy", "mujoco.no_such_part"])
def test_a_broken_installation_is_not_blamed_on_an_extra(module):
    assert extras.explain(ModuleNotFoundError(name=module)) is None
