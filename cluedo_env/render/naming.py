"""Moved."""

from cluedo_env.render.story import initials, seat_names, short_name

__all__ = ["initials", "seat_names", "short_name"]
