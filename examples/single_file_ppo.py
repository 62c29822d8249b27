"""Masked PPO in one file, on the native vector environment: python examples/single_file_ppo.py [STEPS]"""

import sys

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

import cluedo_env  # noqa: F401 - registers Cluedo-v1

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
GAMES, ROLLOUT, BATCH, EPOCHS, LAMBDA, CLIP = 256, 32, 1024, 2, 0.85, 0.2

envs = gymnasium.make_vec("Cluedo-v1", GAMES, autoreset_mode="same_step", shaping=True)
inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
network = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, actions + 1))
optimizer = torch.optim.Adam(network.parameters(), 1e-3)


def run_network(observations, masks):
    outputs = network(observations)
    return Categorical(logits=outputs[:, 1:].masked_fill(~masks, -1e8), validate_args=False), outputs[:, 0]


observations, info = envs.reset(seed=0)
for done_steps in range(GAMES * ROLLOUT, STEPS + GAMES * ROLLOUT, GAMES * ROLLOUT):
    rollout, wins, games = [], 0, 0
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen = torch.from_numpy(observations), torch.from_numpy(info["action_mask"]).bool()
            policy, values = run_network(*seen)
            chosen = policy.sample()
            observations, rewards, terminated, truncated, info = envs.step(chosen.numpy())
            # A game that ends is replaced in the same step. One that is only cut off still has a value.
            for row in truncated.nonzero()[0]:
                rewards[row] += network(torch.from_numpy(info["final_obs"][row]))[0].item()
            going_on = torch.from_numpy(~(terminated | truncated))
            rollout.append((*seen, chosen, policy.log_prob(chosen), values, torch.tensor(rewards).float(), going_on))
            wins, games = wins + info["won"].sum(), games + (terminated | truncated).sum()
        states, masks, chosen, old, values, rewards, going_on = map(torch.stack, zip(*rollout, strict=True))
        advantages = torch.zeros_like(values)
        later = 0
        next_values = network(torch.from_numpy(observations))[:, 0]
        for step in reversed(range(ROLLOUT)):
            later = rewards[step] + going_on[step] * (next_values + LAMBDA * later) - values[step]
            advantages[step], next_values = later, values[step]
    samples = [column.flatten(0, 1) for column in (states, masks, chosen, old, advantages, advantages + values)]
    for _ in range(EPOCHS):
        for rows in torch.randperm(GAMES * ROLLOUT).split(BATCH):
            states, masks, chosen, old, advantages, returns = (column[rows] for column in samples)
            policy, values = run_network(states, masks)
            ratio = (policy.log_prob(chosen) - old).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            loss = (-gain + (values - returns) ** 2 - 0.01 * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
    print(f"{done_steps:,} steps: won {wins} of {games} training games")
