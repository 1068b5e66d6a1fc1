"""A checkpoint is one safetensors file: weights, normalisation, configuration, and where they came from."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from saga_core.errors import Code, SagaError
from saga_core.files import Format
from saga_policy.network import Config, Network
from saga_policy.skills import Skill

FORMAT = Format("policy checkpoint", 1, Code.BAD_CHECKPOINT)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A trained network.

    Attributes:
        encoder: The Hugging Face id of the model whose motion embeddings it takes.
        skills: What it was trained on.
        simulation_only: Whether any of that data was simulated, which a real robot must be told to accept.
    """

    network: Network
    encoder: str
    skills: frozenset[Skill]
    simulation_only: bool

    @property
    def role_sets(self) -> frozenset[frozenset[str]]:
        return frozenset(frozenset(skill.roles) for skill in self.skills)

    def save(self, path: Path) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        skills = sorted(map(asdict, self.skills), key=str)
        origin = {"encoder": self.encoder, "skills": skills, "simulation_only": self.simulation_only}
        FORMAT.write(path, weights, {"config": asdict(self.network.config), **origin})

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays, header = FORMAT.read(path)
        weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
        try:
            config = Config(**{**header["config"], "noise_levels": tuple(header["config"]["noise_levels"])})
            network = Network(config)
            network.load_state_dict(weights)
            skills = frozenset(Skill(tuple(skill["roles"]), skill["motion"]) for skill in header["skills"])
            checkpoint = cls(network.eval(), header["encoder"], skills, header["simulation_only"])
        except (KeyError, TypeError, RuntimeError) as error:
            message = f"{path} does not fit this release's network; use a checkpoint from `saga train`"
            raise SagaError(message, Code.BAD_CHECKPOINT) from error
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise SagaError(f"{path} holds weights that are not finite; train again", Code.BAD_CHECKPOINT)
        return checkpoint
