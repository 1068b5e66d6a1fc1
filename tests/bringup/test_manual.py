"""The manual against the code. A table on any page counts if its heading is like "parameter of policy and player"."""

import importlib
import re
from pathlib import Path

import pytest

from saga_bringup import description
from saga_core.errors import Code
from saga_ros import icub, names, parameters, topics

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
NODES = dict(re.findall(r"(\w+) = (\w+\.nodes\.\w+):", "".join(map(Path.read_text, ROOT.glob("src/*/setup.cfg")))))


def rows(kind, owner=""):
    """For each row: the names in its first cell, and its second cell. A heading may give them a prefix in backticks."""
    for table in re.findall(r"(?:^\|.*\n)+", "\n".join(PAGES.values()), re.MULTILINE):
        (heading, *_), _, *body = (line.split("|")[1:] for line in table.splitlines())
        if heading.strip().startswith(kind) and (not owner or owner in re.findall(r"\w+", heading)):
            prefix = "".join(quoted(heading))
            yield from (([prefix + name for name in quoted(first)], second) for first, second, *_ in body)


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def is_shown(default, cell):
    if isinstance(default, tuple):
        return all(is_shown(item, cell) for item in default)
    if isinstance(default, bool | str):
        return str(default).lower() in cell.lower()
    return default in map(float, re.findall(r"-?\d+(?:\.\d+)?", cell))


@pytest.mark.parametrize("node", NODES)
def test_parameters_and_their_defaults(node):
    described = parameters.describe(importlib.import_module(NODES[node]).Parameters())
    defaults = {name: default for name, default, _ in described}
    cells = {name: cell for listed, cell in rows("parameter of", node) for name in listed}
    assert cells.keys() == defaults.keys()
    assert not [name for name, default in defaults.items() if not is_shown(default, cells[name])]


@pytest.mark.parametrize("node", NODES)
def test_topics_services_and_actions(node):
    own = Path(importlib.import_module(NODES[node]).__file__)
    files = [path for path in own.parent.glob("*.py") if path == own or path.stem not in NODES]
    used = re.findall(r"\b(names|icub)\.([A-Z_]+)\b", "".join(map(Path.read_text, files)))
    values = [str(getattr({"names": names, "icub": icub}[module], constant)) for module, constant in used]
    listed = [name for row, _ in rows("interface of", node) for name in row]
    in_code, in_manual = ({name for name in each if re.match("(saga|icub)/", name)} for each in (values, listed))
    assert in_manual == {name.format(camera="CAMERA") for name in in_code}


def test_sensor_topics():
    listed = {name: quoted(cell)[0] for row, cell in rows("sensor topic") for name in row}
    assert listed == {name: kind.split("/")[-1] for name, kind in topics.Layout.spot(["CAMERA"]).topics(True).items()}


@pytest.mark.parametrize("graph", description.modules_of("graphs"))
def test_launch_arguments(graph):
    listed = {name for row, _ in rows("argument of", graph) for name in row}
    assert listed == {argument.name for argument in description.load(graph).arguments}


def test_failure_codes():
    listed = re.findall(r"^\| (\d+) \| `(\w+)`", PAGES[ROOT / "docs/nodes.md"], re.MULTILINE)
    assert listed == [(str(code.value), code.name) for code in Code]


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]
            assert target.exists() and anchor in anchors, f"{page.name} links to {file}#{anchor}"
