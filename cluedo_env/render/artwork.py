"""What a picture shows, as colours and plain shapes in units of one cell."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from PIL import ImageColor

from cluedo_env.game.game import View
from cluedo_env.render.layout import Point, layout_of
from cluedo_env.render.story import Happening, initials, short_name
from cluedo_env.variant.board import Board
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.names import display_name

INK, PAPER = "#2f2a33", "#fbf8f1"
_CORRIDOR, _GRID, _CENTRE, _DOOR, _RED, _FELT = "#f3e7c8", "#d9c9a1", "#b9aec4", "#b5651d", "#c8402f", "#2c6250"
_STEEL, _BRASS, _HEMP = "#59616b", "#a87b12", "#8a5a2b"
_SUSPECTS = {
    "plum": "#8d52b8",
    "white": "#ffffff",
    "scarlet": "#d8332c",
    "green": "#2e9447",
    "mustard": "#e5b019",
    "peacock": "#2a72cf",
    "peach": "#f7b489",
    "brunette": "#8a5a36",
    "rose": "#f08fb4",
    "gray": "#9aa0a8",
    "orchid": "#d264b6",
    "azure": "#4cc3e0",
}
_WEAPON = "#dfe3e8"
_ROOMS = (
    *("#cfe3c3", "#c9dfe6", "#e3d3c0", "#ecd0c8", "#d5d7dc", "#e6d6e8"),
    *("#f0e0b0", "#d3d6ee", "#c6e6dd", "#ecd3dc", "#dfe2bd", "#c8d8ec"),
)
_SEATS = ("#e0a030", "#3fa7a0", "#d9695f", "#7f8fdc", "#9bbb55", "#c77fc0")
TABLE_SIZE = 12, 7
"""The columns and rows that a game without a board is drawn on."""


class Shape(NamedTuple):
    kind: str  # "area", "line" or "text"
    points: tuple[Point, ...]
    colour: str
    size: float = 0.0  # of a line's width, an area's outline, or letters
    text: str = ""


def card_colours(edition: Edition) -> dict[str, str]:
    """A suspect that we do not know has the colour that it is named after, or else one that nobody has."""
    named = {card: card.split("_")[-1] for card in edition.suspects}
    colours = {card: _SUSPECTS[name] for card, name in named.items() if name in _SUSPECTS}
    for card, name in named.items():
        if card not in colours and name in ImageColor.colormap:
            colours[card] = "#" + bytes(ImageColor.getrgb(name)).hex()
    spare = (colour for colour in _SUSPECTS.values() if colour not in colours.values())
    suspects: dict[str, str] = {}
    for card in edition.suspects:
        suspects[card] = colours[card] if card in colours and colours[card] not in suspects.values() else next(spare)
    return suspects | dict.fromkeys(edition.weapons, _WEAPON) | dict(zip(edition.rooms, _ROOMS, strict=False))


def seat_colours(view: View) -> list[str]:
    colours = card_colours(view.rules.card_set)
    return [colours[pawn] for pawn in view.characters] or list(_SEATS[: view.rules.players])


def _ring(x: float, y: float, radius: float, start: float = 0, end: float = 360) -> tuple[Point, ...]:
    angles = (math.radians(start + (end - start) * step / 32) for step in range(33))
    return tuple((x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles)


def _line(colour: str, width: float, *points: Point) -> Shape:
    return Shape("line", points, colour, width)


def _rectangle(x: float, y: float, width: float, height: float) -> tuple[Point, ...]:
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)


def _label(text: str, x: float, y: float, size: float, width: float, colour: str = INK) -> Shape:
    """Text around a point, made smaller if it would be wider than `width`."""
    return Shape("text", ((x, y),), colour, min(size, 1.8 * width / len(text)), text)


def placed(shapes: list[Shape], x: float, y: float, size: float) -> list[Shape]:
    """Shapes that lie around the origin, moved and scaled."""
    return [
        shape._replace(points=tuple((x + size * a, y + size * b) for a, b in shape.points), size=size * shape.size)
        for shape in shapes
    ]


_WEAPONS = {
    "rope": [_line(_HEMP, 0.08, *_ring(0, -0.1, 0.2, 90, 450), (0.04, 0.25), (-0.08, 0.38))],
    "dagger": [
        Shape("area", ((0, -0.4), (0.1, 0.12), (-0.1, 0.12)), _STEEL),
        _line(_HEMP, 0.09, (-0.18, 0.14), (0.18, 0.14), (0, 0.14), (0, 0.38)),
    ],
    "wrench": [_line(_STEEL, 0.11, (0, 0.38), (0, -0.05)), _line(_STEEL, 0.1, *_ring(0, -0.2, 0.15, -45, 225))],
    "pistol": [
        _line(INK, 0.13, (0.32, -0.14), (-0.16, -0.14), (-0.26, 0.24)),
        _line(INK, 0.04, *_ring(-0.1, -0.05, 0.14, 0, 130)),
    ],
    "candlestick": [
        _line(_BRASS, 0.1, (0, 0.34), (0, -0.18)),
        _line(_BRASS, 0.1, (-0.2, 0.34), (0.2, 0.34)),
        _line(_BRASS, 0.1, (-0.13, 0.02), (0.13, 0.02)),
        Shape("area", _ring(0, -0.32, 0.08), _RED),
    ],
    "lead_pipe": [_line(_STEEL, 0.14, (-0.22, 0.32), (0.05, -0.2), (0.26, -0.3))],
}


@lru_cache(maxsize=8)
def pieces(edition: Edition, language: str = "en") -> dict[str, list[Shape]]:
    """Each card's piece, around the origin. A weapon that has no drawing, and a room, is a token with its initials."""
    colours, found = card_colours(edition), {}
    for kind in edition.kinds:
        for card, letters in zip(kind, initials([short_name(card, language) for card in kind]), strict=True):
            if card in edition.suspects:
                body = (-0.3, 0.38), (-0.1, -0.1), (0.1, -0.1), (0.3, 0.38)
                found[card] = [Shape("area", part, colours[card], 0.05) for part in (body, _ring(0, -0.2, 0.2))]
            elif card in _WEAPONS and card in edition.weapons:
                found[card] = _WEAPONS[card]
            else:
                found[card] = [Shape("area", _ring(0, 0, 0.38), colours[card], 0.03), _label(letters, 0, 0, 0.4, 0.6)]
    return found


def board_shapes(board: Board, edition: Edition, bonus_cards: bool, language: str = "en") -> list[Shape]:
    layout, colours, shapes = layout_of(board), card_colours(edition), []
    for place, cells in enumerate(board.place_cells):
        floor = _CORRIDOR if place > board.centre else colours.get(board.place_names[place], _CENTRE)
        for row, column in cells:
            shapes.append(Shape("area", _rectangle(column, row, 1, 1), floor))
            if place > board.centre:
                shapes.append(_line(_GRID, 0.04, *_rectangle(column, row, 1, 1)))
            if bonus_cards and board.grid[row][column] == "?":
                shapes.append(_label("?", column + 0.5, row + 0.5, 0.7, 1, _RED))
    outlines = [*layout.corridor, *(loop for area in layout.areas for loop in area.outline)]
    shapes += [_line(INK, 0.08, *points) for points in [*outlines, *layout.walls]]
    shapes += [_line(_DOOR, 0.22, *door) for door in layout.doors]
    for area in layout.areas:
        x, y, width, height = area.box
        name, size = display_name(board.place_names[area.place], language), min(0.48 * layout.zoom, height / 4)
        shapes.append(_label(name, x + width / 2, y + 0.85 * size, size, width))
        if links := ", ".join(display_name(board.rooms[room], language) for room in area.links):
            shapes.append(_label(f"↔ {links}", x + width / 2, y + height - 0.8 * size, 0.8 * size, width, _HEMP))
    return shapes


def table_shapes(
    view: View, question: Happening | None, out: Collection[int], language: str, names: Sequence[str]
) -> list[Shape]:
    """A game without a board: the seats, and the cards of the latest suggestion or accusation."""
    (columns, rows), rules = TABLE_SIZE, view.rules
    shapes = [Shape("area", _rectangle(0, 0, columns, rows), _FELT)]
    for seat, (name, colour) in enumerate(zip(names, seat_colours(view), strict=True)):
        x = columns * (seat + 0.5) / rules.players
        sign = "?" if question and seat == question.seat else "✓" if question and seat in question.answered else ""
        sign = "-" if question and seat in question.passed else sign
        shapes += [Shape("area", _ring(x, 1, 0.55), _STEEL if seat in out else colour, 0.05)]
        shapes += [_label(sign or " ", x, 1, 0.7, 1), _label(name, x, 2, 0.38, 1.9, _GRID if seat in out else PAPER)]
    for index in range(3):
        x = columns / 2 + 3.2 * (index - 1)
        shapes.append(Shape("area", _rectangle(x - 1.4, 2.8, 2.8, 3.7), PAPER if question else _RED, 0.05))
        if question:
            card = rules.cards[question.cards[index]]
            shapes += placed(pieces(rules.card_set, language)[card], x, 4.3, 2.4)
            shapes.append(_label(short_name(card, language), x, 5.9, 0.4, 2.6))
    return shapes
