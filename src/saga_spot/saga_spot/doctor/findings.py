"""The result of one check."""

from dataclasses import dataclass
from enum import Enum

from saga_core.arrays import Array
from saga_core.cameras import FAR_MM, NEAR_MM, in_range

SPARSE = 0.1


class Level(Enum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class Finding:
    """`text` is one line: what was measured and, unless that is fine, what to do about it."""

    level: Level
    subject: str
    text: str


def depth_fill(camera: str, depth_mm: Array) -> Finding:
    share = float(in_range(depth_mm).mean())
    subject, text = f"{camera} depth fill", f"{share:.0%} of pixels lie {NEAR_MM / 1000:g} to {FAR_MM / 1000:g} m away"
    if share >= SPARSE:
        return Finding(Level.OK, subject, text)
    aim = "point the hand at a table" if camera == "hand" else "stand the robot in front of things"
    level = Level.WARN if share or camera == "hand" else Level.FAIL  # A stowed hand may see nothing in range.
    return Finding(level, subject, f"{text}; {aim}, keep out of direct sun, and clean the lens")
