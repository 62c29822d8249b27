"""A critic that sees every hand. It gives the advantages in training, and takes no part in play. From this folder:

cluedo train --set modules.critic.class=central_critic:Critic
"""

import torch
from torch import nn


class Critic(nn.Module):
    def __init__(self, spec, units=64):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(spec.observation_size + spec.hidden_size, units),
            nn.ReLU(),
            nn.Linear(units, units),
            nn.ReLU(),
            nn.Linear(units, 1),
        )

    def forward(self, observations, hidden):
        return self.layers(torch.cat([observations, hidden], 1))
