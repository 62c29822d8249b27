"""Where a pawn can stop for each place and roll, and how many turns each goal is away."""

import numpy as np
from numpy.typing import NDArray

from cluedo_env.errors import CluedoError
from cluedo_env.variant.board import Board
from cluedo_env.variant.cards import MAX_OF_KIND

MIN_ROLL = 2
MAX_ROLL = 12
ROLL_ODDS = np.array([max(0, 6 - abs(total - 7)) / 36 for total in range(MAX_ROLL + 1)])
MAX_GOALS = MAX_OF_KIND + 1
"""A pawn heads for a room or the centre. These goals are the first places, and the squares follow them."""

Flags = NDArray[np.bool_]


def neighbours(board: Board) -> Flags:
    """Flag the pairs of places that are one step on foot apart."""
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
    """Flag the pairs of rooms that a door or a secret passage joins, for a step in place of the roll (rule 7)."""
    linked = np.zeros((len(board.place_names),) * 2, bool)
    for one, other, _ in board.connections:
        linked[one, other] = linked[other, one] = True
    return linked


def legal_stops(board: Board, bonus_cards: bool) -> Flags:
    """Flag where a pawn may stop, by [start, roll, stop].

    A corridor square takes a walk of exactly the roll. A room, the centre or a bonus square takes one of at most the
    roll, and no walk passes through a room or the centre (rules 5, 6 and 15).
    """
    steps = neighbours(board)
    places = len(steps)
    first_square = board.centre + 1
    needs_no_exact_roll = np.arange(places) < first_square
    if bonus_cards:
        needs_no_exact_roll[[board.squares[square] for square in board.cells("?")]] = True
    stops = np.zeros((places, MAX_ROLL + 1, places), bool)
    onward = steps[first_square:].astype(np.float32)
    exact = steps  # the places at the end of a walk of exactly the length so far
    passed = steps.copy()  # and of at most that length
    for roll in range(MIN_ROLL, MAX_ROLL + 1):
        exact = exact[:, first_square:].astype(np.float32) @ onward > 0
        passed |= exact
        stops[:, roll] = exact | (passed & needs_no_exact_roll)
    for room in range(first_square):
        stops[room, :, room] = False
    return stops


def check_playable(board: Board, stops: Flags) -> None:
    """Refuse a board on which some room cannot be reached, or on which a pawn could have no move."""
    names = board.place_names
    centre = board.centre
    in_use = [place for place in range(len(names)) if place != centre or board.cells("*")]
    moves = stops.any(axis=1) | links(board)
    goals = [place for place in in_use if place <= centre]
    # Nobody passes through the centre, since entering it is the decision to accuse.
    reaches = np.eye(len(names), dtype=bool)[:, goals]
    through = moves.astype(np.float32)
    through[:, centre] = 0
    if centre in goals:
        reaches[:, -1] |= moves[:, centre]
    while True:
        further = reaches | (through @ reaches > 0)
        if np.array_equal(further, reaches):
            break
        reaches = further
    hardest = reaches.sum(axis=0).argmin()
    if reaches[:, hardest].sum() < len(names) / 2:
        raise CluedoError(f"{names[goals[hardest]]} cannot be reached; give it a door to the main corridor")
    for place in in_use:
        if not reaches[place].all():
            missed = goals[reaches[place].argmin()]
            raise CluedoError(f"{names[missed]} cannot be reached from {names[place]}; join them up")
        for roll in range(MIN_ROLL, MAX_ROLL + 1):
            if stops[place, roll].sum() == stops[place, roll, centre]:
                raise CluedoError(
                    f"a pawn at {names[place]} has nowhere to stop with a roll of {roll}; "
                    "give it a way out to two or more corridor squares"
                )


def expected_turns(board: Board, stops: Flags) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Find the fastest way to each goal, by value iteration.

    Returns:
        The expected turns by [place, goal], and the best stop by [place, roll, goal].
    """
    places = len(stops)
    centre = board.centre
    goals = board.centre + 1
    choices = stops[:, MIN_ROLL:].copy()
    choices[..., centre] |= ~choices.any(axis=2)  # a board without a centre has an unused row
    row, stop = np.nonzero(choices.reshape(-1, places))
    row_starts = np.flatnonzero(np.diff(row, prepend=-1))
    linked = np.argwhere(links(board))
    far = 1e6  # the cost of stopping in the centre on the way to a room, which would force an accusation
    turns = np.zeros((places, goals))
    while True:
        arrival = turns.copy()
        arrival[centre, :centre] = far
        best = np.minimum.reduceat(arrival[stop], row_starts).reshape(places, -1, goals)
        updated = 1 + (best * ROLL_ODDS[MIN_ROLL:, None]).sum(axis=1)
        np.minimum.at(updated, linked[:, 0], 1 + arrival[linked[:, 1]])
        np.fill_diagonal(updated, 0)
        if not board.cells("*"):
            updated[centre] = updated[:, centre] = 0
        if np.abs(updated - turns).max() < 1e-9:
            break
        turns = updated
    # Rounded, with ties to the lowest place, so that every machine picks the same stop.
    ranked = np.rint(arrival[stop] * 1e6).astype(np.int64) * places + stop[:, None]
    toward = np.zeros((places, MAX_ROLL + 1, goals), np.intp)
    toward[:, MIN_ROLL:] = (np.minimum.reduceat(ranked, row_starts) % places).reshape(places, -1, goals)
    return turns.round(6), toward


def steps_on_foot(board: Board) -> NDArray[np.float64]:
    """Find the fewest steps by [start, stop] that cross no room or centre; infinity where there is no such walk."""
    steps = neighbours(board)
    first_square = board.centre + 1
    fewest = np.where(np.eye(len(steps), dtype=bool), 0, np.inf)
    onward = steps[first_square:].astype(np.float32)
    frontier = steps
    length = 1
    while (frontier := frontier & np.isinf(fewest)).any():
        fewest[frontier] = length
        frontier = frontier[:, first_square:].astype(np.float32) @ onward > 0
        length += 1
    return fewest
