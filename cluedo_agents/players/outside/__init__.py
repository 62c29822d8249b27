"""Programs in any language as players. docs/outside.md describes their protocols."""

from cluedo_agents.players.outside.contest import ContestAgent
from cluedo_agents.players.outside.process import ProcessAgent

PROGRAMS = {kind.name: kind for kind in (ProcessAgent, ContestAgent)}
