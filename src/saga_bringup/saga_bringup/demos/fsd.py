"""A simulated Spot places a thing by a spatial relation, on a plan from the geometric reasoner."""

from pathlib import Path

from saga_bringup.demos import spot
from saga_core.commands import Outcome
from saga_executive.clients.tasks import Goal


def run(seed: int, video: Path) -> Outcome:
    return spot.perform("fsd", Goal(fsd=Goal.FSD_PLAN), seed, video)


def attend(seed: int) -> None:
    spot.attend(seed, "fsd")
