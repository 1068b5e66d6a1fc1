"""Keeps each episode's grounded scene in a file beside it. These files can be deleted at any time."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from saga_core.episodes import Episode
from saga_core.errors import SagaError
from saga_core.files import Format
from saga_core.scenes import GroundedScene
from saga_policy.anchors import thinned

FORMAT = Format("heat cache", 1)


def store(episode_path: Path, episode: Episode, scene: GroundedScene, identity: str) -> GroundedScene:
    """Keep as much of a scene as the policy sees. `identity` is that of the grounder."""
    scene = thinned(scene, np.random.default_rng(0))
    arrays = {"points": scene.points, "heat": scene.heat, "motion": scene.motion}
    with suppress(OSError):  # A data set that cannot be written to is grounded on every run.
        FORMAT.write(
            episode_path.with_suffix(".heat"), arrays, {"key": _key(episode, identity), "encoder": scene.encoder}
        )
    return scene


def scene_for(path: Path, episode: Episode, identity: str, ground: Callable[[Episode], GroundedScene]) -> GroundedScene:
    """The stored scene if it is still right; else a new one, which is stored."""
    with suppress(SagaError):
        arrays, header = FORMAT.read(path.with_suffix(".heat"))
        if header["key"] == _key(episode, identity):
            return GroundedScene(float(episode.stamps[0]), **arrays, encoder=header["encoder"], matches={})
    return store(path, episode, ground(episode), identity)


def _key(episode: Episode, identity: str) -> list[object]:
    return [identity, episode.first.digest(), episode.subtask.to_dict()]
