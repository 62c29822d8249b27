"""For those who tell a game in words, or draw it as shapes."""

from cluedo_env.render import check_render_mode, render
from cluedo_env.render.artwork import INK, PAPER
from cluedo_env.render.colours import card_colours, seat_colours
from cluedo_env.render.layout import Point, layout_of, piece_positions
from cluedo_env.render.naming import initials, seat_names, short_name
from cluedo_env.render.story import Happening, Narrator, happenings, listed, story
from cluedo_env.render.text import board_as_text, percent, seats_as_text, sheet_as_text

__all__ = [
    "INK",
    "PAPER",
    "Happening",
    "Narrator",
    "Point",
    "board_as_text",
    "card_colours",
    "check_render_mode",
    "happenings",
    "initials",
    "layout_of",
    "listed",
    "percent",
    "piece_positions",
    "render",
    "seat_colours",
    "seat_names",
    "seats_as_text",
    "sheet_as_text",
    "short_name",
    "story",
]
