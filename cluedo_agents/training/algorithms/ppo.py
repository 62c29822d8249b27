"""Proximal policy optimisation, with Stable-Baselines3's loss and its names for the terms.

One more term trains the network's guess at the envelope. The true envelope is only ever a label: the input of both
policy and critic is the seat's observation.
"""

import torch
from torch import Tensor

from cluedo_agents.training.buffer import Minibatch
from cluedo_agents.training.config import PPO


def loss(batch: Minibatch, settings: PPO) -> dict[str, Tensor]:
    decisions, outputs, advantages = batch.decisions, batch.outputs, batch.advantages
    log_ratio = batch.legal.of_actions(batch.log_probs, decisions.actions) - decisions.log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy = -torch.min(advantages * ratio, advantages * clipped).mean()
    entropy = batch.expected(batch.log_probs)
    value = (outputs.value[:, 0] - batch.returns).square().mean()
    guess = value.new_zeros(()) if outputs.guess is None else -(outputs.guess * decisions.envelopes).sum(1).mean()
    return {
        "loss": policy + settings.entropy * entropy + settings.value * value + settings.guess * guess,
        "policy_gradient_loss": policy,
        "entropy_loss": entropy,
        "value_loss": value,
        "guess_loss": guess,
        "approx_kl": (ratio - 1 - log_ratio).mean(),
    }
