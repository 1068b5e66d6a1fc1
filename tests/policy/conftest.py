import numpy as np
import pytest

from saga_core import poses
from saga_core.observations import Observation
from saga_core.scenes import GroundedScene
from saga_policy import SHIPPED
from saga_policy.checkpoints import Checkpoint


@pytest.fixture
def scene():
    """A table at z = 0.5, with a ball to grasp at (0.8, 0.2) and a ring to place it in at (0.8, -0.2)."""
    rng = np.random.default_rng(0)
    table = rng.uniform((0.6, -0.5, 0.5), (1.3, 0.5, 0.5), (9000, 3))
    ball = rng.normal(size=(40, 3))
    ball = 0.03 * ball / np.linalg.norm(ball, axis=1, keepdims=True) + (0.8, 0.2, 0.53)
    turn = rng.uniform(0, 2 * np.pi, 900)
    ring = np.c_[0.8 + 0.1 * np.cos(turn), -0.2 + 0.1 * np.sin(turn), rng.uniform(0.5, 0.58, 900)]
    heat = np.zeros((9940, 8), np.float32)
    heat[9000:9040, 0] = heat[9040:, 1] = 1
    points = np.concatenate([table, ball, ring], dtype=np.float32)
    return GroundedScene(0.0, points, heat, np.zeros(0, np.float32), Checkpoint.load(SHIPPED).encoder, {})


@pytest.fixture
def observation(scene):
    """From above and behind the middle of that table, with the gripper open."""
    body, hand = poses.from_parts((0, 0, 0.52)), poses.from_euler((0.6, 0, 1.0), pitch=1.2)
    state = np.r_[poses.to_vector(body), poses.to_vector(hand), 1.0]
    return Observation(12.5, state, np.random.default_rng(1).permutation(scene.points)[:1024])
