"""The board and its pieces as plain shapes, in units of one cell. Pictures and pages both draw these."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cluedo_env.variant.board import Board, Square
from cluedo_env.variant.editions import SUSPECTS
from cluedo_env.variant.names import display_name
from cluedo_env.variant.rules import Rules

Point = tuple[float, float]

INK, PAPER, CORRIDOR, GRID, DOOR, BONUS = "#2f2a33", "#fbf8f1", "#f3e7c8", "#d9c9a1", "#b5651d", "#c8402f"
PAWN_COLOURS = dict(zip(SUSPECTS[:6], ("#8347ad", "#ffffff", "#d8332c", "#2e9447", "#e5b019", "#2a72cf"), strict=True))
_FLOORS = ("#cfe3c3", "#c9dfe6", "#e3d3c0", "#ecd0c8", "#d5d7dc", "#e6d6e8", "#f0e0b0", "#d3d6ee", "#c6e6dd", "#b9aec4")
_STEEL, _BRASS, _HEMP = "#59616b", "#a87b12", "#8a5a2b"


class Shape(NamedTuple):
    kind: str  # "area", "line" or "text"
    points: tuple[Point, ...]
    colour: str
    size: float = 0.0  # of a line's width, an area's outline, or letters
    text: str = ""


def _ring(x: float, y: float, radius: float, start: float = 0, end: float = 360) -> tuple[Point, ...]:
    angles = (math.radians(start + (end - start) * step / 16) for step in range(17))
    return tuple((x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles)


def _line(colour: str, width: float, *points: Point) -> Shape:
    return Shape("line", points, colour, width)


PIECES: dict[str, list[Shape]] = {
    **{
        pawn: [
            Shape("area", ((-0.3, 0.38), (-0.1, -0.1), (0.1, -0.1), (0.3, 0.38)), colour, 0.05),
            Shape("area", _ring(0, -0.2, 0.2), colour, 0.05),
        ]
        for pawn, colour in PAWN_COLOURS.items()
    },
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
        _line(
            _BRASS,
            0.1,
            (-0.2, 0.34),
            (0.2, 0.34),
            (0, 0.34),
            (0, 0.02),
            (-0.13, 0.02),
            (0.13, 0.02),
            (0, 0.02),
            (0, -0.18),
        ),
        Shape("area", _ring(0, -0.32, 0.08), BONUS),
    ],
    "lead_pipe": [_line(_STEEL, 0.14, (-0.22, 0.32), (0.05, -0.2), (0.26, -0.3))],
}
"""Each pawn and weapon, around the origin."""


def _edge(square: Square, other: Square) -> tuple[Point, Point]:
    """The side that two neighbouring cells share."""
    row, column = max(square[0], other[0]), max(square[1], other[1])
    return (column, row), (column + (square[1] == other[1]), row + (square[0] == other[0]))


def _around(square: Square) -> list[Square]:
    row, column = square
    return [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]


def _anchor(board: Board, place: int) -> Point:
    """The middle of a square, or where an area's name goes: above its middle, but inside it."""
    cells = board.place_cells[place]
    x, y = (sum(cell[axis] for cell in cells) / len(cells) + 0.5 for axis in (1, 0))
    top = min((row for row, column in cells if column == int(x)), default=int(y))
    return x, max(y - 1.1, top + 0.5)


def _outlines(board: Board, owners: Mapping[Square, int]) -> Iterator[Shape]:
    for square, place in owners.items():
        for other in _around(square):
            if min(owners.get(other, -1), board.centre + 1) != min(place, board.centre + 1):
                yield _line(INK, 0.08, *_edge(square, other))
    for wall in board.walls:
        yield _line(INK, 0.08, *_edge(*wall))
    for room, square in board.doors:
        for other in [cell for cell in _around(square) if owners.get(cell) == room][:1]:
            yield _line(DOOR, 0.22, *_edge(square, other))


def board_shapes(rules: Rules, language: str = "en") -> list[Shape]:
    board, shapes = rules.floor_plan, []
    owners = {cell: place for place, cells in enumerate(board.place_cells) for cell in cells}
    for (row, column), place in owners.items():
        corners = (column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)
        shapes.append(Shape("area", corners, _FLOORS[place] if place <= board.centre else CORRIDOR))
        if place > board.centre:
            shapes.append(_line(GRID, 0.04, *corners, corners[0]))
        if rules.bonus_cards and board.grid[row][column] == "?":
            shapes.append(Shape("text", ((column + 0.5, row + 0.5),), BONUS, 0.7, "?"))
    shapes += _outlines(board, owners)
    for place in range(board.centre + bool(board.place_cells[board.centre])):
        x, y = _anchor(board, place)
        shapes.append(Shape("text", ((x, y),), INK, 0.46, display_name(board.place_names[place], language)))
        ends = [one + other - place for one, other, _ in board.connections if place in (one, other)]
        for line, end in enumerate(ends):
            label = "to " + display_name(board.rooms[end], language)
            shapes.append(Shape("text", ((x, y + 0.4 + 0.3 * line),), DOOR, 0.28, label))
    return shapes


def piece_positions(board: Board, places: Mapping[str, str]) -> dict[str, Point]:
    """Where to draw each piece, so that those in one place stand side by side."""
    crowds, placed, positions = Counter(places.values()), Counter[str](), {}
    for piece, name in places.items():
        place = board.place_names.index(name)
        if not board.place_cells[place]:
            continue  # weapons wait off a board that has no centre
        x, y = _anchor(board, place)
        (row, column), across = divmod(placed[name], 6), min(crowds[name], 6)
        links = sum(place in connection[:2] for connection in board.connections)
        gap, drop = (0.6, 0.85 + 0.3 * links + 0.85 * row) if place <= board.centre else (0.25, 0)
        positions[piece] = round(x + gap * (column - (across - 1) / 2), 2), round(y + drop, 2)
        placed[name] += 1
    return positions
