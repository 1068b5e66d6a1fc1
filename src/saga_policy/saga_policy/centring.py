"""The policy's frame has its origin at the hand, z up, and x along the body's heading.

Every function takes the (..., 19) state that defines that frame, and works on one step or on a stack of them.
"""

from dataclasses import dataclass

import numpy as np

from saga_core import poses
from saga_core.arrays import Floats
from saga_core.chunks import BODY, FLAGS, WALK

HAND_POSITION = slice(9, 12)
_STILL_BODY = 0.02
"""Metres or radians. Less than this is noise, and would make a standing body creep."""
_LEVEL_BODY = (0.004, 0.012, 0.012)
"""Likewise for the height, pitch and roll of a body that walks."""


@dataclass(frozen=True, eq=False)
class PolicyFrame:
    """`axes` is (..., 3, 3), with the frame's axes as columns in the fixed frame."""

    state: Floats
    axes: Floats

    @classmethod
    def at(cls, state: Floats) -> "PolicyFrame":
        heading = np.arctan2(state[..., 4], state[..., 3])
        axes = np.zeros((*state.shape[:-1], 3, 3), np.float32)
        axes[..., 0, 0] = axes[..., 1, 1] = np.cos(heading)
        axes[..., 1, 0] = np.sin(heading)
        axes[..., 0, 1], axes[..., 2, 2] = -axes[..., 1, 0], 1
        return cls(state, axes)

    @property
    def origin(self) -> Floats:
        return self.state[..., HAND_POSITION].astype(np.float32)

    def points(self, fixed: Floats) -> Floats:
        """(..., N, 3) points of the fixed frame."""
        return (fixed - self.origin[..., None, :]) @ self.axes

    def proprioception(self) -> Floats:
        """(..., 19) the state itself."""
        centred = self.state.copy()
        centred[..., 0:3] -= self.state[..., HAND_POSITION]
        centred[..., HAND_POSITION] = 0
        turned = _turn(centred[..., None, :18], self.axes)[..., 0, :]
        return np.concatenate([turned, centred[..., 18:]], axis=-1, dtype=np.float32)

    def encode(self, actions: Floats) -> Floats:
        """(..., H, 21) actions to differences from the present poses, with flags of -1 and 1."""
        differences = _turn(actions[..., :18] - self.state[..., None, :18], self.axes)
        return np.concatenate([differences, 2 * actions[..., FLAGS] - 1], axis=-1, dtype=np.float32)

    def decode(self, encoded: Floats) -> Floats:
        """The inverse of `encode`, with true rotations and flags of 0 and 1."""
        differences = _turn(encoded[..., :18], self.axes.swapaxes(-1, -2))
        standing = (encoded[..., WALK] <= 0) & (np.abs(differences[..., BODY]).max(axis=-1) < _STILL_BODY)
        differences[..., BODY][standing] = 0
        heights = differences[..., 2:9:3]
        heights[(np.abs(heights) < _LEVEL_BODY).all(axis=-1)] = 0
        rough = (self.state[..., None, :18] + differences).reshape(*encoded.shape[:-1], 2, 9)
        targets = poses.to_vector(poses.from_vector(rough)).reshape(differences.shape)
        return np.concatenate([targets, encoded[..., FLAGS] > 0], axis=-1)


def _turn(two_poses: Floats, axes: Floats) -> Floats:
    """(..., H, 18) holds six 3-vectors a row, and each turns alike."""
    return (two_poses.reshape(*two_poses.shape[:-2], -1, 3) @ axes).reshape(two_poses.shape)
