"""A checkpoint is one safetensors file: weights, normalisation, configuration, and where they came from."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from saga_core.errors import Code, SagaError
from saga_core.files import Format
from saga_policy.network import Config, Network

FORMAT = Format("policy checkpoint", 1, Code.BAD_CHECKPOINT)
SHIPPED = Path(__file__).parent / "weights" / "spot.safetensors"


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A trained network.

    Attributes:
        encoder: The Hugging Face id of the model whose motion embeddings it takes.
        roles: For each role that it was trained on, the share of episodes that had it.
        simulation_only: Whether any of that data was simulated, which a real robot must be told to accept.
    """

    network: Network
    encoder: str
    roles: dict[str, float]
    simulation_only: bool

    def save(self, path: Path) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        origin = {"encoder": self.encoder, "roles": self.roles, "simulation_only": self.simulation_only}
        FORMAT.write(path, weights, {"config": asdict(self.network.config), **origin})

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays, header = FORMAT.read(path)
        weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
        try:
            config = Config(**{**header["config"], "noise_levels": tuple(header["config"]["noise_levels"])})
            network = Network(config)
            network.load_state_dict(weights)
            checkpoint = cls(network.eval(), header["encoder"], header["roles"], header["simulation_only"])
        except (KeyError, TypeError, RuntimeError) as error:
            message = f"{path} does not fit this release's network; use a checkpoint from `saga train`"
            raise SagaError(message, Code.BAD_CHECKPOINT) from error
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise SagaError(f"{path} holds weights that are not finite; train again", Code.BAD_CHECKPOINT)
        return checkpoint
