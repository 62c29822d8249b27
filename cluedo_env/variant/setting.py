"""All that is fixed for a variant of the game, as one record for the kernels."""

from functools import lru_cache

import numpy as np

from cluedo_env.variant import walks
from cluedo_env.variant.board import Board
from cluedo_env.variant.cards import CENTRE, MAX_PLACES, SUSPECTS
from cluedo_env.variant.deck import EFFECTS, Deck
from cluedo_env.variant.walks import GOALS, MAX_ROLL

EFFECT_COUNT = len(EFFECTS)
STOP_WORDS = MAX_PLACES // 64

SETTING = np.dtype(
    [
        ("max_turns", "i4"),
        ("accuse_anywhere", "i1"),
        ("bonus_cards", "i1"),
        ("deck", "i1", EFFECT_COUNT),
        ("starts", "i2", SUSPECTS),
        ("links", "i2", MAX_PLACES),  # the rooms joined to a place, as a mask
        ("is_bonus", "i1", MAX_PLACES),
        ("position", "f4", (MAX_PLACES, 2)),  # row and column, from 0 to 1
        ("turns", "f4", (MAX_PLACES, GOALS)),
        ("reach_odds", "f4", (MAX_PLACES, GOALS)),  # that one roll gets there
        ("turns_to_accuse", "f4", MAX_PLACES),
        ("toward", "i2", (MAX_PLACES, MAX_ROLL + 1, GOALS)),
        ("stops", "i8", (MAX_PLACES, MAX_ROLL + 1, STOP_WORDS)),  # one bit for each legal stop
    ],
    align=True,
)


@lru_cache(maxsize=32)
def build_setting(board: Board, deck: Deck | None, max_turns: int) -> np.ndarray:
    """An array of one SETTING. It is shared, and never written to again."""
    stops = walks.legal_stops(board, bonus_cards=deck is not None)
    walks.check_playable(board, stops)
    turns, toward = walks.expected_turns(board, stops)
    places = len(stops)
    array = np.zeros(1, SETTING)
    setting = array[0]
    setting["max_turns"] = max_turns
    setting["accuse_anywhere"] = board.accuse_anywhere
    setting["starts"] = [board.squares[square] for square in board.starts] if board.starts else CENTRE
    setting["links"][:places] = walks.links(board)[:, :CENTRE] @ (1 << np.arange(CENTRE))
    middles = [np.mean(cells or [(0, 0)], axis=0) for cells in board.place_cells]
    setting["position"][:places] = np.divide(middles, (len(board.grid), len(board.grid[0])))
    setting["turns"][:places] = turns
    setting["turns_to_accuse"][:places] = 0 if board.accuse_anywhere else turns[:, CENTRE]
    setting["reach_odds"][:places] = np.einsum("prg,r->pg", stops[..., :GOALS], walks.ROLL_ODDS).round(6)
    setting["toward"][:places] = toward
    padded = np.pad(stops, ((0, 0), (0, 0), (0, MAX_PLACES - places)))
    setting["stops"][:places] = np.packbits(padded, axis=2, bitorder="little").view("<i8")
    if deck is not None:
        setting["bonus_cards"] = True
        setting["deck"] = deck.counts
        setting["is_bonus"][[board.squares[square] for square in board.cells("?")]] = True
    return array
