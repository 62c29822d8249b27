"""All that is fixed for a variant of the game, as one record for the kernels."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cluedo_env.compiler import Record
from cluedo_env.variant import walks
from cluedo_env.variant.actions import ACTION_STARTS, CHOICE_STARTS, action_table, kind_starts
from cluedo_env.variant.board import MAX_PLACES, Board
from cluedo_env.variant.cards import CARD_SET, KINDS, MAX_OF_KIND, MAX_SEATS, MIN_SEATS
from cluedo_env.variant.deck import EFFECTS, Deck
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.walks import MAX_GOALS, MAX_ROLL

EFFECT_COUNT = len(EFFECTS)
STOP_WORDS = MAX_PLACES // 64
FIRST_ANSWERS, ALL_ANSWER = range(2)

VARIANT = np.dtype(
    [
        ("max_turns", "i4"),
        ("leftovers", "i1"),  # 1 if they are dealt
        ("face_down", "i1"),
        ("last_player_wins", "i1"),
        ("answers", "i1"),  # FIRST_ANSWERS or ALL_ANSWER
        ("summon", "i1"),
        ("has_board", "i1"),
        ("accuse_anywhere", "i1"),  # an accusation is declared, and needs no walk to the centre
        ("accuse_first", "i1"),  # it may be declared at the start of a turn
        ("accuse_last", "i1"),  # and at the end
        ("bonus_cards", "i1"),
        ("deck", "i1", EFFECT_COUNT),
        ("hand_size", "i1", (MAX_SEATS + 1, MAX_SEATS)),  # by [players, place in the turn order]
        ("centre", "i8"),  # the place after the rooms. Without a board, every piece stays there.
        ("first_action", ACTION_STARTS),
        ("first_choice", CHOICE_STARTS),
        ("cards", CARD_SET),
        ("starts", "i2", MAX_OF_KIND),
        ("links", "i2", MAX_PLACES),  # the rooms joined to a place, as a mask
        ("is_bonus", "i1", MAX_PLACES),
        ("position", [("row", "f4"), ("column", "f4")], MAX_PLACES),  # from 0 to 1
        ("turns", "f4", (MAX_PLACES, MAX_GOALS)),  # expected, from a place to a goal
        ("reach_odds", "f4", (MAX_PLACES, MAX_GOALS)),  # that one roll gets there
        ("turns_to_accuse", "f4", MAX_PLACES),
        ("toward", "i2", (MAX_PLACES, MAX_ROLL + 1, MAX_GOALS)),  # the best stop, by [place, roll, goal]
        ("stops", "i8", (MAX_PLACES, MAX_ROLL + 1, STOP_WORDS)),  # one bit for each legal stop
    ],
    align=True,
)


def hand_sizes(edition: Edition, players: int, row_length: int, deal_leftovers: bool) -> list[int]:
    """List the hands' sizes in turn order. They are equal, unless the leftovers are dealt too (rules 3 and 16)."""
    to_deal = len(edition.cards) - KINDS
    if players == MIN_SEATS:
        to_deal -= row_length
    size, leftovers = divmod(to_deal, players)
    longer_hands = leftovers if deal_leftovers else 0
    return [size + 1 if order < longer_hands else size for order in range(players)]


def _write_board(variant: Record, board: Board, deck: Deck | None) -> None:
    """Tabulate every walk on a board, so that the kernels only look moves up."""
    stops = walks.legal_stops(board, bonus_cards=deck is not None)
    walks.check_playable(board, stops)
    turns, toward = walks.expected_turns(board, stops)
    places, goals = turns.shape
    centre = board.centre
    if board.starts:
        variant["starts"][: len(board.starts)] = [board.squares[square] for _, square in board.starts]
    variant["links"][:places] = walks.links(board)[:, :centre] @ (1 << np.arange(centre))  # flags to a bit mask
    rows, columns = np.transpose([np.mean(cells or [(0, 0)], axis=0) for cells in board.place_cells])
    variant["position"]["row"][:places] = rows / len(board.grid)
    variant["position"]["column"][:places] = columns / len(board.grid[0])
    variant["turns"][:places, :goals] = turns
    variant["turns_to_accuse"][:places] = 0 if board.accuse_anywhere else turns[:, centre]
    variant["reach_odds"][:places, :goals] = np.einsum("prg,r->pg", stops[..., :goals], walks.ROLL_ODDS).round(6)
    variant["toward"][:places, :, :goals] = toward
    padded = np.pad(stops, ((0, 0), (0, 0), (0, MAX_PLACES - places)))
    variant["stops"][:places] = np.packbits(padded, axis=2, bitorder="little").view("<i8")
    if deck is not None:
        variant["bonus_cards"] = True
        variant["deck"] = deck.counts
        variant["is_bonus"][[board.squares[square] for square in board.cells("?")]] = True


def _write_numbering(variant: Record, edition: Edition, board: Board | None) -> None:
    """Write the edition's sizes, and the number at which each kind of action begins."""

    def starts(space: str, kinds: Sequence[str] | None) -> tuple[int, ...]:
        return kind_starts(action_table(edition, board, space), kinds or ())

    variant["cards"] = edition.array[0]
    variant["centre"] = variant["starts"] = len(edition.rooms)
    variant["first_action"] = starts("full", ACTION_STARTS.names)
    variant["first_choice"] = starts("compact-accuse", CHOICE_STARTS.names)
    if board:
        variant["first_choice"]["declare"] = board.centre  # `go centre` stands for it


@lru_cache(maxsize=32)
def compile_variant(edition: Edition, board: Board | str, deck: Deck | None, **numbers: int) -> np.ndarray:
    """Make an array of one VARIANT, which serves any number of players. It is shared, so nobody may write to it.

    `board` is a floor plan, or the name of a way to play without one. `numbers` has `max_turns` and the house rules.
    """
    array = np.zeros(1, VARIANT)
    variant = array[0]
    for name, number in numbers.items():
        variant[name] = number
    for players in range(MIN_SEATS, MAX_SEATS + 1):
        sizes = hand_sizes(edition, players, numbers["face_down"], bool(numbers["leftovers"]))
        variant["hand_size"][players, :players] = sizes
    _write_numbering(variant, edition, board if isinstance(board, Board) else None)
    if isinstance(board, Board):
        _write_board(variant, board, deck)
        variant["has_board"] = True
        variant["accuse_first"] = variant["accuse_last"] = board.accuse_anywhere
    else:
        variant["accuse_last" if board == "speed-clue" else "accuse_first"] = True
    variant["accuse_anywhere"] = variant["accuse_first"] | variant["accuse_last"]
    return array
