"""The paper's variants and hyperparameters, free of PyTorch so that the command line starts quickly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

DEPTHS = (18, 50, 101)

_AFTER_BEFORE = ((0, 1), (0, 0))
_THREE = ((1, 0), (1, 1), (2, 0), (2, 1), *_AFTER_BEFORE)
LAYOUTS: dict[str, tuple[tuple[int, tuple[tuple[int, int], ...]], ...]] = {
    "1C-1N": tuple((0, (image,)) for image in _AFTER_BEFORE),
    "1C-2N": tuple((backbone, (image,)) for backbone, image in enumerate(_AFTER_BEFORE)),
    "3C-1N": ((0, tuple(product(range(3), range(2)))),),
    "3C-3N": tuple((backbone, (image,)) for backbone, image in zip((1, 1, 0, 0, 2, 2), _THREE, strict=True)),
    "3C-6N": tuple((backbone, (image,)) for backbone, image in zip((2, 3, 0, 1, 4, 5), _THREE, strict=True)),
}
"""For each embedding, in the order that the heads read them: its backbone, and the images stacked as its input.

An image is (camera, moment), with cameras in the order of `labels.CAMERAS` and moment 0 before.
"""


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's best model. `size` is the side of the input, and the stem is the first layer."""

    depth: int = 50
    layout: str = "1C-1N"
    task: str = "both"
    epochs: int = 150
    learning_rate: float = 5e-4
    batch_size: int = 32
    stem_kernel: int = 7
    stem_stride: int = 2
    size: int = 128

    @property
    def camera_count(self) -> int:
        return int(self.layout[0])

    def grid(self) -> Iterator["Recipe"]:
        """The 72 settings that the paper compares, on the task with a class for each pair of labels."""
        for rate, batch, kernel, stride in product((1e-3, 5e-4, 1e-4), (16, 32, 64, 128), (3, 5, 7), (1, 2)):
            yield replace(
                self, task="combined", learning_rate=rate, batch_size=batch, stem_kernel=kernel, stem_stride=stride
            )
