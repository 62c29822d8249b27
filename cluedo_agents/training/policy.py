"""Zips that release 0.2 exported name `CardPolicy` by this module, so it must stay for them to open."""

from cluedo_agents.sb3.policy import CardPolicy

__all__ = ["CardPolicy"]
