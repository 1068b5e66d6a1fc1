import pytest

from saga_core.cameras import Intrinsics
from saga_core.errors import SagaError
from saga_icub.calibration import Calibration

EYES = """[CAMERA_CALIBRATION_RIGHT]
fx 1
[CAMERA_CALIBRATION_LEFT]
projection         pinhole
w  320
h  240
fx 220.5
fy 219
cx 172
cy 107
k1 -0.425
k2 0.166
p1 1e-3
p2 0

[STEREO_DISPARITY]
HN (1 0 0 -0.068 0 1 0 0 0 0 1 0 0 0 0 1)
"""


def read(tmp_path, text, eye="left"):
    (tmp_path / "icubEyes.ini").write_bytes(text.encode())
    return Calibration.read(tmp_path / "icubEyes.ini", eye)


@pytest.mark.parametrize(
    "text",
    [
        EYES,
        "\ufeff" + EYES.replace("\n", "\r\n"),
        EYES.replace(" ", "\t").replace("\nf", "\n    f"),
        EYES.replace("\n", "  // measured\n# fx 3\n"),
        EYES.replace("fy ", "fy = ").replace("cx 172", 'cx "172"\ncx 172.0'),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    expected = Calibration((320, 240), Intrinsics(220.5, 219, 172, 107), (-0.425, 0.166, 0.001, 0, 0))
    assert read(tmp_path, text) == expected
    assert expected.at(640, 480) == Intrinsics(441, 438, 344.5, 214.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EYES.replace("_LEFT", ""), r"no \[CAMERA_CALIBRATION_LEFT\]"),
        (EYES.replace("cy 107", ""), "cy, and has nothing"),
        (EYES.replace("220.5", "220,5"), "fx, and has '220,5'"),
        (EYES.replace("-0.425", "nan"), "k1, and has 'nan'"),
        (EYES.replace("w  320", "w 320\nw 640"), "'320' and '640'"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, text, message):
    with pytest.raises(SagaError, match=message):
        read(tmp_path, text)
