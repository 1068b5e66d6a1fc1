"""Finds the files that are installed beside the code, in a checkout, a colcon workspace or a wheel."""

import sys
from pathlib import Path

from saga_core.errors import SagaError

_ROOT = Path(__file__).resolve().parents[3]
CHECKOUT = _ROOT if (_ROOT / "src/saga_ros/package.xml").exists() else None
"""The source tree, when the code runs from one."""


def find(module_file: str, in_checkout: str, in_share: str) -> Path:
    """A path in the checkout, or else in the `share` folder of the prefix that holds a module."""
    if CHECKOUT is not None:
        return CHECKOUT / in_checkout
    for prefix in (*Path(module_file).parents, Path(sys.prefix)):
        if (path := prefix / "share" / in_share).exists():
            return path
    raise SagaError(f"share/{in_share} is not installed; install SAGA again")
