"""Moved."""

from cluedo_env.rules.history import Event

__all__ = ["Event"]
