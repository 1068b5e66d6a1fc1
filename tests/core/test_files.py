import numpy as np
import pytest

from saga_core.errors import SagaError
from saga_core.files import Format, atomically, require_new

THING = Format("thing", 1)


def test_arrays_come_back_whatever_their_memory_order(tmp_path):
    array = np.arange(12.0).reshape(3, 4).T[::-1]
    THING.write(tmp_path / "a", {"x": array}, {"name": "ü"})
    arrays, header = THING.read(tmp_path / "a")
    assert np.array_equal(arrays["x"], array)
    assert header == {"name": "ü"}


def test_a_file_that_does_not_fit_is_refused_with_the_cause(tmp_path):
    Format("thing", 2).write(tmp_path / "newer", {}, {})
    Format("other", 1).write(tmp_path / "other", {}, {})
    THING.write(tmp_path / "cut", {"x": np.zeros(99)}, {})
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-9])
    causes = {"newer": "upgrade SAGA", "other": "it holds other", "cut": "not a readable", "absent": "there is no"}
    for name, cause in causes.items():
        with pytest.raises(SagaError, match=cause):
            THING.read(tmp_path / name)


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomically(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with pytest.raises(SagaError, match="already exists"):
        require_new(path)
