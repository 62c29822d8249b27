"""A floor plan, read from its file and checked field by field.

Places are numbered: the rooms in the order of their cards, then the centre, then the corridor squares.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.variant import data_files
from cluedo_env.variant.cards import MAX_OF_KIND
from cluedo_env.variant.names import spelling

BOARDS = ("mansion-2012", "classic-1949")
RESERVED_NAMES = ("centre", "center", "bonus")  # actions name these beside the rooms
MIN_ROOMS = 2  # since a move never ends in the room where it began
MAX_SQUARES = 500
MAX_PLACES = 512
MAX_SIDE = 64
MAX_LINKS = 1000

Square = tuple[int, int]


@dataclass(frozen=True)
class Board:
    """A floor plan whose fields have been checked."""

    name: str
    grid: tuple[str, ...]
    letters: tuple[str, ...]  # of each room in the grid
    rooms: tuple[str, ...]
    doors: tuple[tuple[int, Square], ...]  # a room or the centre, and the square in front of it
    walls: tuple[tuple[Square, Square], ...]
    connections: tuple[tuple[int, int, str], ...]  # two rooms, and "door" or "passage"
    accuse_anywhere: bool
    starts: tuple[tuple[str, Square], ...] | None  # by suspect; None if the pawns begin in the centre

    @property
    def centre(self) -> int:
        """The place number of the centre, which follows the rooms."""
        return len(self.rooms)

    def cells(self, symbols: str) -> list[Square]:
        """List the cells of the grid that have any of these symbols, in reading order."""
        return [(r, c) for r, row in enumerate(self.grid) for c, cell in enumerate(row) if cell in symbols]

    @cached_property
    def squares(self) -> dict[Square, int]:
        """The place number of each corridor square, in reading order."""
        return {square: self.centre + 1 + number for number, square in enumerate(self.cells(".?"))}

    @cached_property
    def place_names(self) -> tuple[str, ...]:
        """The name of each place, as actions write it."""
        return (*self.rooms, "centre", *(f"{row},{column}" for row, column in self.squares))

    @cached_property
    def place_cells(self) -> tuple[list[Square], ...]:
        """The cells of the grid that each place covers."""
        areas = (self.cells(letter) for letter in (*self.letters, "*"))
        return (*areas, *([square] for square in self.squares))

    def to_json(self) -> dict[str, Any]:
        """Return the content of a file that describes this board."""
        starts = self.starts and {suspect: list(square) for suspect, square in self.starts}
        return {
            "format": 1,
            "name": self.name,
            "grid": list(self.grid),
            # A list, since tools that sort the keys of an object would renumber the rooms.
            "rooms": [list(pair) for pair in zip(self.letters, self.rooms, strict=True)],
            "doors": [{"room": self.place_names[room], "square": list(at)} for room, at in self.doors],
            "walls": [[list(one), list(other)] for one, other in self.walls],
            "connections": [
                {"between": [self.rooms[one], self.rooms[other]], "kind": kind} for one, other, kind in self.connections
            ],
            "accuse": "anywhere" if self.accuse_anywhere else "centre",
            "starts": starts or "centre",
        }


def load_board(source: data_files.Source, others: Sequence[str] = ()) -> Board:
    """Load a board by its built-in name, its path or its content. `others` are choices for an error to mention."""
    return data_files.load(source, "board", BOARDS, _parse, others)


def _parse(content: object) -> Board:
    checks.version(content, "the board")
    optional = ["format", "name", "note", "walls", "connections", "accuse", "starts", "distances"]
    board = checks.fields(content, "the board", ["grid", "rooms", "doors"], optional)
    letters, rooms = _parse_rooms(board["rooms"])
    grid = _parse_grid(board["grid"], letters)
    accuse = checks.choice(_british(board.get("accuse", "centre")), "accuse", ["centre", "anywhere"])
    starts = _parse_starts(board.get("starts", "centre"), grid)
    doors = checks.items(board["doors"], "doors", 0, MAX_LINKS)
    walls = checks.items(board.get("walls", []), "walls", 0, MAX_LINKS)
    connections = checks.items(board.get("connections", []), "connections", 0, MAX_LINKS)
    parsed = Board(
        name=checks.label(board.get("name", "custom"), "the board's name"),
        grid=grid,
        letters=letters,
        rooms=rooms,
        doors=tuple(_parse_door(door, rooms, grid) for door in doors),
        walls=tuple(_parse_wall(wall, grid) for wall in walls),
        connections=tuple(_parse_connection(connection, rooms) for connection in connections),
        accuse_anywhere=accuse == "anywhere",
        starts=starts,
    )
    needs_centre = accuse == "centre" or starts is None or any(room == parsed.centre for room, _ in parsed.doors)
    if needs_centre and not parsed.cells("*"):
        raise CluedoError("the grid has no centre; draw it with '*', or give starts and accuse anywhere")
    return parsed


def _british(value: object) -> object:
    return "centre" if checks.word(value) == "center" else value


def _parse_rooms(table: object) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the rooms' letters and their ids, from an object or a list of pairs."""
    if isinstance(table, Mapping):
        table = list(table.items())
    pairs = checks.items(table, "rooms", MIN_ROOMS, MAX_OF_KIND)
    letters: list[str] = []
    rooms: list[str] = []
    for pair in pairs:
        letter, name = checks.items(pair, "a room's letter and id", 2, 2)
        if not isinstance(letter, str) or len(letter) != 1 or not letter.isalpha() or letter in letters:
            raise CluedoError(f"each room needs a single letter of its own, not {brief(letter)}")
        room = checks.word(checks.label(name, "a room's id"))
        taken = {spelling(other) for other in (*RESERVED_NAMES, *rooms)}
        if not re.fullmatch(r"[^\W\d_]\w*", room) or spelling(room) in taken:
            raise CluedoError(f"the room id {brief(name)} is taken or is not a plain word; rename the room")
        letters.append(letter)
        rooms.append(room)
    return tuple(letters), tuple(rooms)


def _parse_grid(rows: object, letters: tuple[str, ...]) -> tuple[str, ...]:
    grid = checks.items(rows, "grid", 1, MAX_SIDE)
    for number, row in enumerate(grid):
        if not isinstance(row, str) or len(row) > MAX_SIDE:
            raise CluedoError(f"grid row {number} must be text of at most {MAX_SIDE} cells")
        for cell in row:
            if cell not in " .?*" and cell not in letters:
                raise CluedoError(f"grid row {number} has {cell!r}; use '.', '?', '*', ' ' or a room's letter")
    cells = "".join(grid)
    for letter in letters:
        if letter not in cells:
            raise CluedoError(f"the room letter {letter!r} is not in the grid; draw the room")
    most = min(MAX_SQUARES, MAX_PLACES - len(letters) - 1)
    checks.whole(cells.count(".") + cells.count("?"), "the number of corridor squares", 1, most)
    return tuple(row.ljust(max(map(len, grid))) for row in grid)


def _parse_square(value: object, what: str, grid: tuple[str, ...]) -> Square:
    row, column = checks.items(value, f"{what} (row, column)", 2, 2)
    row = checks.whole(row, f"the row of {what}", 0, len(grid) - 1)
    column = checks.whole(column, f"the column of {what}", 0, len(grid[0]) - 1)
    if grid[row][column] not in ".?":
        raise CluedoError(f"{what} [{row}, {column}] is not a corridor square; rows and columns count from 0")
    return row, column


def _parse_door(value: object, rooms: tuple[str, ...], grid: tuple[str, ...]) -> tuple[int, Square]:
    door = checks.fields(value, "a door", ["room", "square"])
    places = (*rooms, "centre")
    room = checks.choice(_british(door["room"]), "room", places)
    return places.index(room), _parse_square(door["square"], f"the door of {room}", grid)


def _parse_wall(value: object, grid: tuple[str, ...]) -> tuple[Square, Square]:
    one, other = (_parse_square(side, "a wall's side", grid) for side in checks.items(value, "a wall", 2, 2))
    if abs(one[0] - other[0]) + abs(one[1] - other[1]) != 1:
        raise CluedoError(f"the wall between {list(one)} and {list(other)} must part neighbouring squares")
    return one, other


def _parse_connection(value: object, rooms: tuple[str, ...]) -> tuple[int, int, str]:
    connection = checks.fields(value, "a connection", ["between"], ["kind"])
    ends = checks.items(connection["between"], "a connection's rooms", 2, 2)
    one, other = (rooms.index(checks.choice(end, "room", rooms)) for end in ends)
    if one == other:
        raise CluedoError(f"a connection joins {rooms[one]} to itself; name two different rooms")
    return one, other, checks.choice(connection.get("kind", "door"), "kind of connection", ["door", "passage"])


def _parse_starts(value: object, grid: tuple[str, ...]) -> tuple[tuple[str, Square], ...] | None:
    if not isinstance(value, Mapping):
        if checks.word(_british(value)) != "centre":
            raise unknown("starts", value, ["centre", "an object with a square for each suspect"])
        return None
    checks.whole(len(value), "the number of starting squares", 1, MAX_OF_KIND)
    return tuple((name, _parse_square(square, f"the start of {brief(name)}", grid)) for name, square in value.items())
