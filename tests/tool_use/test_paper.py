"""The paper's variants. Real ResNets are built; learning is shown on tiny inputs."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
import torch
import torchvision

from saga_core.errors import SagaError
from saga_tool_use import training
from saga_tool_use.classifier import Classifier
from saga_tool_use.datasets import Dataset, add_trial
from saga_tool_use.labels import CAMERAS, TASKS
from saga_tool_use.paper import training as paper_training
from saga_tool_use.paper.networks import Network
from saga_tool_use.paper.recipes import Recipe
from saga_tool_use.splits import Split
from saga_tool_use.tracking import Pair

from . import drawings

# Each backbone's input among the paper's 18 channels, in the order that its heads read the embeddings.
WIRING = {
    "1C-1N": [("resnet", 3, 6), ("resnet", 0, 3)],
    "1C-2N": [("resnet", 3, 6), ("resnet1", 0, 3)],
    "3C-1N": [("resnet", 0, 18)],
    "3C-3N": [(f"resnet{n}", at, at + 3) for n, at in zip([1, 1, "", "", 2, 2], [6, 9, 12, 15, 3, 0], strict=True)],
    "3C-6N": [(f"resnet{n}", at, at + 3) for n, at in zip([2, 3, "", 1, 4, 5], [6, 9, 12, 15, 3, 0], strict=True)],
}


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawings.write(tmp_path_factory.mktemp("data"), repetitions=3)


@pytest.mark.parametrize(("depth", "layout"), [*((18, layout) for layout in WIRING), (50, "1C-1N"), (101, "1C-1N")])
def test_a_bare_state_dict_loads_and_computes_as_in_the_paper(tmp_path, depth, layout):
    torch.manual_seed(0)
    theirs = torch.nn.ModuleDict()
    for name, channels in {name: last - first for name, first, last in WIRING[layout]}.items():
        theirs[name] = backbone = torchvision.models.get_model(f"resnet{depth}")
        width = backbone.fc.in_features * len(WIRING[layout])
        backbone.conv1, backbone.fc = torch.nn.Conv2d(channels, 64, 7, 2, 3, bias=False), torch.nn.Identity()
    theirs.update({"fc1": torch.nn.Linear(width, 4), "fc2": torch.nn.Linear(width, 4)})
    torch.save(theirs.eval().state_dict(), tmp_path / "download")
    images = np.random.default_rng(0).integers(0, 256, (6, 150, 200, 3), np.uint8)
    stacked = torch.tensor(np.dstack([cv2.resize(image, (128, 128)) for image in images])).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        embedding = torch.cat([theirs[name](stacked[:, first:last]) for name, first, last in WIRING[layout]], dim=1)
        expected = (theirs["fc1"](embedding).T + theirs["fc2"](embedding)).numpy()

    ours = Classifier.load(tmp_path / "download")
    (tmp_path / "download").unlink()
    assert (ours.cameras, ours.scale) == (CAMERAS[: int(layout[0])], None)
    assert (ours.labels.tools, ours.labels.viewpoint) == (("hook", "ruler", "spatula", "sshot"), "operator")
    pairs = [Pair.of(*images[2 * index :][:2]) for index in range(len(ours.cameras))]
    assert np.allclose(ours.model.logits(ours.model.describe(pairs))[0], expected, atol=1e-4 * abs(expected).max())


def test_other_torch_files_are_refused(tmp_path):
    for content in ({"weight": torch.zeros(1)}, torch.nn.ReLU(), [1]):
        torch.save(content, tmp_path / "other.pth")
        with pytest.raises(SagaError, match=r"other\.pth is not the whole state dict"):
            Classifier.load(tmp_path / "other.pth")


@pytest.mark.parametrize(("task", "shape"), list(zip(TASKS, [(3, 4), (3, 1), (3, 1), (1, 4), (3, 4)], strict=True)))
def test_each_task_has_its_heads(task, shape):
    with torch.device("meta"):
        network = Network(Recipe(18, task=task), (3, 4))
        assert network(torch.zeros(2, 1, 2, 3, 32, 32), torch.zeros(2, dtype=torch.long)).shape == (2, *shape)
    assert network.fc1.in_features == 1024 + 4 * (task == "tool-given-action")
    assert hasattr(network, "fc2") == (task == "both")


def test_a_network_learns_and_is_stored(saga, tmp_path):
    data, out = tmp_path / "data", tmp_path / "model.safetensors"
    for seed, (tool, action, _) in enumerate(product(drawings.TOOLS, drawings.ACTIONS, range(10))):
        before, after = drawings.trial(seed, tool, action)
        after[90:] = drawings.TOOLS[tool]
        add_trial(data / "apple" / tool / action, {"left": (before, after)})
    options = ["--model", "resnet18", "--task", "tool-given-action", "--size", 16, "--epochs", 20, "--batch-size", 8]
    _, trained = saga("train", data, *options, "--out", out)
    assert list(trained["test"]) == list(trained["before_only"]) == ["tool"]
    assert trained["test"]["tool"] > 80
    assert saga("eval", out, data)[1]["test"] == trained["test"]
    files = Dataset.open(data).trials[0].files[0]
    assert "has to be given the action" in saga("predict", out, *files)[1]["message"]
    assert list(saga("predict", out, *files, "--action", "PULL")[1]["tool_probabilities"]) == ["rake", "stick"]


def test_the_grid_is_the_papers_and_chooses_on_validation(data, monkeypatch):
    recipe = Recipe(18, task="tool", size=8)
    assert len(set(recipe.grid())) == 72 and replace(recipe, task="combined") in set(recipe.grid())
    best = replace(recipe, task="combined", learning_rate=1e-4, batch_size=64, stem_kernel=3, stem_stride=1)
    monkeypatch.setattr(paper_training, "fit", lambda setting, *_: (None, float(setting == best)))
    dataset = Dataset.open(data)
    samples, split = training.read_samples(dataset, recipe), Split.draw(dataset.trials, "repetition", 0)
    assert paper_training.search(recipe, samples, split, 0) == replace(best, task="tool")
