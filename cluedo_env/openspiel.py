"""Importing this module registers the OpenSpiel game `cluedo`."""

from cluedo_env.errors import require_extra

require_extra("openspiel", "cluedo_env.openspiel")

from cluedo_env.envs.spiel import AgentBot, register  # noqa: E402 - only after the clear error

__all__ = ["AgentBot"]

register()
