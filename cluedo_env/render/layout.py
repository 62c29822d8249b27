"""Where things go on a floor plan, in units of one cell. Pictures and pages both draw from this."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from cluedo_env.variant.board import Board, Square

Point = tuple[float, float]
Edge = tuple[Point, Point]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Area(NamedTuple):
    """A room, or the centre."""

    place: int
    outline: list[list[Point]]
    box: Box
    """The largest rectangle inside it, which holds its name and its pieces."""
    links: list[int]
    """The rooms that it leads to by other ways than a door that can be drawn."""


class Layout(NamedTuple):
    areas: list[Area]
    corridor: list[list[Point]]
    walls: list[Edge]
    doors: list[Edge]
    zoom: float
    """How much larger names and pieces are drawn, since a board with more cells has smaller ones."""


class Position(NamedTuple):
    x: float
    y: float
    size: float


def _around(square: Square) -> list[Square]:
    row, column = square
    return [(row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)]


def _edge(square: Square, other: Square) -> Edge:
    """The side that two neighbouring cells share."""
    row, column = max(square[0], other[0]), max(square[1], other[1])
    return (column, row), (column + (square[1] == other[1]), row + (square[0] == other[0]))


def _outline(cells: Collection[Square]) -> list[list[Point]]:
    """Closed loops around the cells: clockwise outside, and the other way around a hole."""
    onward: dict[Point, list[Point]] = {}
    for y, x in sorted(cells):
        corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1), (x, y)]
        for side, neighbour in enumerate(_around((y, x))):
            if neighbour not in cells:
                onward.setdefault(corners[side], []).append(corners[side + 1])
    loops = []
    for start, ways in onward.items():
        while ways:
            loop = [start, ways.pop()]
            while loop[-1] != start:
                loop.append(onward[loop[-1]].pop())
            loops.append(loop)
    return loops


def _largest_box(cells: Collection[Square]) -> Box:
    runs: dict[Square, int] = {}  # how many cells reach to the right from each
    for row, column in sorted(cells, reverse=True):
        runs[row, column] = runs.get((row, column + 1), 0) + 1
    boxes = []
    for (row, column), width in runs.items():
        height = 0
        while width := min(width, runs.get((row + height, column), 0)):
            height += 1
            boxes.append(Box(column, row, width, height))
    return max(boxes, key=lambda box: (box.width * box.height, box.width))


@lru_cache(maxsize=8)
def layout_of(board: Board) -> Layout:
    cells = [set(each) for each in board.place_cells[: board.centre + 1]]

    def edges(squares: Collection[Square], room: int) -> list[Edge]:
        return [_edge(square, cell) for square in sorted(squares) for cell in _around(square) if cell in cells[room]]

    doors = [edge for room, square in board.doors for edge in edges([square], room)[:1]]
    links: list[list[int]] = [[] for _ in cells]
    for one, other, kind in board.connections:
        if kind == "door" and (shared := edges(cells[one], other)):
            doors.append(shared[len(shared) // 2])
        else:
            links[one].append(other)
            links[other].append(one)
    return Layout(
        areas=[Area(place, _outline(own), _largest_box(own), links[place]) for place, own in enumerate(cells) if own],
        corridor=_outline(board.squares),
        walls=[_edge(*wall) for wall in board.walls],
        doors=doors,
        zoom=max(1, len(board.grid[0]) / 18),
    )


def _standing_room(board: Board, place: int) -> Box:
    """A whole square, or what an area's name above and its links below leave of it."""
    layout = layout_of(board)
    for area in layout.areas:
        if area.place == place:
            x, y, width, height = area.box
            line = min(0.75 * layout.zoom, height / 4)
            return Box(x + 0.15, y + line, width - 0.3, height - line - (line if area.links else 0.1))
    row, column = board.place_cells[place][0]
    return Box(column - 0.1, row - 0.2, 1.2, 1.2)


def piece_positions(board: Board, places: Mapping[str, str]) -> dict[str, Position]:
    """Where to draw each piece, and how large, so that those in one place stand side by side."""
    crowds: dict[int, list[str]] = {}
    for piece, name in places.items():
        crowds.setdefault(board.place_names.index(name), []).append(piece)
    positions = {}
    for place, pieces in crowds.items():
        if not board.place_cells[place]:
            continue  # weapons wait off a board that has no centre
        box, count = _standing_room(board, place), len(pieces)
        size, across = max(
            (min(1.1 * layout_of(board).zoom, box.width / across, box.height / math.ceil(count / across)), across)
            for across in range(1, count + 1)
        )
        for index, piece in enumerate(pieces):
            row, column = divmod(index, across)
            x = box.x + box.width / 2 + size * (column - (min(across, count - row * across) - 1) / 2)
            y = box.y + box.height / 2 + size * (row - (math.ceil(count / across) - 1) / 2)
            positions[piece] = Position(round(x, 2), round(y, 2), round(size, 2))
    return positions
