"""Magnetic mirror descent: PPO's step, held close to an earlier policy.

The entropy bonus is the pull of the magnet, which is the uniform policy. The KL divergence is the mirror step's.
Together they damp the circles that plain self-play runs around an equilibrium.
"""

from torch import Tensor

from cluedo_agents.training.algorithms import ppo
from cluedo_agents.training.buffer import Minibatch
from cluedo_agents.training.tables import PPO


def loss(batch: Minibatch, settings: PPO) -> dict[str, Tensor]:
    """Return PPO's terms, with the KL divergence from the earlier policy added to the loss."""
    terms = ppo.loss(batch, settings)
    kl = batch.expected(batch.log_probs - batch.legal.read(batch.decisions.reference))
    return terms | {"loss": terms["loss"] + settings.kl * kl, "kl_loss": kl}
