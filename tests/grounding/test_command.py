import argparse

import cv2
import numpy as np
import pytest

from saga_core.errors import SagaError
from saga_grounding import files
from saga_grounding.commands import ground


def save(path, image):
    if path.suffix == ".npy":
        np.save(path, image)
    else:
        lossless = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if path.suffix == ".tiff" else []  # OpenCV 4 rounds floats.
        cv2.imencode(path.suffix, image, lossless)[1].tofile(path)
    return path


@pytest.fixture
def run(tmp_path, tote, grounder, monkeypatch):
    monkeypatch.setattr("saga_grounding.grounder.Grounder", lambda _: grounder)  # Saves loading it again.
    frame, k = tote[0], tote[0].intrinsics
    paths = save(tmp_path / "my cölour.jpg", frame.color[..., ::-1]), save(tmp_path / "depth.png", frame.depth_mm)

    def run(*arguments):
        parser = argparse.ArgumentParser()
        ground.add_arguments(parser)
        words = [*paths, "--intrinsics", f"{k.fx}, {k.fy}, {k.cx}, {k.cy}", *arguments]
        return ground.run(parser.parse_args(map(str, words)))

    return run


def test_reports_matches_and_saves_an_overlay(run, tote, tmp_path):
    out = tmp_path / "new folder" / "heat.png"
    soap, bear, click = run(
        "--text", "Irish Spring soap", "--text", "teddy bear", "--click", "200,350", "--out", out
    ).data["matches"]
    assert (soap["text"], soap["found"], bear["found"], click["found"]) == ("Irish Spring soap", True, False, True)
    assert tote[1]["irish spring soap"][soap["pixel"][1], soap["pixel"][0]]
    assert tote[0].intrinsics.project(np.array(soap["point"])) == pytest.approx(soap["pixel"], abs=0.1)
    assert cv2.imread(str(out)).shape == (480, 640, 3)
    with pytest.raises(SagaError, match="already exists"):
        run("--text", "soap", "--out", out)
    with pytest.raises(SagaError, match="is an input"):
        run("--text", "soap", "--out", tmp_path / "depth.png", "--overwrite")


@pytest.mark.parametrize("arguments", [(), ("--text", " "), ("--click", "3"), ("--text", "a", "--out", "a.txt")])
def test_bad_arguments_are_refused(run, arguments):
    with pytest.raises(SagaError, match=r"--|has to end in"):
        run(*arguments)


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("16.png", lambda bgr: bgr.astype(np.uint16) * 257),
        ("12.png", lambda bgr: bgr.astype(np.uint16) * 16),
        ("alpha.png", lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)),
        ("float.tiff", lambda bgr: bgr / np.float32(255)),
    ],
)
def test_forms_of_colour_read_alike(tmp_path, tote, name, convert):
    color = files.read_color(save(tmp_path / name, convert(tote[0].color[..., ::-1].copy())))
    assert np.abs(color.astype(int) - tote[0].color).max() <= 1


def test_grey_reads_as_colour(tmp_path, tote):
    grey = tote[0].color[..., 1]
    assert (files.read_color(save(tmp_path / "grey.png", grey)) == grey[..., None]).all()


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("metres.npy", lambda mm: np.where(mm > 0, mm / 1000, np.nan)),
        ("millimetres.npy", lambda mm: mm.astype(np.float32)[..., None]),
        ("whole.npy", lambda mm: mm.astype(np.int64)),
        ("metres.tiff", lambda mm: np.where(mm > 0, mm / 1000, np.inf).astype(np.float32)),
        ("three.png", lambda mm: np.dstack([mm] * 3)),
        ("double.png", lambda mm: mm.repeat(2, 0).repeat(2, 1)),
    ],
)
def test_forms_of_depth_read_alike(tmp_path, tote, name, convert):
    frame = tote[0]
    paths = save(tmp_path / "c.png", frame.color), save(tmp_path / name, convert(frame.depth_mm))
    assert (files.read_frame(*paths, frame.intrinsics).depth_mm == frame.depth_mm).all()


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.zeros((480, 640), np.uint16), "holds no depth"),
        (np.full((480, 640), 200, np.uint8), "is no depth image"),
        (np.full((240, 424), 900, np.uint16), "different views"),
        (b"", "not a readable image"),
        (None, "no file"),
    ],
)
def test_unusable_depth_names_its_cause(tmp_path, tote, depth, cause):
    path = tmp_path / "depth.png"
    if depth is not None:
        path.write_bytes(depth) if isinstance(depth, bytes) else save(path, depth)
    with pytest.raises(SagaError, match=cause):
        files.read_frame(save(tmp_path / "c.png", tote[0].color), path, tote[0].intrinsics)


@pytest.mark.parametrize("text", ["525,525,320", "0,525,320,240", "nan,525,320,240", "fx"])
def test_unusable_intrinsics_are_refused(text):
    with pytest.raises(argparse.ArgumentTypeError, match="FX,FY,CX,CY"):
        files.parse_intrinsics(text)
