"""Cluedo for reinforcement learning: the game, exact beliefs and the environments."""

from importlib.metadata import version as _version
from typing import Any

from cluedo_env.agents.arrays import ArrayAgent
from cluedo_env.agents.interface import Agent, Context, Policy
from cluedo_env.batch.games import Games
from cluedo_env.batch.rewards import Transition
from cluedo_env.encodings.encoding import observation_slices
from cluedo_env.encodings.events import EVENT_FIELDS, EVENT_KINDS, EVENT_SCALES
from cluedo_env.envs import register
from cluedo_env.envs.inputs import independent_seeds
from cluedo_env.errors import CluedoError, IllegalActionError, StopRun, require_extra
from cluedo_env.game.game import Game, View
from cluedo_env.render.text import view_as_text
from cluedo_env.rules.deal import Deal
from cluedo_env.rules.history import Event
from cluedo_env.variant.rules import Rules

__version__ = _version("cluedo-rl")
__all__ = [
    "EVENT_FIELDS",
    "EVENT_KINDS",
    "EVENT_SCALES",
    "Agent",
    "ArrayAgent",
    "CluedoError",
    "Context",
    "Deal",
    "Event",
    "Game",
    "Games",
    "IllegalActionError",
    "Policy",
    "Rules",
    "StopRun",
    "Transition",
    "View",
    "aec_env",
    "independent_seeds",
    "observation_slices",
    "view_as_text",
]

register()


def aec_env(**keywords: Any) -> Any:
    """The game as a PettingZoo environment, in which every seat is an agent."""
    require_extra("pettingzoo", "aec_env")
    from cluedo_env.envs.aec import make_aec_env

    return make_aec_env(**keywords)
