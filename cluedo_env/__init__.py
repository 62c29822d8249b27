"""Cluedo for reinforcement learning: the game, exact beliefs and the environments."""

from importlib.metadata import version as _version

from cluedo_env.agents.arrays import ArrayAgent
from cluedo_env.agents.interface import Agent, Context, Policy
from cluedo_env.batch.games import Games
from cluedo_env.batch.rewards import Transition
from cluedo_env.encodings.encoding import observation_slices
from cluedo_env.encodings.events import EVENT_FIELDS, EVENT_KINDS, EVENT_SCALES
from cluedo_env.envs import register
from cluedo_env.envs.aec_factory import aec_env
from cluedo_env.envs.inputs import independent_seeds
from cluedo_env.envs.tasks import TASKS, Task
from cluedo_env.envs.wrappers import MaskInObservation
from cluedo_env.errors import CluedoError, IllegalActionError, StopRun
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
    "TASKS",
    "Agent",
    "ArrayAgent",
    "CluedoError",
    "Context",
    "Deal",
    "Event",
    "Game",
    "Games",
    "IllegalActionError",
    "MaskInObservation",
    "Policy",
    "Rules",
    "StopRun",
    "Task",
    "Transition",
    "View",
    "aec_env",
    "independent_seeds",
    "observation_slices",
    "view_as_text",
]

register()
