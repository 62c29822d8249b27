"""The board, or the table of a game that has none, as pixels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from cluedo_env.game.game import View
from cluedo_env.render.artwork import INK, PAPER, TABLE_SIZE, Shape, board_shapes, pieces, placed, table_shapes
from cluedo_env.render.layout import piece_positions
from cluedo_env.render.story import Happening, happenings, seat_names
from cluedo_env.variant.board import Board
from cluedo_env.variant.edition import Edition

_WIDTH = 480
_FINE = 2  # drawn larger and then shrunk, for smooth edges
_MARGIN = 0.3
_FONT = Path(__file__).with_name("font") / "DejaVuSansCondensed-subset.ttf"  # Pillow's own has no accents


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONT, max(size, 1), layout_engine=ImageFont.Layout.BASIC)


def _cell(columns: int, rows: int) -> int:
    return _FINE * _WIDTH // max(columns, rows * 3 // 4)


def _draw(image: Image.Image, shapes: Iterable[Shape], cell: int) -> Image.Image:
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        points = [((x + _MARGIN) * cell, (y + _MARGIN) * cell) for x, y in shape.points]
        size = round(shape.size * cell)
        if shape.kind == "area":
            pen.polygon(points, shape.colour)
            if size:
                pen.line([*points, *points[:2]], INK, size, joint="curve")
        elif shape.kind == "line":
            pen.line(points, shape.colour, size, joint="curve")
        else:
            pen.text(points[0], shape.text, shape.colour, font(size), anchor="mm")
    return image


def _on_paper(shapes: Iterable[Shape], columns: int, rows: int) -> Image.Image:
    cell = _cell(columns, rows)
    size = round((columns + 2 * _MARGIN) * cell), round((rows + 2 * _MARGIN) * cell)
    return _draw(Image.new("RGB", size, PAPER), shapes, cell)


@lru_cache(maxsize=8)
def _empty_board(board: Board, edition: Edition, bonus_cards: bool, language: str) -> Image.Image:
    return _on_paper(board_shapes(board, edition, bonus_cards, language), len(board.grid[0]), len(board.grid))


def draw_game(
    view: View,
    places: Mapping[str, str],
    question: Happening | None,
    out: Collection[int],
    language: str = "en",
    names: Sequence[str] = (),
) -> Image.Image:
    """A moment of the game that `view` is of. A board shows `places`.

    A table shows `question`, who is `out`, and the seats' `names`.
    """
    board, edition = view.rules.floor_plan, view.rules.card_set
    if board is None:
        return _on_paper(
            table_shapes(view, question, out, language, names or seat_names(view, language)), *TABLE_SIZE
        ).reduce(_FINE)
    image = _empty_board(board, edition, view.rules.bonus_cards, language).copy()
    for piece, position in piece_positions(board, places).items():
        _draw(image, placed(pieces(edition, language)[piece], *position), _cell(len(board.grid[0]), len(board.grid)))
    return image.reduce(_FINE)


def draw_array(view: View) -> NDArray[np.uint8]:
    questions = [] if view.rules.floor_plan else [each for each in happenings(view) if len(each.cards) == 3]
    return np.array(draw_game(view, view.places, questions[-1] if questions else None, view.out))
