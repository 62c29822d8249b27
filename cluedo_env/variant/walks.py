"""Where a pawn can stop for each place and roll, and how many turns each goal is away."""

import numpy as np
from numpy.typing import NDArray

from cluedo_env.errors import CluedoError
from cluedo_env.variant.board import Board
from cluedo_env.variant.cards import CENTRE, FIRST_SQUARE

MIN_ROLL = 2
MAX_ROLL = 12
ROLL_ODDS = np.array([max(0, 6 - abs(total - 7)) / 36 for total in range(MAX_ROLL + 1)])
GOALS = FIRST_SQUARE
"""A pawn heads for a room or the centre."""

Flags = NDArray[np.bool_]


def neighbours(board: Board) -> Flags:
    """Which places are one step on foot apart."""
    steps = np.zeros((len(board.place_names),) * 2, bool)
    for (row, column), place in board.squares.items():
        for square in ((row + 1, column), (row, column + 1)):
            if square in board.squares:
                steps[place, board.squares[square]] = True
    for room, square in board.doors:
        steps[room, board.squares[square]] = True
    steps |= steps.T
    for wall in board.walls:
        one, other = (board.squares[side] for side in wall)
        steps[one, other] = steps[other, one] = False
    return steps


def links(board: Board) -> Flags:
    """Rule 7: which places a door or a secret passage joins."""
    linked = np.zeros((len(board.place_names),) * 2, bool)
    for one, other, _ in board.connections:
        linked[one, other] = linked[other, one] = True
    return linked


def legal_stops(board: Board, bonus_cards: bool) -> Flags:
    """Rules 5, 6 and 15, as flags by [start, roll, stop]."""
    steps = neighbours(board)
    places = len(steps)
    needs_no_exact_roll = np.arange(places) < FIRST_SQUARE
    if bonus_cards:
        needs_no_exact_roll[[board.squares[square] for square in board.cells("?")]] = True
    stops = np.zeros((places, MAX_ROLL + 1, places), bool)
    onward = steps[FIRST_SQUARE:].astype(np.float32)
    exact, passed = steps, steps.copy()
    for roll in range(MIN_ROLL, MAX_ROLL + 1):
        exact = exact[:, FIRST_SQUARE:].astype(np.float32) @ onward > 0
        passed |= exact
        stops[:, roll] = exact | passed & needs_no_exact_roll
    for room in range(FIRST_SQUARE):
        stops[room, :, room] = False
    return stops


def check_playable(board: Board, stops: Flags) -> None:
    names = board.place_names
    in_use = [place for place in range(len(names)) if place != CENTRE or board.cells("*")]
    moves = stops.any(axis=1) | links(board)
    goals = [place for place in in_use if place < GOALS]
    # Nobody passes through the centre, since entering it is the decision to accuse.
    reaches = np.eye(len(names), dtype=bool)[:, goals]
    through = moves.astype(np.float32)
    through[:, CENTRE] = 0
    if CENTRE in goals:
        reaches[:, -1] |= moves[:, CENTRE]
    while not np.array_equal(further := reaches | (through @ reaches > 0), reaches):
        reaches = further
    hardest = reaches.sum(axis=0).argmin()
    if reaches[:, hardest].sum() < len(names) / 2:
        raise CluedoError(f"{names[goals[hardest]]} cannot be reached; give it a door to the main corridor")
    for place in in_use:
        for goal in np.flatnonzero(~reaches[place]):
            raise CluedoError(f"{names[goals[goal]]} cannot be reached from {names[place]}; join them up")
        for roll in range(MIN_ROLL, MAX_ROLL + 1):
            if stops[place, roll].sum() == stops[place, roll, CENTRE]:
                raise CluedoError(
                    f"a pawn at {names[place]} has nowhere to stop with a roll of {roll}; "
                    "give it a way out to two or more corridor squares"
                )


def expected_turns(board: Board, stops: Flags) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The expected turns by [place, goal] under best play, and the best stop by [place, roll, goal]."""
    places = len(stops)
    choices = stops[:, MIN_ROLL:].copy()
    choices[..., CENTRE] |= ~choices.any(axis=2)  # a board without a centre has an unused row
    row, stop = np.nonzero(choices.reshape(-1, places))
    row_starts = np.flatnonzero(np.diff(row, prepend=-1))
    linked = np.argwhere(links(board))
    far = 1e6
    turns = np.zeros((places, GOALS))
    while True:
        arrival = turns.copy()
        arrival[CENTRE, :CENTRE] = far
        best = np.minimum.reduceat(arrival[stop], row_starts).reshape(places, -1, GOALS)
        updated = 1 + (best * ROLL_ODDS[MIN_ROLL:, None]).sum(axis=1)
        np.minimum.at(updated, linked[:, 0], 1 + arrival[linked[:, 1]])
        np.fill_diagonal(updated, 0)
        if not board.cells("*"):
            updated[CENTRE] = updated[:, CENTRE] = 0
        if np.abs(updated - turns).max() < 1e-9:
            break
        turns = updated
    # Rounded, with ties to the lowest place, so that every machine picks the same stop.
    ranked = np.rint(arrival[stop] * 1e6).astype(np.int64) * places + stop[:, None]
    toward = np.zeros((places, MAX_ROLL + 1, GOALS), np.intp)
    toward[:, MIN_ROLL:] = (np.minimum.reduceat(ranked, row_starts) % places).reshape(places, -1, GOALS)
    return turns.round(6), toward
