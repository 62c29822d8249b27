"""Putting an edition's cards on a board. What has the same name stays in place, and the rest go in order."""

from collections.abc import Sequence
from dataclasses import replace

from cluedo_env.errors import CluedoError, brief
from cluedo_env.variant.board import Board, Square
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.editions import SUSPECTS, WEAPONS


def _match(cards: range, found: Sequence[int | None]) -> list[int]:
    """For each card, an index into `found`: where it was found, or else the next that no card was found at."""
    spare = (index for index, card in enumerate(found) if card not in cards or found.index(card) != index)
    return [found.index(card) if card in found else next(spare) for card in cards]


def _starts(starts: Sequence[tuple[str, Square]], edition: Edition) -> tuple[tuple[str, Square], ...]:
    suspects = range(len(edition.suspects))
    found = [edition.card_number(name) if isinstance(name, int) else edition.find(name) for name, _ in starts]
    built_in = Edition("every suspect", SUSPECTS, WEAPONS[:1], ("hall",))
    fix = f"starts must give one square for each of {', '.join(edition.suspects)}"
    for (name, _), card in zip(starts, found, strict=True):
        # Only a suspect of another edition gives up a square, so that a misspelt name is not taken for one.
        if card not in suspects and built_in.find(name) not in range(len(SUSPECTS)):
            raise CluedoError(f"{fix}, and {brief(name)} is none of them")
    if len(starts) < len(suspects):
        raise CluedoError(f"it has {len(starts)} starting squares, and {fix}; add squares, or use fewer suspects")
    if any(found.count(card) > 1 for card in suspects):
        raise CluedoError(fix)
    return tuple(zip(edition.suspects, (starts[index][1] for index in _match(suspects, found)), strict=True))


def fit_board(board: Board, edition: Edition) -> Board:
    """The board with the edition's rooms and suspects, in the order of its cards."""
    if len(board.rooms) != len(edition.rooms):
        raise CluedoError(
            f"it has {len(board.rooms)} rooms and the edition {edition.name} has {len(edition.rooms)}; "
            "give a board with as many, or play with board none or speed-clue"
        )
    rooms = range(len(edition.cards) - len(edition.rooms), len(edition.cards))
    old_places = [*_match(rooms, [edition.find(room) for room in board.rooms]), board.centre]
    new_place = old_places.index
    return replace(
        board,
        rooms=edition.rooms,
        letters=tuple(board.letters[room] for room in old_places[:-1]),
        doors=tuple((new_place(room), square) for room, square in board.doors),
        connections=tuple((new_place(one), new_place(other), kind) for one, other, kind in board.connections),
        starts=board.starts and _starts(board.starts, edition),
    )
