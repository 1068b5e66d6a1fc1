import cv2
import numpy as np
import pytest

from saga_sim.icub import dataset as simulated
from saga_tool_use import cues, training
from saga_tool_use.calibration import fit_scale
from saga_tool_use.classifier import Classifier
from saga_tool_use.datasets import Dataset
from saga_tool_use.pictures import read_image, write_image
from saga_tool_use.splits import Split

from . import drawings


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawings.write(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    dataset, path = Dataset.open(data), tmp_path_factory.mktemp("model") / "model.safetensors"
    split = Split.draw(dataset.trials, "repetition", 0)
    training.train(training.read_samples(dataset), split, dataset.cameras).save(path)
    return path


@pytest.fixture
def pair(tmp_path):
    paths = tmp_path / "before.PNG", tmp_path / "after.jpg"
    for path, image in zip(paths, drawings.trial(1000, "stick", "left_to_right"), strict=True):
        write_image(path, image)
    return paths


def dump(folder, images, port="/icub/cam/left", suffix="ppm"):
    folder.mkdir()
    (folder / "info.log").write_text(f"Type: Image;\nStamp: tx+rx;\n[99.0] {port} [connected]\n")
    tag = "mono" if suffix == "pgm" else "rgb"
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{index:08}.{suffix}"), image if image.ndim == 2 else image[..., ::-1])
    rows = [f"{i} {100 + i / 10:.6f} {500 + i / 10:.6f} {i:08}.{suffix} [{tag}]\r\n" for i in range(len(images))]
    (folder / "data.log").write_text("".join(rows) + "77 107.")
    return folder


def test_train_then_eval_agree_and_a_visible_tool_needs_no_warning(saga, data, tmp_path):
    out, plot = tmp_path / "new/model.safetensors", tmp_path / "confusions.png"
    status, trained = saga("train", data, "--seed", 4, "--runs", 3, "--out", out, "--plot", plot)
    assert (status, trained["trials"], trained["warnings"]) == (0, 12, [])
    assert trained["test"]["joint"] > 90 and trained["before_only"]["joint"] < 60
    joints = [run["joint"] for run in trained["runs"]]
    assert trained["interval"]["joint"] == pytest.approx(4.303 * np.std(joints, ddof=1) / np.sqrt(3), rel=1e-3)
    assert read_image(plot).std() > 0
    _, evaluated = saga("eval", out, data)
    assert (evaluated["trials"], evaluated["test"]) == (12, trained["runs"][0])
    assert "already exists" in saga("train", data, "--out", out)[1]["message"]


def test_a_background_that_names_the_tool_is_called_out(saga, model, tmp_path):
    data = drawings.write(tmp_path, "dehban", repetitions=6, tool_in_view=False)
    _, result = saga("train", data, "--split", "object")
    assert (result["viewpoint"], result["before_only"]["tool"]) == ("robot", 100)
    assert [warning.split()[6] for warning in result["warnings"]] == ["tool"]
    assert "directions are the operator's" in saga("eval", model, data)[1]["message"]


def test_new_data_is_scored_whole_and_beside_the_control(saga, tmp_path):
    simulated.write(tmp_path / "data", repetitions=1)
    assert "needs 3 trials of the same" in saga("train", tmp_path / "data")[1]["message"]
    for path in tmp_path.rglob("*.png"):
        write_image(path, read_image(path) | 1)
    _, result = saga("eval", simulated.WEIGHTS, tmp_path / "data")
    assert result["trials"] == 16 and result["test"]["joint"] > 80 and "joint" in result["before_only"]


def test_test_trials_do_not_shape_the_model(data):
    dataset = Dataset.open(data)
    samples, split = training.read_samples(dataset), Split.draw(dataset.trials, "object", 0)
    probe = cues.take(samples.cues, split.test)
    expected = training.train(samples, split, dataset.cameras).probabilities(probe)
    samples.tools[split.test] = 0
    for rows in samples.cues.values():
        rows[split.test] = np.nan
    assert np.array_equal(training.train(samples, split, dataset.cameras).probabilities(probe), expected)


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 4))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_scale(3 * logits, truth) == pytest.approx(1 / 3, rel=0.1)


def test_predict_on_two_images(saga, model, pair, tmp_path):
    assert "is an input" in saga("predict", model, *pair, "--out", pair[0], "--overwrite")[1]["message"]
    _, result = saga("predict", model, *pair, "--out", tmp_path / "verdict.png")
    assert (result["status"], result["text"]) == ("recognized", "stick, left_to_right (as the operator sees it)")
    assert result["calibrated"] and (tmp_path / "verdict.png").is_file()
    assert saga("predict", model, pair[0], pair[0])[1]["status"] == "nothing moved"


@pytest.mark.parametrize("suffix", ["ppm", "pgm"])
def test_predict_on_a_dump_in_colour_or_raw_bayer(saga, model, tmp_path, suffix):
    images = [*drawings.trial(1000, "stick", "pull"), *drawings.trial(1001, "rake", "left_to_right")]
    if suffix == "pgm":
        rows, columns = np.indices((480, 640))
        grbg = np.array([[1, 0], [2, 1]])[rows % 2, columns % 2]
        images = [cv2.resize(image, (640, 480))[rows, columns, grbg] for image in images]
    folder = dump(tmp_path / "dump", [image for image in images for _ in range(10)], suffix=suffix)
    found = saga("predict", model, folder)[1]["events"]
    assert [(event["tool"], event["action"]) for event in found] == [("stick", "pull"), ("rake", "left_to_right")]
    assert found[0]["started"] == pytest.approx(100.9)


def test_a_dump_of_one_short_trial_is_judged_by_its_ends(saga, model, tmp_path):
    before, after = drawings.trial(1000)
    assert saga("predict", model, dump(tmp_path / "a", [before, after]))[1]["events"][0]["text"] == "rake, pull"
    assert saga("predict", model, dump(tmp_path / "b", [before, before]))[1]["events"] == []


def test_bad_input_is_named(saga, data, model, pair, tmp_path):
    (tmp_path / "junk.png").write_text("no image")
    (tmp_path / "cut.safetensors").write_bytes(model.read_bytes()[:5000])
    right = dump(tmp_path / "right", drawings.trial(0), "/icub/cam/right")
    for words, message in [
        (("predict", model, pair[0], tmp_path / "junk.png"), "junk.png is not a readable image"),
        (("predict", model, pair[0]), "a before and an after image"),
        (("predict", model, pair[0], tmp_path / "absent.png"), "absent.png"),
        (("predict", model, right), "is for camera left, and these images are from right"),
        (("predict", model, *pair, "--camera", "color"), "is for camera left"),
        (("predict", model, *pair, "--action", "pull"), "takes no action"),
        (("predict", model, data), "no data.log"),
        (("predict", tmp_path / "cut.safetensors", *pair), "cut.safetensors is not a readable"),
        (("train", tmp_path), "holds no trials"),
        (("train", data, "--camera", "right"), "has only left"),
        (("train", data, "--epochs", 3), "add --model resnet50"),
        (("train", data, "--model", "resnet18", "--layout", "3c-3n"), "needs camera color, right"),
        (("train", data, "--plot", tmp_path / "plot.txt"), "has to end in"),
        (("record", tmp_path, "--objects", "../up", "--tools", "a"), "no list of names"),
    ]:
        status, result = saga(*words)
        assert status == 2 and message in result["message"], words


def test_several_cameras_vote_together(saga, tmp_path):
    data = drawings.write(tmp_path / "data", repetitions=3, cameras=("icub_left", "icub_right"))
    assert saga("train", data, "--camera", "right,left", "--out", tmp_path / "model")[1]["test"]["joint"] > 90
    assert Classifier.load(tmp_path / "model").cameras == ("left", "right")
