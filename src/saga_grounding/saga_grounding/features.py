"""What is known about a snapshot before any prompt: its cloud, its regions, and what they look like."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from saga_core import poses
from saga_core.arrays import Array, Floats
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_grounding.crops import crop, crop_from_mask, upright_turn
from saga_grounding.encoder import Encoder
from saga_grounding.regions import Regions, find_regions
from saga_grounding.views import make_view

MAX_POINTS = 30_000
MAIN_TOKENS, OTHER_TOKENS = 768, 300
"""Patches per image: for the camera with the narrowest view, which is the one aimed at the work, and for the rest."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """N points: (N, 3) metres in the fixed frame, and for each its patch, its view and its pixel (u, v) there."""

    points: Floats
    patch: Array
    view: Array
    pixel: Array


class Features:
    """A point's features are those of the regions that it lies in. They are computed when first needed, and kept."""

    def __init__(self, snapshot: Snapshot, encoder: Encoder, robot: Floats | None = None) -> None:
        for frame in snapshot.frames:
            if frame.color is None or frame.color.shape != (*frame.depth_mm.shape, 3):
                raise SagaError(f"camera {frame.camera} has no colour image that fits its depth", Code.NO_SENSOR_DATA)
        views = [view for frame in snapshot.frames if (view := make_view(frame, robot)) is not None]
        views.sort(key=lambda view: -view.focal_px)
        self.snapshot = snapshot
        self.encoder = encoder
        self._close_ups: dict[int, Tensor] = {}
        if not views or not len((regions := find_regions(views)).member):
            message = "the depth images are empty; check the cameras, and that the scene is 0.1 to 4 m away"
            raise SagaError(message, Code.NO_SENSOR_DATA)
        self.cloud = _cloud(regions)
        self.regions = regions.only(np.flatnonzero(regions.member[:, np.unique(self.cloud.patch)].any(axis=1)))

    def points_of(self, chosen: Sequence[int] | Array) -> Array:
        """(len(chosen), N) which of the cloud's points each of some regions holds."""
        return np.asarray(self.regions.member[np.asarray(chosen)][:, self.cloud.patch])

    def middle(self, inside: Array, view: int) -> tuple[str, tuple[int, int], tuple[float, float, float]]:
        """The camera, pixel and point of the most central of some points, in `view` if that shows any."""
        cloud = self.cloud
        own = inside & (cloud.view == view)
        indices = np.flatnonzero(own if own.any() else inside)
        pixels = cloud.pixel[indices]
        index = indices[np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1).argmin()]
        camera = self.regions.views[cloud.view[index]].frame.camera
        return camera, tuple(cloud.pixel[index].tolist()), tuple(cloud.points[index].tolist())

    @cached_property
    def in_context(self) -> Tensor:
        """(R, D) unit embedding of each region, pooled from one pass over its whole image."""
        regions, patch_px = self.regions, self.encoder.patch_px
        embeddings = torch.zeros(len(regions.member), self.encoder.size)
        main = regions.views[0]
        for index in np.unique(regions.view):
            view, chosen = regions.views[index], regions.view == index
            assert view.frame.color is not None
            turns = -round(upright_turn(view.frame) / (math.pi / 2))
            color, labels = np.rot90(view.frame.color, turns), np.rot90(regions.labels[index], turns)
            scale = math.sqrt((MAIN_TOKENS if view.focal_px > 0.9 * main.focal_px else OTHER_TOKENS) / labels.size)
            rows, columns = (max(1, round(side * scale)) for side in labels.shape)
            picture = cv2.resize(color, (columns * patch_px, rows * patch_px), interpolation=cv2.INTER_AREA)
            y, x = np.nonzero(labels >= 0)
            token = y * rows // labels.shape[0] * columns + x * columns // labels.shape[1]
            cover = sparse.csr_matrix((np.ones(len(y)), (labels[y, x], token)), (len(regions.pixels), rows * columns))
            weights = torch.from_numpy(regions.member[chosen] @ cover)
            embeddings[chosen] = self.encoder.areas(picture, weights)
        return embeddings

    def examined(self, chosen: Sequence[int]) -> Tensor:
        """(len(chosen), D) features of some regions: the mean of their embeddings in context and close up."""
        regions, size_px = self.regions, self.encoder.picture_px
        if new := [region for region in chosen if region not in self._close_ups]:
            pictures = [crop(regions.views[regions.view[r]].frame, regions.mask(r), size_px) for r in new]
            self._close_ups.update(zip(new, self.encoder.pictures(np.stack(pictures)), strict=True))
        return (self.in_context[list(chosen)] + torch.stack([self._close_ups[region] for region in chosen])) / 2

    def pieces(self, region: int, patches: Array) -> Tensor:
        """(K, D) unit embeddings of K pieces of a region, given as (K, S) patches, pooled from its close-up."""
        regions, encoder = self.regions, self.encoder
        view, mask = regions.view[region], regions.mask(region)
        frame, side = regions.views[view].frame, encoder.picture_px // encoder.patch_px
        labels = regions.labels[view]
        y, x = np.nonzero(mask)
        u, v = (crop_from_mask(frame, mask, side) @ [x, y, np.ones_like(x)]).round().clip(0, side - 1).astype(int)
        cover = sparse.csr_matrix((np.ones(len(y)), (labels[y, x], v * side + u)), (len(regions.pixels), side**2))
        return encoder.areas(crop(frame, mask, encoder.picture_px), torch.from_numpy(patches @ cover))


def _cloud(regions: Regions) -> Cloud:
    """Small things keep most of their pixels, and large ones few."""
    thing = np.where(regions.member, regions.wholeness[:, None], -np.inf).argmax(axis=0)
    sizes = np.where(regions.member.any(axis=0), regions.sizes[thing], np.inf)
    density = np.clip(20 / np.sqrt(sizes), 0.05, 0.7)
    density *= min(1.0, MAX_POINTS / float(density @ regions.pixels))
    parts = []
    for index, (view, labels) in enumerate(zip(regions.views, regions.labels, strict=True)):
        y, x = np.indices(labels.shape)
        keep = view.measured & (
            (0.7548777 * x + 0.5698403 * y) % 1 < density[labels]
        )  # The R2 dither: even, no pattern.
        points = poses.transform(view.frame.fixed_from_camera, view.points[keep])
        parts.append(
            (points, labels[keep], np.full(len(points), index), np.stack([view.u[keep], view.v[keep]], axis=1))
        )
    return Cloud(*map(np.concatenate, zip(*parts, strict=True)))
