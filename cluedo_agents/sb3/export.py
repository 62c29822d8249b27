"""A checkpoint as a Stable-Baselines3 zip, for SB3's own tools."""

import io
from pathlib import Path

import gymnasium
from sb3_contrib import MaskablePPO

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.sb3.policy import CardPolicy, policy_keywords, spaces_of


def sb3_zip(path: Path, trust: bool = False) -> bytes:
    """The weights alone: the optimiser and the PPO settings are SB3's defaults, with a discount of 1."""
    checkpoint = read_checkpoint(path)
    weights = checkpoint.network(trust=trust).state_dict()
    env: gymnasium.Env = gymnasium.Env()
    env.observation_space, env.action_space = spaces_of(checkpoint.design)  # a zip stores nothing else of it
    model = MaskablePPO(CardPolicy, env, gamma=1.0, policy_kwargs=policy_keywords(checkpoint.design), device="cpu")
    model.policy.get_submodule("network").load_state_dict(weights)
    model.save(file := io.BytesIO())
    return file.getvalue()
