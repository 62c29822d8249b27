"""The players of Cluedo, and the tools that train, read and compare them."""

from importlib import import_module
from typing import Any

from cluedo_agents.arena.match import evaluate
from cluedo_agents.exact.response import exact_exploitability
from cluedo_agents.inference.posterior import posterior, posteriors
from cluedo_agents.registry import make_agent
from cluedo_agents.tasks.scoring import score_task
from cluedo_env.envs.episodes import KEYWORDS
from cluedo_env.envs.keywords import takes_keywords
from cluedo_env.errors import require_extra

__all__ = [
    "CardPolicy",
    "SB3Agent",
    "evaluate",
    "exact_exploitability",
    "make_agent",
    "make_sb3_env",
    "posterior",
    "posteriors",
    "score_task",
]

# These are imported on first use, so that everything else works without torch.
_NEED_TORCH = {"CardPolicy": "cluedo_agents.sb3.policy", "SB3Agent": "cluedo_agents.sb3.agent"}


@takes_keywords("render_mode", *KEYWORDS, actions="compact")
def make_sb3_env(num_envs: int, *, seed: int | None = None, **keywords: Any) -> Any:
    """Make many games of `Cluedo-v1` as one Stable-Baselines3 `VecEnv`. It needs the `train` extra.

    It behaves as a `DummyVecEnv` of single environments, each in a `Monitor`, but is much faster. There are two
    differences. In the step that ends a game, `info["action_mask"]` is already the next game's. And `set_options`, or
    `set_attr` of a keyword, applies to all the games at once.

    Args:
        num_envs: The number of games.
        seed: Fixes the games of the first `reset`. Different seeds give independent games.
        {keywords}

    Returns:
        A `VecEnv` whose observations have the shape [num_envs, observation size].
    """
    require_extra("train", "make_sb3_env")
    from cluedo_agents.sb3.vec_env import CluedoVecEnv

    return CluedoVecEnv(num_envs, seed, **keywords)


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("train", name)
    return getattr(import_module(_NEED_TORCH[name]), name)
