"""A bag's own names as those that our nodes expect by default."""

from collections.abc import Sequence

from saga_bags.survey import Survey
from saga_ros.topics import CAMERAS, FrameNames


def camera_names(names: Sequence[str]) -> list[str]:
    """Spot's three keep theirs, and others take the ones that are free, in order."""
    free = (name for name in CAMERAS if name not in names)
    return [name if name in CAMERAS else next(free, f"camera{index}") for index, name in enumerate(names)]


def frame_name(found: Survey, frame: str) -> str:
    """Without the robot's prefix. A frame that merely has the name of our fixed frame, body or hand makes way."""
    theirs, ours = found.layout.frames, FrameNames()
    names = {theirs.body: ours.body, theirs.hand: ours.hand, theirs.fixed: ours.fixed}
    if frame in names:
        return names[frame]
    name = frame.removeprefix(found.frame_prefix)
    return f"recorded_{name}" if name in names.values() else name
