from dataclasses import dataclass

import imgviz
import numpy as np
import pytest

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics, to_millimetres
from saga_core.robot import Snapshot
from saga_grounding.grounder import Grounder
from saga_sim.tasks import TASKS
from saga_spot import kinematics
from saga_workflows import closed_loop


@pytest.fixture(scope="session")
def grounder():
    return Grounder()


@pytest.fixture(scope="session")
def tote():
    """A real, cluttered tote: its frame, and each thing's mask by name."""
    data = imgviz.data.arc2017()
    fx, _, cx, _, fy, cy, *_ = data["camera_info"]["K"]
    frame = Frame("hand", 0.0, Intrinsics(fx, fy, cx, cy), np.eye(4), to_millimetres(data["depth"]), data["rgb"])
    names = [data["class_names"][label].replace("_", " ") for label in data["labels"]]
    return frame, dict(zip(names, data["masks"] == 1, strict=True))


@pytest.fixture(scope="session")
def tote_features(grounder, tote):
    return grounder.features(Snapshot((tote[0],)))


@dataclass
class Staged:
    trial: object
    features: object

    def truth(self, name):
        """Which points of the cloud show a prop."""
        cloud, views = self.features.cloud, self.features.regions.views
        masks = np.stack([self.trial.world.mask_of(name, view.frame.camera) for view in views])
        return masks[cloud.view, cloud.pixel[:, 1], cloud.pixel[:, 0]]

    def iou(self, heat, name):
        truth = self.truth(name)
        return ((heat > 0.5) & truth).sum() / ((heat > 0.5) | truth).sum()


@pytest.fixture(scope="session")
def stage(grounder):
    """A simulated task, seen by all three cameras from its look pose."""

    def stage(task, seed=10_000):
        trial = TASKS[task].trial(seed, training=True)
        closed_loop.look(trial.world, trial.words())
        return Staged(trial, grounder.features(trial.world.snapshot(), kinematics.arm_capsules(trial.world.state())))

    return stage


@pytest.fixture
def balls():
    """Identical red balls on a grey table, seen from 0.8 m above. Gives the frame and each ball's pixel."""

    def balls(centres_xy, radius=0.04):
        intrinsics = Intrinsics(550, 550, 319.5, 239.5)
        rays = intrinsics.unproject(*np.meshgrid(np.arange(640), np.arange(480)), np.ones((480, 640)))
        depth, color = np.full((480, 640), 0.8), np.full((480, 640, 3), 150, np.uint8)
        centres = np.array([(x, y, 0.8 - radius) for x, y in centres_xy])
        for centre in centres:
            a, b = (rays**2).sum(axis=2), rays @ centre
            square = b**2 - a * (centre @ centre - radius**2)
            hit = square > 0
            depth[hit], color[hit] = (b[hit] - np.sqrt(square[hit])) / a[hit], (200, 30, 30)
        depth += np.random.default_rng(0).normal(0, 0.001, depth.shape)
        frame = Frame("hand", 0.0, intrinsics, poses.from_euler((0, 0, 0.8), roll=np.pi), to_millimetres(depth), color)
        return frame, intrinsics.project(centres).round().astype(int).tolist()

    return balls
