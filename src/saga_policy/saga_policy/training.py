"""Fits the network to samples. A run that is interrupted resumes where its last saved state left off."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils._pytree import tree_map
from tqdm import tqdm

from saga_core.chunks import BODY, FLAGS
from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_policy.network import Config, Inputs, Network
from saga_policy.samples import Samples
from saga_policy.teams import ALONE, Team

SAVE_EVERY = 500

Noise = tuple[Tensor, Tensor]
"""(B, 2, 1, 1) levels and (B, 2, H, 21) unit draws."""


@dataclass(frozen=True)
class Recipe:
    steps: int = 12_000
    batch_size: int = 256
    learning_rate: float = 3e-3
    seed: int = 0


FINE_TUNING = Recipe(steps=1000, learning_rate=3e-4)


def untrained(config: Config, samples: Samples, seed: int) -> Network:
    """A new network, whose outputs are scaled to how far the samples' actions typically move."""
    torch.manual_seed(seed)
    network = Network(config)
    size = samples.actions[..., :18].square().mean(dim=0).unflatten(1, (6, 3)).mean(dim=2).sqrt()
    network.action_scale[:, :18] = size.clamp_min(0.02).repeat_interleave(3, dim=1)
    return network


def noise_for(config: Config, actions: Tensor) -> Noise:
    """For each chunk, pure noise, where sampling starts, and noise of a random level."""
    level = actions.new_empty(len(actions), 2, 1, 1).uniform_(min(config.noise_levels) - 0.05, 1)
    level[:, 0] = 1
    return level, actions.new_empty(len(actions), 2, *actions.shape[1:]).normal_()


class Loss(nn.Module):
    """The error of the denoised chunks."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Inputs, actions: Tensor, noise: Noise) -> Tensor:
        network, (level, draws) = self.network, (each.flatten(0, 1) for each in noise)
        clean = (actions / network.action_scale).repeat_interleave(2, dim=0)
        noisy = (1 - level.square()).sqrt() * clean + level * draws
        predicted = network.denoise(network.condition(inputs).repeat_interleave(2, dim=0), noisy, level).float()

        # A chunk is replaced after a step or two, so its start matters most; and a hand's position most of all.
        weights = torch.full_like(network.action_scale, 0.5)
        weights[:, BODY], weights[:, 9:12], weights[:, FLAGS] = 0.4, 3.0, 1.0
        weights[3:] *= 0.4
        return (functional.smooth_l1_loss(predicted, clean, reduction="none", beta=0.1) * weights).mean()


def train(network: Network, samples: Samples, recipe: Recipe, state_path: Path, team: Team = ALONE) -> float:
    """Train in place, on CUDA where there is any. Returns the final running loss."""
    device = team.device
    bf16 = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    network.to(device).train()
    optimizers, run = _optimizers(network), {**asdict(recipe), "samples": len(samples)}
    start, running = 0, math.nan
    if state_path.exists():
        state = torch.load(state_path, device, weights_only=True)
        if state["run"] != run:
            raise SagaError(f"{state_path} is from a run with other data or settings; repeat those, or delete it")
        network.load_state_dict(state["network"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        start, running = state["step"], state["loss"]

    loss = team.synchronised(Loss(network))
    steps = range(start, recipe.steps)
    progress = tqdm(steps, "training", recipe.steps, initial=start, mininterval=1, disable=not team.leads)
    for step in progress:
        # So that a resumed run, and every member of a team, draws the same.
        inputs, actions = samples.batch(recipe.batch_size, torch.manual_seed(recipe.seed * recipe.steps + step))
        batch = tree_map(team.share, (inputs, actions, noise_for(network.config, actions)))
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            error = loss(*batch) * (len(batch[1]) * team.size / recipe.batch_size)
        network.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        rate = recipe.learning_rate * min((step + 1) / 200, 1.5 * (1 - step / recipe.steps), 1)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
        mean = team.mean(error.detach())
        running = mean if math.isnan(running) else 0.99 * running + 0.01 * mean
        progress.set_postfix(loss=f"{running:.4f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 and team.leads:
            state = {"network": network.state_dict(), "optimizers": [each.state_dict() for each in optimizers]}
            with atomically(state_path) as temporary:
                torch.save({**state, "run": run, "step": step + 1, "loss": running}, temporary)
    network.cpu().eval()
    return running


def _optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers, where it reaches a lower loss than AdamW in the same time."""
    hidden, others = list[nn.Parameter](), list[nn.Parameter]()
    for name, parameter in network.named_parameters():
        is_hidden = parameter.ndim == 2 and (".layers." in name or name.endswith((".hidden", ".pooled")))
        (hidden if is_hidden else others).append(parameter)
    return [
        torch.optim.Muon(hidden, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
    ]
