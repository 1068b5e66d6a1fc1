"""The processes that train one network together, as `torchrun` starts them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Team:
    """Every member draws the same batch and works on its share, so a team learns what one process would."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0

    @property
    def leads(self) -> bool:
        """Whether this is the member that writes and reports."""
        return self.rank == 0

    @property
    def device(self) -> torch.device:
        return torch.device("cuda", self.local_rank) if torch.cuda.is_available() else torch.device("cpu")

    def share(self, batch: Tensor) -> Tensor:
        return batch.tensor_split(self.size)[self.rank].to(self.device)

    def synchronised(self, module: nn.Module) -> nn.Module:
        """Its gradients are averaged over the team. Data with no motion phrase leaves some weights unused."""
        if self.size == 1:
            return module
        return DistributedDataParallel(module, broadcast_buffers=False, static_graph=True)

    def mean(self, value: Tensor) -> float:
        if self.size > 1:
            distributed.all_reduce(value)
        return value.item() / self.size


ALONE = Team()


@contextmanager
def joined() -> Iterator[Team]:
    """The team that this process was started in, if any."""
    if not distributed.is_torchelastic_launched():
        yield ALONE
        return
    output = os.dup(1)
    os.dup2(2, 1)  # Gloo greets on standard output, which is kept for the result.
    distributed.init_process_group(timeout=timedelta(hours=12))  # One member may ground for long while others wait.
    os.dup2(output, 1)
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size(), int(os.environ["LOCAL_RANK"]))
    finally:
        distributed.destroy_process_group()
