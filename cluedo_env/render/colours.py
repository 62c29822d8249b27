"""Moved."""

from cluedo_env.render.artwork import card_colours, seat_colours

__all__ = ["card_colours", "seat_colours"]
