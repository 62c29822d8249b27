"""Who plays Cluedo, how they learn, and how they compare."""

from typing import Any

from cluedo_agents.registry import make_agent
from cluedo_env.errors import require_extra

__all__ = ["evaluate", "make_agent", "make_sb3_env"]


def make_sb3_env(num_envs: int, **keywords: Any) -> Any:
    """A native Stable-Baselines3 VecEnv. It takes `seed` and the keywords of `Cluedo-v0`."""
    require_extra("train", "make_sb3_env")
    from cluedo_agents.training.vec_env import CluedoVecEnv

    return CluedoVecEnv(num_envs, **keywords)
