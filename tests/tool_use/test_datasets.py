from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_core.errors import SagaError
from saga_tool_use.datasets import Dataset, Trial
from saga_tool_use.pictures import read_image, write_image
from saga_tool_use.splits import Split

from . import drawings

CELL = "apple/rake/pull/icub_left"


@pytest.fixture
def data(tmp_path):
    return drawings.write(tmp_path / "data", repetitions=1)


@pytest.mark.parametrize(("layout", "viewpoint"), [("paper", "operator"), ("dehban", "robot")])
def test_both_layouts_give_the_same_trials_and_say_whose_left(tmp_path, layout, viewpoint):
    drawings.write(tmp_path / "unzipped" / "set", layout, repetitions=2)
    dataset = Dataset.open(tmp_path)
    assert (dataset.cameras, dataset.labels.viewpoint) == (("left",), viewpoint)
    assert (dataset.labels.tools, dataset.labels.actions) == (("rake", "stick"), ("left_to_right", "pull"))
    found = {(trial.object, trial.tool, trial.action, trial.repetition) for trial in dataset.trials}
    assert found == set(product(drawings.OBJECTS, drawings.TOOLS, drawings.ACTIONS, range(2)))
    assert all(trial.files[0][0].name.startswith(("init", "before")) for trial in dataset.trials)


def test_the_central_camera_is_the_default(tmp_path):
    drawings.write(tmp_path, repetitions=1, cameras=("icub_left", "color", "depthcolormap"))
    assert Dataset.open(tmp_path).cameras == ("color",)
    with pytest.raises(SagaError, match=r"needs camera right, .* only color, left"):
        Dataset.open(tmp_path, ("color", "left", "right"))


def test_stray_files_and_upper_case_are_no_obstacle(data):
    for folder in (data, data / "apple", data / CELL):
        for name in (".DS_Store", "Thumbs.db", "._init_color_icub_left_0.png", "init_color_icub_left_0 copy.png"):
            (folder / name).write_bytes(b"junk")
    drawings.write(data / "__MACOSX", repetitions=1)
    (data / CELL / "init_color_icub_left_0.png").rename(data / CELL / "INIT_color_icub_left_0.PNG")
    (data / "lime/rake").rename(data / "lime/Rake")
    dataset = Dataset.open(data)
    assert (len(dataset.trials), dataset.labels.tools) == (12, ("rake", "stick"))


def test_a_missing_image_is_named(data):
    (data / CELL / "effect_color_icub_left_0.png").unlink()
    with pytest.raises(SagaError, match=f"{CELL}/init_color_icub_left_0.png has no after image"):
        Dataset.open(data)


def test_two_files_for_one_image_and_mixed_layouts_are_refused(data):
    (data / CELL / "init_color_icub_left_0.jpg").touch()
    with pytest.raises(SagaError, match="claim the same trial"):
        Dataset.open(data)
    (data / CELL / "init_color_icub_left_0.jpg").unlink()
    drawings.write(data / "other", "dehban", repetitions=1)
    with pytest.raises(SagaError, match="mixes both layouts"):
        Dataset.open(data)


@pytest.mark.parametrize(("name", "share"), [("a.png", 0), ("a.png", 0.6), ("a.jpg", 0.6)])
def test_a_cut_off_image_is_named(tmp_path, name, share):
    path = tmp_path / name
    write_image(path, drawings.cloth(0))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(SagaError, match=name):
        read_image(path)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(3, 12))
def test_splits_are_disjoint_and_hold_out_what_they_say(seed, objects):
    trials = [Trial(str(thing), tool, "pull", n, ()) for thing, tool, n in product(range(objects), "ab", range(10))]
    for by in ("repetition", "object"):
        split = Split.draw(trials, by, seed)
        parts = (split.train, split.validation, split.test)
        assert sorted(np.concatenate(parts)) == list(range(len(trials)))
        cells = [Counter((trials[index].object, trials[index].tool) for index in part) for part in parts]
        assert [set(each.values()) for each in cells] == ([{6}, {2}, {2}] if by == "repetition" else [{10}] * 3)
