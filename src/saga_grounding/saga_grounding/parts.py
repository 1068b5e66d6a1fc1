"""Prompts that name a part, such as "brush handle" or "the lid of the jar", and the ways a thing comes apart."""

import re
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from saga_core.arrays import Floats
from saga_grounding.features import Features
from saga_grounding.heat import Candidates

HOLDS = "handle|grip|shaft|stem|stalk|strap"
WORKING_ENDS = "head|tip|end|blade|bristles|prongs|jaws"
PARTS = f"{HOLDS}|{WORKING_ENDS}|knob|nozzle|spout|trigger|lid|cap|neck|rim|leg|seat|backrest|armrest"
SLENDER_LOGITS = 4.0
"""For a handle that is e times as thin as the rest of its owner."""
IDIOM_LOGITS = 4.0
"""Where the phrase fits this much better than its owner, as "baseball cap" does, it names a thing of its own."""
MIN_SHARE = 0.04
_OF = re.compile(rf"(?:the |an? )?(?P<part>(?:\w+ )?(?:{PARTS})s?) (?:of|on) (?P<owner>.+)")
_COMPOUND = re.compile(rf"(?P<owner>.+?)(?:['\u2019]s)? (?P<part>(?:{PARTS})s?)")
_DESCRIBES_WHOLE = re.compile(r"\b(?:with|without|and|has|having)\b|^(?:the|an?)$")


def split(name: str) -> tuple[str, str] | None:
    """The owner and the part, or None if `name` is a whole thing's, as in "can with a red lid"."""
    name = " ".join(name.lower().rstrip(" .!?").split())
    match = _OF.fullmatch(name) or _COMPOUND.fullmatch(name)
    if match is None or (match.re is _COMPOUND and _DESCRIBES_WHOLE.search(match["owner"])):
        return None
    return match["owner"], match["part"]


def divide(
    features: Features, owner: int, part: str, embed: Callable[[str], Tensor]
) -> tuple[Candidates, Tensor] | None:
    """Each way to cut a region in two gives two candidates. None if it does not come apart.

    All pieces of a brush look like "brush handle", so a piece's features are what sets it apart from the rest, and the
    embedding is what sets a handle apart from a head. The two then never take the same piece.
    """
    regions = features.regions
    share = regions.sizes / regions.sizes[owner]
    inner = np.flatnonzero(regions.within[:, owner] & (share > MIN_SHARE) & (share < 1 - MIN_SHARE))
    patches = regions.member[inner] & regions.member[owner]
    halves = np.stack([patches, regions.member[owner] & ~patches])
    halves = halves[:, (halves[..., features.cloud.patch].sum(axis=2) > 3).all(axis=0)]
    if not halves.size:
        return None
    halves = np.concatenate(halves)
    member, other = halves[:, features.cloud.patch], np.roll(np.arange(len(halves)), len(halves) // 2)
    looks = features.encoder.scale * features.pieces(owner, halves)
    sizes, widths = halves @ regions.pixels, np.log([_width(features.cloud.points[inside]) for inside in member])
    prior = np.log(sizes * sizes[other] / (sizes + sizes[other]) ** 2)
    hold, end = (re.search(rf"\b({words})s?$", part) for words in (HOLDS, WORKING_ENDS))
    if hold or end:
        sign = 1 if hold else -1
        prior += sign * SLENDER_LOGITS * np.clip(widths[other] - widths, -1, 1)
        embedding = sign * (embed("handle") - embed("working end of a tool"))
    else:
        embedding = embed(part) - embed("thing")
    # The heat function takes the embedding's direction alone, so its length goes into the features.
    contrast = (looks - looks[other]) * embedding.norm()
    return Candidates(np.full(len(halves), owner), member, contrast, torch.from_numpy(prior).float()), embedding


def _width(points: Floats) -> float:
    """The spread across the longest direction."""
    return float(np.sqrt(np.linalg.eigvalsh(np.cov(points.T))[1]) + 1e-4)
