"""Importing this module registers the OpenSpiel game `cluedo`. It needs the `openspiel` extra.

`pyspiel.load_game("cluedo")` then makes a `SpielGame`, whose states are `SpielState`s. `AgentBot` and `AgentPolicy`
turn this project's agents into OpenSpiel's bots and policies.
"""

from cluedo_env.errors import require_extra

require_extra("openspiel", "cluedo_env.openspiel")

from cluedo_env.envs.spiel.agents import AgentBot, AgentPolicy  # noqa: E402 - only after the clear error
from cluedo_env.envs.spiel.game import register  # noqa: E402

__all__ = ["AgentBot", "AgentPolicy"]

register()
