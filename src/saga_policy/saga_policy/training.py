"""Fits the network to samples. A run that is interrupted resumes where its last saved state left off."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils._pytree import tree_map
from tqdm import tqdm

from saga_core.chunks import BODY, FLAGS
from saga_core.errors import SagaError
from saga_core.files import atomically
from saga_policy.network import Config, Inputs, Network
from saga_policy.samples import Samples

SAVE_EVERY = 500


@dataclass(frozen=True)
class Recipe:
    steps: int = 12_000
    batch_size: int = 256
    learning_rate: float = 2e-3
    seed: int = 0


FINE_TUNING = Recipe(steps=1000, learning_rate=3e-4)


def untrained(config: Config, samples: Samples, seed: int) -> Network:
    """A new network, whose outputs are scaled to how far the samples' actions typically move."""
    torch.manual_seed(seed)
    network = Network(config)
    size = samples.actions[..., :18].square().mean(dim=0).unflatten(1, (6, 3)).mean(dim=2).sqrt()
    network.action_scale[:, :18] = size.clamp_min(0.02).repeat_interleave(3, dim=1)
    return network


def loss(network: Network, inputs: Inputs, actions: Tensor) -> Tensor:
    """The error of the denoised chunk: from pure noise, where sampling starts, and from a random level."""
    clean = (actions / network.action_scale).repeat(2, 1, 1)
    lowest = min(network.config.noise_levels) - 0.05
    level = torch.empty_like(clean[:, :1, :1]).uniform_(lowest, 1)
    level[: len(actions)] = 1
    noisy = (1 - level.square()).sqrt() * clean + level * torch.randn_like(clean)
    predicted = network.denoise(network.condition(inputs).repeat(2, 1), noisy, level).float()

    # A chunk is replaced after a step or two, so its start matters most; and a hand's position most of all.
    weights = torch.full_like(network.action_scale, 0.5)
    weights[:, BODY], weights[:, 9:12], weights[:, FLAGS] = 0.4, 3.0, 1.0
    weights[3:] *= 0.4
    return (functional.smooth_l1_loss(predicted, clean, reduction="none", beta=0.1) * weights).mean()


def train(network: Network, samples: Samples, recipe: Recipe, state_path: Path) -> float:
    """Train in place, on CUDA where there is any. Returns the final running loss."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    bf16 = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    network.to(device).train()
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    run = {**asdict(recipe), "samples": len(samples)}
    start, running = 0, math.nan
    if state_path.exists():
        state = torch.load(state_path, device, weights_only=True)
        if state["run"] != run:
            raise SagaError(f"{state_path} is from a run with other data or settings; repeat those, or delete it")
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        start, running = state["step"], state["loss"]

    progress = tqdm(range(start, recipe.steps), "training", recipe.steps, initial=start, mininterval=1)
    for step in progress:
        generator = torch.manual_seed(recipe.seed * recipe.steps + step)  # So that a resumed run draws the same.
        inputs, actions = tree_map(lambda tensor: tensor.to(device), samples.batch(recipe.batch_size, generator))
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            error = loss(network, inputs, actions)
        optimizer.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * min(
            (step + 1) / 200, 1.5 * (1 - step / recipe.steps), 1
        )
        optimizer.step()
        running = error.item() if math.isnan(running) else 0.99 * running + 0.01 * error.item()
        progress.set_postfix(loss=f"{running:.4f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            with atomically(state_path) as temporary:
                torch.save({**state, "run": run, "step": step + 1, "loss": running}, temporary)
    network.cpu().eval()
    return running
