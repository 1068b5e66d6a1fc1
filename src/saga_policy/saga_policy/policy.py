"""Runs a trained policy: a grounded scene once, then depth images to action chunks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from saga_core.chunks import ACTION_SIZE, Chunk
from saga_core.errors import Code, SagaError
from saga_core.observations import CLOUD_POINTS, STATE_SIZE, Observation, observe
from saga_core.robot import Snapshot
from saga_core.scenes import GroundedScene
from saga_core.subtasks import Subtask
from saga_policy import SHIPPED, cuda_graphs, glimpses
from saga_policy.anchors import Anchor, heated_roles, thinned
from saga_policy.centring import PolicyFrame
from saga_policy.checkpoints import Checkpoint
from saga_policy.network import Inputs
from saga_policy.skills import require_known


@dataclass(frozen=True, eq=False)
class Policy:
    checkpoint: Checkpoint
    device: torch.device

    @classmethod
    def load(cls, checkpoint: Path | None = None, device: str | None = None) -> "Policy":
        """The shipped weights unless told otherwise, on CUDA where there is any."""
        return cls.of(Checkpoint.load(checkpoint or SHIPPED), device)

    @classmethod
    def of(cls, checkpoint: Checkpoint, device: str | None = None) -> "Policy":
        policy = cls(checkpoint, torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu")))
        policy.checkpoint.network.to(policy.device).requires_grad_(False)
        return policy

    @property
    def simulation_only(self) -> bool:
        return self.checkpoint.simulation_only

    def require_trained_for(self, subtask: Subtask) -> None:
        require_known(subtask, self.checkpoint.skills)

    def begin(self, scene: GroundedScene, goal_id: str, seed: int = 0) -> "Rollout":
        """Start a subtask. The network is run once here, so that its first real step is as quick as the rest."""
        if scene.motion.size and scene.encoder != self.checkpoint.encoder:
            message = f"the checkpoint takes motion phrases from {self.checkpoint.encoder}, not from {scene.encoder}"
            raise SagaError(f"{message}; ground with that encoder", Code.BAD_CHECKPOINT)
        if not len(scene.points):
            raise SagaError("the grounded scene holds no points; check the depth images", Code.NO_SENSOR_DATA)
        return Rollout(self, scene, goal_id, np.random.default_rng(seed))


class Rollout:
    """The policy at work on one subtask."""

    def __init__(self, policy: Policy, scene: GroundedScene, goal_id: str, rng: np.random.Generator) -> None:
        self._goal_id, self._rng, self._config = goal_id, rng, policy.checkpoint.network.config
        scene, network = thinned(scene, rng), policy.checkpoint.network
        roles = [role for role in heated_roles(scene) if any(role in each for each in policy.checkpoint.role_sets)]
        if not roles:
            raise SagaError("the policy was trained on none of this subtask's roles", Code.BAD_CHECKPOINT)
        whole, first = Anchor.of(scene, roles), glimpses.windows(CLOUD_POINTS, glimpses.FIRST_POINTS)
        anchor = Anchor(whole.points[first], whole.heat[first], *(tensor[None] for tensor in whole[2:]))
        anchor = Anchor(*(tensor.to(policy.device) for tensor in anchor))
        self._keypoints = whole.keypoints.numpy()
        self._windows = glimpses.windows(glimpses.KEPT_POINTS, glimpses.CURRENT_POINTS)
        motion = torch.tensor(scene.motion[None], dtype=torch.float32, device=policy.device)

        def sample(*step: torch.Tensor) -> torch.Tensor:
            origin, axes, cloud, state, noise = step
            return network.sample(Inputs(anchor.seen_from(origin, axes), cloud[0], state, motion), noise)

        shapes = (3,), (3, 3), (*self._windows.shape, 3), (STATE_SIZE,), (self._config.horizon, ACTION_SIZE)
        self._sample = cuda_graphs.prepared(sample, [torch.zeros(1, *shape, device=policy.device) for shape in shapes])

    def act(self, snapshot: Snapshot) -> Chunk:
        """The next actions, stamped with this snapshot and decoded against it. Colour is not used."""
        return self.respond(observe(snapshot, self._rng))

    def respond(self, observation: Observation) -> Chunk:
        frame = PolicyFrame.at(observation.state)
        noise = self._rng.standard_normal((self._config.horizon, ACTION_SIZE), np.float32)
        cloud = frame.points(glimpses.focus(observation.cloud, self._keypoints, self._rng))[self._windows]
        step = frame.origin, frame.axes, cloud, frame.proprioception(), noise
        encoded = self._sample(*(torch.from_numpy(array[None]) for array in step))[0].numpy()
        return Chunk(self._goal_id, observation.stamp, self._config.step_sec, frame.decode(encoded))
