"""A checkpoint as a Stable-Baselines3 zip, for SB3's own tools."""

import io
from pathlib import Path

from sb3_contrib import MaskablePPO

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.training.policy import CardPolicy
from cluedo_agents.training.vec_env import CluedoVecEnv


def sb3_zip(path: Path) -> bytes:
    """The weights alone: the optimiser and the PPO settings are SB3's defaults, with a discount of 1."""
    checkpoint = read_checkpoint(path)
    design, weights = checkpoint.design, checkpoint.network().state_dict()
    env = CluedoVecEnv(1, actions=design.actions, beliefs=design.beliefs, board=design.board)
    sizes = {key: getattr(design, key) for key in ("network", "width", "context", "board")}
    model = MaskablePPO(CardPolicy, env, gamma=1.0, policy_kwargs=sizes, device="cpu")
    model.policy.get_submodule("network").load_state_dict(weights)
    model.save(file := io.BytesIO())
    return file.getvalue()
