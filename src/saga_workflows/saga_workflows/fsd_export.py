"""FSD's five levels of training data and its inverse pairs, from simulated episodes, in LLaVA's format.

The planner demonstrates, given true masks; only episodes that succeed are kept. Labels are the simulator's truth, and
the scenes come from the training stream, which evaluation never draws from.
"""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from tqdm import tqdm

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_fsd import prompts
from saga_fsd.answers import TRACE_POINTS, Answer, Entity, Relation, write_entity, write_marks, write_relation
from saga_fsd.geometric import reason
from saga_fsd.heights import middle
from saga_fsd.moves import Move
from saga_fsd.planner import plan_move
from saga_fsd.profiles import PROFILES
from saga_fsd.sight import Sight
from saga_fsd.spaces import relation_between
from saga_fsd.traces import resampled
from saga_workflows import closed_loop
from saga_workflows.fsd_evaluation import carry_out, place_trial, true_clouds

LEVELS = ("grounding", "relation", "reasoning", "affordance", "trace", "inverse")
MARGIN_M = 0.03
"""A comparison is asked only where it is decided by this much."""


@dataclass(frozen=True, eq=False)
class Demonstration:
    """`clouds` holds each thing's seen points at the start, and `motion` the moved one's (T, 4, 4) displacements."""

    sight: Sight
    instruction: str
    thing: str
    clouds: Mapping[str, Floats]
    answer: Answer
    motion: Floats


def export(folder: Path, seeds: range, templates: Mapping[str, str]) -> dict[str, int]:
    """Writes images/ and train.json, and counts the samples by level. Episodes that are there already are kept."""
    settings, recipe = folder / "episodes" / "templates.json", json.dumps(templates, sort_keys=True)
    if folder.exists() and any(folder.iterdir()) and not (settings.exists() and settings.read_text() == recipe):
        raise SagaError(f"{folder} holds something other than an export with these templates; name another output")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(recipe)
    for seed in tqdm(seeds, "episodes", disable=None):
        if not (path := settings.with_name(f"{seed:06}.json")).exists():
            with atomically(path) as temporary:
                temporary.write_text(json.dumps(_episode(folder, seed, templates)))
    samples = [each for path in sorted(settings.parent.glob("[0-9]*.json")) for each in json.loads(path.read_text())]
    with atomically(folder / "train.json") as temporary:
        temporary.write_text(json.dumps(samples, indent=1))
    return {level: sum(sample["level"] == level for sample in samples) for level in LEVELS}


def demonstrate(seed: int) -> Demonstration | None:
    trial = place_trial(seed, training=True)
    world, placing = trial.world, trial.placing
    closed_loop.look(world)
    sight = Sight.of(world.snapshot(), "hand")
    clouds = true_clouds(trial, sight)
    names, track = (placing.thing, *placing.references), [world.pose_of(placing.thing)]
    if not clouds.keys() >= set(names):
        return None
    try:
        answer = reason(sight, placing, [clouds[name] for name in names], "trace")
        carry_out(plan_move(sight, Move.from_trace(answer)), world, lambda: track.append(world.pose_of(placing.thing)))
    except SagaError:
        return None
    world.hold(closed_loop.SETTLE_SEC)
    motion = np.stack([*track, world.pose_of(placing.thing)]) @ poses.invert(track[0])
    return Demonstration(sight, trial.instruction, placing.thing, clouds, answer, motion) if trial.succeeded() else None


def _episode(folder: Path, seed: int, templates: Mapping[str, str]) -> list[dict[str, object]]:
    if (shown := demonstrate(seed)) is None or shown.sight.frame.color is None:
        return []
    image = f"images/{seed:06}.jpg"
    with atomically(folder / image) as temporary:
        Image.fromarray(shown.sight.frame.color).save(temporary, quality=95)
    rng = np.random.default_rng(seed)
    return [
        {
            "id": f"{seed:06}-{index}",
            "image": image,
            "level": level,
            "conversations": [{"from": "human", "value": f"<image>\n{asked}"}, {"from": "gpt", "value": told}],
        }
        for index, (level, asked, told) in enumerate([*_seeing(shown, rng), *_doing(shown, rng, templates)])
    ]


def _seeing(shown: Demonstration, rng: Generator) -> Iterator[tuple[str, str, str]]:
    """Levels 1 to 3: where things are, how they lie to each other, and what follows from that."""
    sight, clouds, size = shown.sight, shown.clouds, shown.sight.size
    entities = {name: Entity(name, sight.box(cloud)) for name, cloud in clouds.items()}
    for name, entity in entities.items():
        yield "grounding", f"Give the box of the {name}.", write_entity(entity, size)
    for a, b in rng.permutation(list(itertools.permutations(clouds, 2)))[:4].tolist():
        offset = complex(*(middle(clouds[a]) - middle(clouds[b]))) * np.exp(-1j * sight.heading)
        both = f"{write_entity(entities[a], size)}, {write_entity(entities[b], size)}."
        if abs(abs(offset.real) - abs(offset.imag)) > MARGIN_M:
            relation = Relation(entities[a], relation_between(clouds[a], clouds[b], sight.heading), entities[b])
            yield (
                "relation",
                f"Where is the {a}, seen from here, relative to the {b}?",
                f"{both} {write_relation(relation, size)}",
            )
        leads = {"nearer to you": -offset.real, "further left": offset.imag}
        leads["taller"] = clouds[a][:, 2].max() - clouds[b][:, 2].max()
        for quality, lead in leads.items():
            if abs(lead) > MARGIN_M:
                winner = a if lead > 0 else b
                why = f"<Reasoning>The {winner} is about {abs(lead) * 100:.0f} cm {quality}.</Reasoning>"
                told = f"<Description>{both}</Description>\n{why}\n<Answer>The {winner}.</Answer>"
                yield "reasoning", f"Which is {quality}, the {a} or the {b}?", told


def _doing(shown: Demonstration, rng: Generator, templates: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Levels 4 and 5, from where the thing really went, and the trace read backwards."""
    sight, cloud, size = shown.sight, shown.clouds[shown.thing], shown.sight.size
    placed = poses.transform(shown.motion[-1], cloud)
    pixels = sight.pixels(placed)
    inner = pixels[np.linalg.norm(pixels - pixels.mean(axis=0), axis=1).argsort()[: len(pixels) // 2]]
    marked = cloud[np.linalg.norm(sight.pixels(cloud) - shown.answer.points[0], axis=1).argmin()]
    trace = resampled(sight.pixels((shown.motion @ np.append(marked, 1))[:, :3]), TRACE_POINTS)
    answers = {
        "affordance": replace(
            shown.answer, points=rng.choice(inner, TRACE_POINTS, False), boxes=sight.box(placed)[None]
        ),
        "trace": replace(shown.answer, points=trace),
    }
    for level, answer in answers.items():
        if ((answer.points >= 0) & (answer.points < size)).all():
            asked = prompts.prompt(
                "trace" if level == "trace" else "place", shown.instruction, PROFILES["fsd"], templates
            )
            yield level, asked, answer.to_fsd(size)
            if level == "trace":
                yield "inverse", prompts.INVERSE.format(trace=write_marks("point", trace, size)), shown.instruction
