"""Proximal policy optimisation, with Stable-Baselines3's loss and its names for the terms.

One more term trains the network's guess at the envelope. The true envelope is only ever a label: the network's input
is the seat's observation. Its own value is trained even when a central critic gives the advantages, since search
reads it.
"""

import torch
from torch import Tensor

from cluedo_agents.training.buffer import Minibatch
from cluedo_agents.training.tables import PPO


def loss(batch: Minibatch, settings: PPO) -> dict[str, Tensor]:
    """Return PPO's terms as means over the batch. The one called `loss` is minimised."""
    decisions = batch.decisions
    outputs = batch.outputs
    log_ratio = batch.legal.of_actions(batch.log_probs, decisions.actions) - decisions.log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy = -torch.min(batch.advantages * ratio, batch.advantages * clipped).mean()
    entropy = batch.expected(batch.log_probs)  # its negative, so that minimising it is the bonus
    value = (outputs.value[:, 0] - batch.returns).square().mean()
    guess = value.new_zeros(())
    if outputs.guess is not None:
        guess = -(outputs.guess * decisions.envelopes).sum(1).mean()
    return {
        "loss": policy + settings.entropy * entropy + settings.value * value + settings.guess * guess,
        "policy_gradient_loss": policy,
        "entropy_loss": entropy,
        "value_loss": value,
        "guess_loss": guess,
        "approx_kl": (ratio - 1 - log_ratio).mean(),
        "clip_fraction": (ratio != clipped).float().mean(),
    }
