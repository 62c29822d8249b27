"""Fitting styles by maximum likelihood."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from cluedo_agents.cloning.examples import Examples
from cluedo_agents.inference.choices import CHANNELS
from cluedo_agents.inference.styles import bounded, embed, situation_inputs, situation_scores, weight_shapes

Weights = dict[str, Tensor]


def new_weights(styles: int, seed: int) -> Weights:
    """Random weights, under which each style begins a little different from the others."""
    generator = torch.Generator().manual_seed(seed)
    weights = {}
    for name, shape in weight_shapes(styles).items():
        scale = 0.4 if name == "situation" else shape[0] ** -0.5
        weights[name] = torch.randn(shape, generator=generator) * scale
    weights["gates"] += 0.5
    return weights


def log_ratios(weights: Mapping[str, Tensor], examples: Examples) -> Tensor:
    """By [episode, channel, style], the log of how much likelier the choices are than a random player's."""
    choice, mark, taken = (torch.from_numpy(examples.options[name].copy()) for name in ("choice", "mark", "taken"))
    situations, situation = np.unique(examples.options["situation"], return_inverse=True)
    hidden = embed(weights, torch.from_numpy(examples.features))
    scores = bounded((hidden * weights["gates"].index_select(0, mark)) @ weights["out"])
    private = situation_scores(weights, torch.from_numpy(situation_inputs()[situations]))
    odds = (scores + private.index_select(0, torch.from_numpy(situation))).exp()

    blank = odds.new_zeros(len(examples.ways), odds.shape[1])
    taken = taken.nonzero()[:, 0]
    chances = blank.index_add(0, choice[taken], odds.index_select(0, taken)) / blank.index_add(0, choice, odds)
    by_choice = (chances * torch.from_numpy(examples.ways / examples.others)[:, None]).log()

    cells = torch.from_numpy(examples.episodes * len(CHANNELS) + examples.channels)
    sums = odds.new_zeros(len(examples.decisions) * len(CHANNELS), odds.shape[1]).index_add(0, cells, by_choice)
    return sums.unflatten(0, (-1, len(CHANNELS)))


def descend(weights: Weights, loss_at: Callable[[int], Tensor], steps: int, rate: float) -> None:
    """Change the weights in place by Adam, at a rate that warms up and then falls to zero.

    `loss_at(step)` gives the loss of a new batch.
    """
    optimizer = torch.optim.Adam([each.requires_grad_() for each in weights.values()], betas=(0.9, 0.98))
    for step in range(steps):
        loss = loss_at(step)
        optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 20, 1.0, 2 * (1 - step / steps))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(list(weights.values()), 1.0)
        optimizer.step()


def to_numpy(weights: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """Copies, rounded as they are stored."""
    return {name: each.detach().numpy().round(4) for name, each in weights.items()}
