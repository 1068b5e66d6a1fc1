"""Makes `import saga_interfaces` and `import tf2_msgs` work where nobody has run colcon.

The wheel's `saga_interfaces.pth` calls `install` in every Python process, so this module imports next to nothing.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder


class _Finder:
    """Comes last on `sys.meta_path`, and so never hides an installed package."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("saga_interfaces", "tf2_msgs") or PathFinder.find_spec("rclpy") is None:
            return None
        from saga_ros.interfaces import cache

        return PathFinder.find_spec(name, [str(cache.load(name))])


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.append(_Finder)
