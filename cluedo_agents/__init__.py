"""Who plays Cluedo, how they learn, and how they compare."""

from typing import Any

from cluedo_agents.arena.match import evaluate
from cluedo_agents.exact.response import exact_exploitability
from cluedo_agents.inference.posterior import posterior, posteriors
from cluedo_agents.registry import make_agent
from cluedo_env.errors import require_extra

__all__ = ["CardPolicy", "evaluate", "exact_exploitability", "make_agent", "make_sb3_env", "posterior", "posteriors"]


def make_sb3_env(num_envs: int, **keywords: Any) -> Any:
    """A native Stable-Baselines3 VecEnv. It takes `seed` and the keywords of `Cluedo-v1`."""
    require_extra("train", "make_sb3_env")
    from cluedo_agents.sb3.vec_env import CluedoVecEnv

    return CluedoVecEnv(num_envs, **keywords)


def __getattr__(name: str) -> Any:
    # On demand, so that the heuristics work without torch.
    if name != "CardPolicy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("train", name)
    from cluedo_agents.sb3.policy import CardPolicy

    return CardPolicy
