"""Where things go on a floor plan, in units of one cell. Pictures and pages both draw from this."""

import math
from collections import defaultdict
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


class Spot(NamedTuple):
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


def _on_square(square: Square, count: int) -> list[Spot]:
    """Pawns that share a square overlap, since they would be too small to see side by side."""
    (row, column), gap = square, min(0.36, 0.8 / count)
    size = 1.1 if count == 1 else 0.9
    return [Spot(column + 0.5 + gap * (index - (count - 1) / 2), row + 0.4, size) for index in range(count)]


def _in_area(area: Area, count: int, zoom: float) -> list[Spot]:
    """Rows of pieces, as large as fit between the area's name above and its links below."""
    line = min(0.75 * zoom, area.box.height / 4)
    width, height = area.box.width - 0.3, area.box.height - line - (line if area.links else 0.1)
    size, across = max(
        (min(1.1 * zoom, width / across, height / math.ceil(count / across)), across) for across in range(1, count + 1)
    )
    positions = []
    for row, column in (divmod(index, across) for index in range(count)):
        x = area.box.x + area.box.width / 2 + size * (column - (min(across, count - row * across) - 1) / 2)
        y = area.box.y + line + height / 2 + size * (row - (math.ceil(count / across) - 1) / 2)
        positions.append(Spot(x, y, size))
    return positions


def piece_positions(board: Board, places: Mapping[str, str]) -> dict[str, Spot]:
    """Where to draw each piece, and how large. Weapons have no position while they wait off a board with no centre."""
    layout, crowds, positions = layout_of(board), defaultdict[int, list[str]](list), dict[str, Spot]()
    for piece, name in places.items():
        crowds[board.place_names.index(name)].append(piece)
    for area in layout.areas:
        if pieces := crowds.get(area.place):
            positions.update(zip(pieces, _in_area(area, len(pieces), layout.zoom), strict=True))
    for place, pieces in crowds.items():
        if place > board.centre:
            positions.update(zip(pieces, _on_square(board.place_cells[place][0], len(pieces)), strict=True))
    return {piece: Spot(*(round(each, 2) for each in position)) for piece, position in positions.items()}
