"""The marked episodes of a bag as takes, through the assembler that the live nodes use."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from saga_bags.bag import Bag
from saga_bags.episodes import Episode, is_simulated
from saga_bags.playback import snapshots
from saga_bags.survey import Survey
from saga_core.episodes import ROBOT, SIMULATION, PackedSnapshot
from saga_core.errors import Code, SagaError
from saga_core.robot import RobotState
from saga_ros.assembly import Assembler
from saga_ros.transforms import KEEP_SEC
from saga_spot.kinematics import arm_capsules
from saga_workflows.dataset.takes import SURPLUS, Take
from saga_workflows.recorded import PERIOD_SEC, has_moved

STATE_SEC = 0.05
CUT_SHORT_SEC = 1.0
"""An episode whose last frame comes this long before its end has lost its end, unless the robot rests meanwhile."""
UNASSEMBLED = "unreadable, or without a transform, robot state or partner at their time"


def takes(bag: Bag, found: Survey, spans: list[Episode], simulated: bool = False) -> Iterator[Take]:
    if not found.layout.joint_states:
        lack = found.notes[-1].removeprefix("heatmaps only: ")
        raise SagaError(f"{lack}; record it, or name it in a topic mapping (--config)", Code.NO_TRANSFORM)
    subtasks = [span.subtask for span in spans if span.subtask]
    if len(subtasks) < len(spans):
        raise SagaError("an episode has no roles; give them with --role ROLE=TEXT, such as --role grasp=mug")
    source = SIMULATION if simulated or is_simulated(bag) else ROBOT
    for span, subtask in zip(spans, subtasks, strict=True):
        take = Take(f"{span.start:.1f} to {min(span.end, bag.duration):.1f} s", subtask, source)
        _fill(take, bag, Assembler(found.layout, color=True, period_sec=PERIOD_SEC), span)
        yield take


def _fill(take: Take, bag: Bag, assembler: Assembler, span: Episode) -> None:
    cameras, frames, reached = assembler.layout.cameras, 0, span.start
    for elapsed, snapshot in snapshots(bag, assembler, span.start, span.end):
        assert snapshot.state
        if assembler.jumps:
            _break_off(take, f"time jumps back at {elapsed:.1f} s")
            break
        frames, reached = frames + 1, elapsed
        if take.add(snapshot) and assembler.color:
            take.first, assembler.color = PackedSnapshot.pack(snapshot, arm_capsules(snapshot.state)), False
            seen = {frame.camera for frame in snapshot.frames}
            take.notes += [f"it begins without camera {one.name}" for one in cameras if one.name not in seen]
        if take.states:
            since = max(take.states[-1].stamp, snapshot.stamp - KEEP_SEC)
            for stamp in np.arange(since + STATE_SEC, snapshot.stamp - STATE_SEC / 2, STATE_SEC).tolist():
                with suppress(SagaError):  # The track notices a gap that matters.
                    take.states.append(assembler.state_at(stamp))
        if take.first:
            take.states.append(snapshot.state)
    if not frames:
        take.error = assembler.waiting_for()
    elif span.end == math.inf and bag.is_cut_off:
        _break_off(take, "the bag is cut off")
    elif take.states and not _rests(assembler, take.states[-1], min(span.end, bag.duration) - reached):
        _break_off(take, f"its frames end at {reached:.1f} s")
    recorded = min(len(bag.find([camera.depth], span.start, span.end)) for camera in cameras)
    take.dropped.update({SURPLUS: assembler.skipped, UNASSEMBLED: max(0, recorded - frames - assembler.skipped)})


def _rests(assembler: Assembler, last: RobotState, seconds: float) -> bool:
    """Whether nothing of note happens in these seconds after the last frame."""
    try:
        return seconds <= CUT_SHORT_SEC or not has_moved(last, assembler.state_at(last.stamp + seconds, CUT_SHORT_SEC))
    except SagaError:
        return False


def _break_off(take: Take, cause: str) -> None:
    if take.finished:
        take.finished = False
        take.notes.append(f"{cause}, so it is kept up to there and never says done")
