"""The paper's recipe: from scratch, with Adam and no augmentation, keeping the epoch that validates best."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from tqdm import tqdm, trange

from saga_tool_use.labels import classes
from saga_tool_use.paper.networks import PIXELS, Network, best_device
from saga_tool_use.paper.recipes import Recipe
from saga_tool_use.samples import Samples
from saga_tool_use.splits import Split


def fit(recipe: Recipe, samples: Samples, split: Split, seed: int) -> tuple[Network, float]:
    """The network, and the share of validation trials that it gets right."""
    torch.manual_seed(seed)
    device, labels = best_device(), samples.labels
    network = Network(recipe, (len(labels.tools), len(labels.actions))).to(device)
    optimizer = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
    truth = classes(recipe.task, labels, samples.tools, samples.actions)
    pixels, actions, targets = (torch.from_numpy(each) for each in (samples.cues[PIXELS], samples.actions, truth))
    validation = {PIXELS: samples.cues[PIXELS][split.validation]}
    best, best_state = -1.0, network.state_dict()
    for _ in (progress := trange(recipe.epochs, desc=network.name, unit="epoch", leave=False, disable=None)):
        network.train()
        for rows in torch.from_numpy(split.train)[torch.randperm(len(split.train))].split(recipe.batch_size):
            if len(rows) > 1:  # Batch normalisation needs two.
                logits = network(pixels[rows].to(device), actions[rows].to(device))
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(logits.flatten(1), targets[rows].to(device)).backward()
                optimizer.step()
        scores = network.logits(validation, samples.actions[split.validation])
        accuracy = float(np.mean(scores.reshape(len(scores), -1).argmax(axis=1) == truth[split.validation]))
        if accuracy > best:
            best, best_state = accuracy, deepcopy(network.state_dict())
        progress.set_postfix(validation=f"{accuracy:.1%}", best=f"{best:.1%}")
        if best == 1:  # No later epoch could replace this one.
            break
    network.load_state_dict(best_state)
    return network.eval(), best


def search(recipe: Recipe, samples: Samples, split: Split, seed: int) -> Recipe:
    """`recipe` with the settings of the paper's grid that validate best."""
    grid = tqdm(list(recipe.grid()), "grid", leave=False, disable=None)
    return replace(max(grid, key=lambda setting: fit(setting, samples, split, seed)[1]), task=recipe.task)
