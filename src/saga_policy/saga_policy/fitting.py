"""From episode files to a checkpoint file."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from saga_core.episodes import Episode
from saga_core.errors import Code, SagaError
from saga_core.scenes import GroundedScene
from saga_grounding.grounder import DEFAULT_ENCODER, Features, Grounder
from saga_policy import heat_cache, training
from saga_policy.checkpoints import Checkpoint
from saga_policy.network import Config
from saga_policy.samples import Samples
from saga_policy.teams import ALONE, Team


def fit(
    paths: Sequence[Path],
    out: Path,
    recipe: training.Recipe,
    start: Path | None = None,
    encoder: str | None = None,
    team: Team = ALONE,
) -> tuple[int, int, float]:
    """Train a new network, or the one in `start`. Returns how many episodes and samples it saw, and its loss."""
    parent = Checkpoint.load(start) if start else None
    encoder = encoder or (parent.encoder if parent else DEFAULT_ENCODER)
    if parent and parent.encoder != encoder:
        raise SagaError(f"{start} was trained with {parent.encoder}, not {encoder}; use that one", Code.BAD_CHECKPOINT)
    out.parent.mkdir(parents=True, exist_ok=True)
    grounder = Grounder(encoder)
    config = parent.network.config if parent else Config(motion_size=grounder.encoder.size)
    samples = Samples.gather(grounded(paths, grounder), config)
    del grounder

    network = parent.network if parent else training.untrained(config, samples, recipe.seed)
    state_path = out.with_name(f"{out.name}.resume")
    loss = training.train(network, samples, recipe, state_path, team)
    skills, simulated = samples.skills, samples.simulated
    if parent:
        skills, simulated = skills | parent.skills, simulated or parent.simulation_only
    if team.leads:
        Checkpoint(network, encoder, skills, simulated).save(out)
        state_path.unlink(missing_ok=True)
    return len(samples.motions), len(samples), loss


def grounded(paths: Sequence[Path], grounder: Grounder) -> Iterator[tuple[Episode, GroundedScene]]:
    """Episodes that begin with the same frames, one after another, share their features.

    One whose entities cannot be found is left out, since it would teach a motion towards the wrong thing.
    """
    latest: dict[int, Features] = {}

    def ground(episode: Episode) -> GroundedScene:
        digest = episode.first.digest()
        if digest not in latest:
            latest.clear()
            latest[digest] = grounder.features(episode.first_snapshot(), episode.first.robot)
        scene = grounder.ground(latest[digest], episode.subtask)
        scene.require_found()
        return scene

    for path in tqdm(paths, "episodes"):
        episode = Episode.load(path)
        try:
            yield episode, heat_cache.scene_for(path, episode, grounder.identity, ground)
        except SagaError as error:
            tqdm.write(f"leaving out {path}: {error}", sys.stderr)
