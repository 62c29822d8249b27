"""Moved."""

from cluedo_env.variant.edition import EDITIONS, SUSPECTS, WEAPONS, load_edition

__all__ = ["EDITIONS", "SUSPECTS", "WEAPONS", "load_edition"]
