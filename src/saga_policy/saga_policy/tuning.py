"""Heatmap tuning: a subtask from a few demonstrations. Only its embeddings change; the policy stays frozen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus
from tqdm import tqdm

from saga_core.episodes import Episode
from saga_core.errors import Code, SagaError
from saga_core.subtasks import Embedding, Subtask
from saga_grounding import vocabulary
from saga_grounding.grounder import Grounder
from saga_grounding.heat import heat
from saga_policy.anchors import Anchor
from saga_policy.policy import Policy
from saga_policy.tuning_search import Demonstration, explain

MAX_EPISODES = 100
STEPS, LEARNING_RATE = 60, 1e-3
SOFT_TEMPERATURE = 1.0
PULL = 5.0
"""Holds an embedding near its word, which knows of more cases than the demonstrations show."""
MARGIN_LOGITS = 4.0
KINDS = "vegetable,fruit,food,snack,tool,utensil,dish,clothing,stationery,electronic device,cleaning product,rubbish"
"""Words for whole kinds of thing, which the vocabulary lacks."""


@dataclass(frozen=True)
class Tuning:
    """`start` is the untuned subtask: the words that fit the demonstrations best. The losses are the policy's."""

    subtask: Subtask
    start: Subtask
    loss: float
    start_loss: float


def check_count(episodes: int) -> None:
    if not 0 < episodes <= MAX_EPISODES:
        raise SagaError(f"tuning takes 1 to {MAX_EPISODES} episodes of one task, not {episodes}; ten are enough")


def tune(episodes: Sequence[Episode], policy: Policy, grounder: Grounder) -> Tuning:
    """From episodes of one task. Whatever prompts they carry are ignored."""
    check_count(len(episodes))
    checkpoint, encoder = policy.checkpoint, grounder.encoder.name
    if checkpoint.encoder != encoder:
        raise SagaError(f"the checkpoint was trained with {checkpoint.encoder}, not {encoder}", Code.BAD_CHECKPOINT)
    shown = [Demonstration(episode, grounder, checkpoint.network) for episode in tqdm(episodes, "grounding")]
    explanation = explain(shown, checkpoint.skills, grounder)
    roles, phrase, things = explanation.skill.roles, explanation.skill.motion or "", explanation.things

    words = _best_words(shown, things, grounder)
    start = torch.stack([grounder.embedding(word) for word in words]), torch.from_numpy(grounder.motion(phrase))
    entities, motion = (torch.nn.Parameter(tensor.clone()) for tensor in start)

    def action_loss() -> Tensor:
        losses = []
        for each, chosen in zip(shown, things, strict=True):
            kept = each.points_for(chosen)
            heats = torch.stack([heat(each.things, entity, SOFT_TEMPERATURE)[kept] for entity in entities], dim=1)
            losses.append(each.loss(Anchor.locate(each.points[kept], heats, roles), normalize(motion, dim=0)))
        return torch.stack(losses).mean()

    optimizer = torch.optim.Adam([entities, motion], LEARNING_RATE, betas=(0.7, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.05, STEPS)
    start_loss = action_loss().item()
    for _ in tqdm(range(STEPS), "tuning"):
        doubt = torch.stack([_doubt(each, chosen, entities) for each, chosen in zip(shown, things, strict=True)])
        drift = (entities - start[0]).square().sum() + (motion - start[1]).square().sum()
        optimizer.zero_grad()
        (action_loss() / explanation.loss + doubt.mean() + PULL * drift).backward()
        optimizer.step()
        schedule.step()

    def named(word: str, vector: Tensor) -> Embedding:
        return Embedding(f"{word} (tuned)", encoder, tuple(normalize(vector, dim=0).tolist()))

    tuned = {role: named(word, entity) for role, word, entity in zip(roles, words, entities, strict=True)}
    untuned = Subtask(dict(zip(roles, words, strict=True)), phrase)
    return Tuning(Subtask(tuned, phrase and named(phrase, motion)), untuned, action_loss().item(), start_loss)


def _best_words(shown: Sequence[Demonstration], things: Sequence[Sequence[int]], grounder: Grounder) -> list[str]:
    """For each role, the word that best describes its things and picks them out from the others."""
    words = [*vocabulary.words(), *KINDS.split(",")]
    embeddings = torch.cat([grounder.vocabulary, *(grounder.embedding(word)[None] for word in KINDS.split(","))])
    scores = []
    for each, chosen in zip(shown, things, strict=True):
        logits = each.things.features @ embeddings.T
        scores.append((logits.log_softmax(dim=0) + logits.log_softmax(dim=1) / 2)[list(chosen)])
    return [words[index] for index in torch.stack(scores).mean(dim=0).argmax(dim=1)]


def _doubt(shown: Demonstration, chosen: Sequence[int], entities: Tensor) -> Tensor:
    """How far each role is from picking its own thing clearly, and from finding no other: that takes a logit above 0.

    The action loss alone is content with any lead, however slight, which a new scene would overturn.
    """
    regions, things = shown.features.regions, shown.things
    logits = normalize(entities, dim=1) @ things.features.T
    own = things.regions[list(chosen)]
    related = (regions.within[own] | regions.within[:, own].T)[:, things.regions]
    right, wrong = logits[np.arange(len(own)), list(chosen)], logits.masked_fill(torch.from_numpy(related), -100)
    # The logarithm keeps one demonstration that was misread from outweighing the rest.
    return (softplus(MARGIN_LOGITS - right) + softplus(wrong.logsumexp(dim=1))).log1p().sum()
