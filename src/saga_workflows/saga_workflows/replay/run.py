"""Grounding once an episode and the policy at its control rate, as fast as the bag can be read."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from saga_bags.bag import Bag
from saga_bags.episodes import Episode
from saga_bags.playback import snapshots
from saga_core.arrays import Array
from saga_core.cameras import FAR_MM, NEAR_MM
from saga_core.chunks import Chunk
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.scenes import Match
from saga_core.subtasks import Subtask
from saga_grounding.overlay import overlay
from saga_ros.assembly import Assembler
from saga_ros.topics import Layout
from saga_spot.kinematics import arm_capsules
from saga_workflows import workers
from saga_workflows.recorded import PERIOD_SEC
from saga_workflows.replay.motion import Comparison

if TYPE_CHECKING:
    from saga_grounding.grounder import Grounder
    from saga_policy.policy import Policy, Rollout

OVERLAY_PIXELS = 960


@dataclass
class Models:
    """Loaded on first use, so that a bag that cannot be replayed is refused at once."""

    checkpoint: Path | None = None
    encoder: str | None = None

    @cached_property
    def grounder(self) -> "Grounder":
        return workers.grounder(self.encoder)

    @cached_property
    def policy(self) -> "Policy":
        from saga_policy.policy import Policy

        return Policy.load(self.checkpoint)


@dataclass
class Result:
    """One episode, or a part of it between jumps of the clock.

    Attributes:
        start, end: Seconds into the bag.
        frames: Snapshots that the bag held, of which `empty` had no depth in range.
        overlays: By camera, a JPEG of the heat.
        origin: The stamp at which it was grounded, `grounded` seconds into the bag.
        replay_sec: Wall-clock time after grounding.
        error: Why it could not be grounded.
    """

    subtask: Subtask
    start: float
    end: float
    frames: int = 0
    empty: int = 0
    matches: dict[str, Match] = field(default_factory=dict)
    overlays: dict[str, bytes] = field(default_factory=dict)
    origin: float = 0.0
    grounded: float = 0.0
    grounding_sec: float = 0.0
    replay_sec: float = 0.0
    latencies_ms: list[float] = field(default_factory=list)
    comparison: Comparison = field(default_factory=Comparison)
    notes: list[str] = field(default_factory=list)
    error: SagaError | None = None


@dataclass
class Replay:
    """`on_chunk` gets each chunk with its result's index, and `on_progress` the seconds reached in the bag."""

    bag: Bag
    layout: Layout
    models: Models
    seed: int = 0
    on_chunk: Callable[[int, Chunk], object] = lambda index, chunk: None
    on_progress: Callable[[float], object] = lambda elapsed: None
    results: list[Result] = field(default_factory=list)
    _undecodable: Counter[str] = field(default_factory=Counter)

    def run(self, episodes: list[Episode]) -> list[Result]:
        """An episode that cannot be grounded gets an error and the others go on. If none can, its error is raised."""
        subtasks = [episode.subtask for episode in episodes if episode.subtask]
        if len(subtasks) < len(episodes):
            raise SagaError("say what to look for with --role ROLE=TEXT, such as --role grasp=mug")
        for episode, subtask in zip(episodes, subtasks, strict=True):
            self._episode(subtask, episode.start, episode.end)
        errors = [result.error for result in self.results if result.error]
        if len(errors) == len(self.results):
            raise errors[0]
        return self.results

    def unreadable(self) -> Counter[str]:
        """As `Bag.unreadable`, with the images that could not be decoded."""
        return self.bag.unreadable() + self._undecodable

    def _episode(self, subtask: Subtask, start: float, end: float) -> None:
        assembler = Assembler(self.layout, color=True, period_sec=PERIOD_SEC)
        recorded = min(len(self.bag.find([camera.depth], start, end)) for camera in self.layout.cameras)
        stream, end = snapshots(self.bag, assembler, start, end), min(end, self.bag.duration)
        first = len(self.results)
        result = Result(subtask, start, end)
        while (jump := self._part(result, assembler, stream)) is not None:
            result.end = jump
            result = Result(subtask, jump, end, frames=1, notes=["time jumped back here, so it was grounded afresh"])
            assembler.color = True
            assembler.clear()
        self._undecodable += assembler.unreadable
        if (unused := recorded - sum(part.frames for part in self.results[first:])) > 0 and not result.error:
            causes = "they are unreadable, repeat a stamp, or lack a transform, robot state or partner at their time"
            result.notes.append(f"{unused} of {recorded} depth images gave no frame: {causes}")

    def _part(self, result: Result, assembler: Assembler, stream: Iterator[tuple[float, Snapshot]]) -> float | None:
        """Fill a result. Returns the seconds into the bag at which time jumps back, if it does."""
        self.results.append(result)
        jumps, skipped, jump, rollout = assembler.jumps, assembler.skipped, None, None
        absent: Counter[str] = Counter()
        began = time.perf_counter()
        for elapsed, snapshot in stream:
            self.on_progress(elapsed)
            if assembler.jumps > jumps and not assembler.color:
                jump = elapsed
                break
            result.frames += 1
            absent.update({c.name for c in self.layout.cameras} - {frame.camera for frame in snapshot.frames})
            if assembler.color:
                if not any(frame.valid().any() for frame in snapshot.frames):
                    result.empty += 1
                    continue
                result.grounded = elapsed
                rollout = self._ground(result, assembler, snapshot)
                jumps, assembler.color, began = assembler.jumps, False, time.perf_counter()
            if result.error:
                break
            if rollout:
                self._act(result, rollout, snapshot)
                result.comparison.settle(snapshot.stamp, assembler.state_at)
        result.replay_sec = time.perf_counter() - began
        result.frames += assembler.skipped - skipped
        result.notes += [f"camera {name} is missing from {count} frames" for name, count in absent.items()]
        if assembler.color:
            result.error = self._empty_depth() if result.empty else assembler.waiting_for()
        elif result.empty:
            result.notes.append(f"{result.empty} frames have no depth in range")
        return jump

    def _ground(self, result: Result, assembler: Assembler, snapshot: Snapshot) -> "Rollout | None":
        policy = self.models.policy if snapshot.state or self.models.checkpoint else None
        grounder, began = self.models.grounder, time.perf_counter()
        for name, problem in assembler.problems().items():
            if all(frame.camera != name for frame in snapshot.frames):
                result.notes.append(f"grounded without camera {name}: {problem}")
        try:
            features = grounder.features(snapshot, arm_capsules(snapshot.state) if snapshot.state else None)
            scene = grounder.ground(features, result.subtask)
        except SagaError as error:
            result.error = error
            return None
        result.grounding_sec, result.origin = time.perf_counter() - began, snapshot.stamp
        result.matches = dict(scene.matches)
        result.overlays = {frame.camera: _jpeg(overlay(frame, scene)) for frame in snapshot.frames}
        if missing := [f'"{match.prompt}" ({role})' for role, match in scene.matches.items() if not match.found]:
            what = f"could not find {' or '.join(missing)} {result.grounded:.1f} s into the bag"
            result.error = SagaError(f"{what}; try a later --start, other words or a click", Code.NOT_FOUND)
            return None
        if not (policy and snapshot.state):
            return None
        try:
            policy.require_trained_for(result.subtask)
        except SagaError as error:
            result.notes.append(str(error))
            if not any(roles & result.subtask.roles.keys() for roles in policy.checkpoint.role_sets):
                return None
        return policy.begin(scene, "replay", self.seed)

    def _act(self, result: Result, rollout: "Rollout", snapshot: Snapshot) -> None:
        assert snapshot.state
        began = time.perf_counter()
        try:
            chunk = rollout.act(snapshot)
        except SagaError as error:
            if error.code != Code.NO_SENSOR_DATA:
                raise
            result.empty += 1
            return
        result.latencies_ms.append((time.perf_counter() - began) * 1000)
        result.comparison.add(chunk, snapshot.state)
        self.on_chunk(len(self.results) - 1, chunk)

    def _empty_depth(self) -> SagaError:
        topics = " and ".join(camera.depth for camera in self.layout.cameras)
        problem = f"the depth on {topics} is empty: no pixel lies between {NEAR_MM / 1000:g} and {FAR_MM / 1000:g} m"
        return SagaError(f"{problem}; 16UC1 must be millimetres and 32FC1 metres", Code.NO_SENSOR_DATA)


def _jpeg(rgb: Array) -> bytes:
    scale = min(1.0, OVERLAY_PIXELS / max(rgb.shape))
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
