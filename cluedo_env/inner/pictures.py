"""For those who draw a game as pixels. It loads Pillow."""

from cluedo_env.render.picture import draw_game, font

__all__ = ["draw_game", "font"]
