"""A second model that learns who holds each card, trained beside the policy. From this folder:

cluedo train --set modules.belief.class=belief_model:Belief --set algorithm=belief_model:loss
"""

from torch import nn

from cluedo_agents.training.algorithms import ppo

HOLDERS = 8  # six hands, the face-down cards and the envelope


class Belief(nn.Module):
    def __init__(self, spec, units=128):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(spec.observation_size, units),
            nn.ReLU(),
            nn.Linear(units, HOLDERS * len(spec.rules.cards)),
        )

    def forward(self, observations):
        """Return the log-probability that each holder has each card, by [game, holder, card]."""
        return self.layers(observations).unflatten(1, (HOLDERS, -1)).log_softmax(1)


def loss(batch, settings):
    log_probs = batch.modules["belief"](batch.decisions.observations)
    # The labels begin with a flag for each holder and card. A card that lies face up has no holder.
    holders = batch.decisions.hidden.unflatten(1, (-1, log_probs.shape[2]))[:, :HOLDERS]
    belief_loss = -(holders * log_probs).sum() / holders.sum()
    terms = ppo.loss(batch, settings)
    return terms | {"loss": terms["loss"] + belief_loss, "belief_loss": belief_loss}
