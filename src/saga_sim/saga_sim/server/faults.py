"""The ways in which a simulated Spot can differ from a healthy one, and its clock."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from saga_spot.geometry import Message


@dataclass
class Faults:
    """Any of these may change while the robot runs.

    Attributes:
        skew_sec: The robot's clock minus this machine's. Never 0 by default, so that a client must synchronise.
        offline: Every call fails, as when the link is cut.
        delay_sec: How long each request takes to arrive.
        wrong_password: Every password is refused, as when it has been changed.
        grey: The body cameras have no colour.
        old_firmware: Fallback pixel formats are ignored, and the wrist's frame is `link_wr1`.
        depth_scale: Reported units a metre. At 0 none is reported, and depth is in millimetres.
        frozen: Cameras that repeat their last image.
        failing: Cameras that are listed but answer with an error.
    """

    skew_sec: float = 12.5
    offline: bool = False
    delay_sec: float = 0.0
    time_sync_fails: bool = False
    wrong_password: bool = False
    docked: bool = False
    fallen: bool = False
    armless: bool = False
    grey: bool = False
    old_firmware: bool = False
    depth_scale: float = 1000.0
    frozen: Collection[str] = ()
    failing: Collection[str] = ()

    def stamp(self, timestamp: Message, local_time: float | None = None) -> None:
        """Set a timestamp to what the robot's clock reads at a local time, by default now."""
        timestamp.FromNanoseconds(round(((time.time() if local_time is None else local_time) + self.skew_sec) * 1e9))

    def local_time(self, timestamp: Message) -> float:
        return float(timestamp.ToNanoseconds() * 1e-9 - self.skew_sec)
