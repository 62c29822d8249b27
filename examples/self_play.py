"""Self-play on `Games`, in which every seat gives data: python examples/self_play.py [UPDATES]

One network plays both seats of the game `small`. A decision's return is what its own seat gets when its episode ends.
`cluedo train --config self-play` does the same with PPO.
"""

import sys

import torch
from torch import nn

from cluedo_env import Games, Rules

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 300
STEPS, ENTROPY = 16, 0.05

torch.manual_seed(0)
games = Games(Rules.preset("small"), 256, seed=0, actions="compact", skip_forced=True)
inputs, actions, rows = games.observations.shape[1], games.masks.shape[1], torch.arange(len(games))
network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, actions + 1))
optimizer = torch.optim.Adam(network.parameters(), 5e-3)

for update in range(1, UPDATES + 1):
    rollout, won, finished = [], 0, 0
    for _ in range(STEPS):
        seats, outputs = torch.tensor(games.to_move), network(torch.tensor(games.observations))
        policy = torch.distributions.Categorical(logits=outputs[:, 1:].masked_fill(~torch.tensor(games.masks), -1e8))
        chosen = policy.sample()
        games.step(chosen.numpy())
        rewards = torch.tensor(games.rewards + 0.5 * games.truncated[:, None])  # the turn limit is a draw
        rollout.append((seats, policy.log_prob(chosen), policy.entropy(), outputs[:, 0], rewards, games.ended))
        won, finished = won + (games.winners >= 0).sum(), finished + games.done.sum()

    # Backwards, with one return for each seat of each game. It is unknown until that seat's episode has ended.
    returns, loss = torch.full(games.rewards.shape, torch.nan), 0
    for seats, log_probs, entropies, values, rewards, ended in reversed(rollout):
        returns = torch.where(torch.tensor(ended), rewards, returns)
        known = ~returns[rows, seats].isnan()
        errors = returns[rows, seats][known] - values[known]
        loss += (errors.square() - errors.detach() * log_probs[known] - ENTROPY * entropies[known]).sum()
    optimizer.zero_grad()
    (loss / (STEPS * len(games))).backward()
    optimizer.step()
    if update % 10 == 0:
        print(f"update {update}: {won:,} of {finished:,} games had a winner")
