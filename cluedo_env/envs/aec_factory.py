"""`aec_env`, which makes the PettingZoo environment and imports PettingZoo only then."""

from typing import Any

from cluedo_env.envs.inputs import AEC_KEYWORDS
from cluedo_env.envs.keywords import takes_keywords
from cluedo_env.errors import require_extra


@takes_keywords(*AEC_KEYWORDS)
def aec_env(**keywords: Any) -> Any:
    """Make the game as a PettingZoo environment, in which every seat is an agent.

    It needs the `pettingzoo` extra. `CluedoAECEnv` describes the agents, observations and methods.

    Args:
        {keywords}

    Returns:
        A `CluedoAECEnv` inside PettingZoo's `OrderEnforcingWrapper`.
    """
    require_extra("pettingzoo", "aec_env")
    from cluedo_env.envs.aec import make_aec_env

    return make_aec_env(**keywords)
