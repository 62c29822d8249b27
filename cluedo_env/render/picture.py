"""The board as pixels."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from cluedo_env.game.game import View
from cluedo_env.render.artwork import INK, PAPER, PIECES, Point, Shape, board_shapes, piece_positions
from cluedo_env.variant.rules import Rules

_WIDTH = 480
_FINE = 2  # drawn larger and then shrunk, for smooth edges
_MARGIN = 0.3


@cache
def font(size: int) -> Any:
    return ImageFont.load_default(max(size, 1))


def plain_letters(text: str) -> str:
    """Pillow's own font has no accents."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def _cell(rules: Rules) -> int:
    return _FINE * _WIDTH // max(len(rules.floor_plan.grid[0]), len(rules.floor_plan.grid) * 3 // 4)


def _draw(image: Image.Image, shapes: Iterable[Shape], cell: int, at: Point = (0, 0)) -> None:
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        points = [((x + at[0] + _MARGIN) * cell, (y + at[1] + _MARGIN) * cell) for x, y in shape.points]
        size = round(shape.size * cell)
        if shape.kind == "area":
            pen.polygon(points, shape.colour, INK if size else None, size)
        elif shape.kind == "line":
            pen.line(points, shape.colour, size, joint="curve")
        else:
            pen.text(points[0], plain_letters(shape.text), shape.colour, font(size), anchor="mm")


@lru_cache(maxsize=8)
def _empty_board(rules: Rules, language: str) -> Image.Image:
    grid, cell = rules.floor_plan.grid, _cell(rules)
    image = Image.new(
        "RGB", (round((len(grid[0]) + 2 * _MARGIN) * cell), round((len(grid) + 2 * _MARGIN) * cell)), PAPER
    )
    _draw(image, board_shapes(rules, language), cell)
    return image


def draw_board(rules: Rules, places: Mapping[str, str], language: str = "en") -> Image.Image:
    image = _empty_board(rules, language).copy()
    for piece, position in piece_positions(rules.floor_plan, places).items():
        _draw(image, PIECES[piece], _cell(rules), position)
    return image.reduce(_FINE)


def draw_array(view: View) -> NDArray[np.uint8]:
    return np.array(draw_board(view.rules, view.places))
