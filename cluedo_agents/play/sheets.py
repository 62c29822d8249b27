"""A seat's clue sheet, with a row for each card and a column for each holder.

A cell is a percentage, of which only 0 and 100 are certain; "maybe"; or None where the sheet says nothing.
"""

import numpy as np

from cluedo_env import CluedoError, View
from cluedo_env.render.story import happenings

SHEETS = ("manual", "filled", "exact")
MARKS = ("yes", "no", "maybe")
Cells = list[list[int | str | None]]


def holders(view: View) -> list[int | str]:
    """List the sheet's columns: the seats, the piles that this variant has, and last the envelope."""
    return [*range(view.rules.players), *_piles(view)]


def holder_sizes(view: View) -> list[int]:
    """List how many cards each of the `holders` has."""
    return [*view.hand_sizes, *_piles(view).values()]


def _piles(view: View) -> dict[str, int]:
    sizes = {"face_up": len(view.face_up), "face_down": view.rules.row_length, "envelope": 3}
    return {pile: size for pile, size in sizes.items() if size}


def manual_sheet(view: View) -> Cells:
    """What one fills in before the first turn: one's own hand, and the cards that lie face up."""
    return _with_holders(view, {})


def filled_sheet(view: View) -> Cells:
    """What a careful player writes down: cards seen, passes, unseen answers, and what they leave to the envelope."""
    cells = _with_holders(view, view.seen)

    def write(cards: tuple[int, ...], seats: tuple[int, ...], value: int | str) -> None:
        for card in cards:
            for seat in seats:
                if cells[card][seat] in (None, "maybe"):
                    cells[card][seat] = value

    asked: tuple[int, ...] = ()
    for event in happenings(view):
        if event.kind != "show":
            asked = event.cards if event.kind == "suggest" else ()
        elif not event.cards:
            write(asked, (event.seat,), "maybe")
        write(asked, event.passed_next, 0)
        if event.kind == "name" and event.other is None:
            write(event.cards, tuple(range(view.rules.players)), 0)
    _close_full_hands(view, cells)
    _fill_in_envelope(view, cells)
    return cells


def _close_full_hands(view: View, cells: Cells) -> None:
    """A holder whose cards have all been seen has no others."""
    for column, size in enumerate(holder_sizes(view)[:-1]):
        if sum(row[column] == 100 for row in cells) == size:
            for row in cells:
                if row[column] != 100:
                    row[column] = 0


def _fill_in_envelope(view: View, cells: Cells) -> None:
    """Tick the envelope's card of each kind where plain elimination finds it, and cross out the others of that kind.

    Such a card is one that no other holder can have, or the last of its kind that is not ruled out.
    """
    for kind in view.rules.card_set.kinds:
        rows = [cells[view.rules.cards.index(card)] for card in kind]
        possible = [row for row in rows if row[-1] != 0]
        held_by_nobody = [row for row in possible if set(row[:-1]) == {0}]
        candidates = held_by_nobody or possible
        if len(candidates) == 1:
            for row in rows:
                row[-1] = 0
            found = candidates[0]
            found[:] = [0] * (len(found) - 1) + [100]


def _with_holders(view: View, seen: dict[str, int | str]) -> Cells:
    known = seen | dict.fromkeys(view.hand, view.seat) | dict.fromkeys(view.face_up, "face_up")
    columns = holders(view)
    unseen = [0 if holder in (view.seat, "face_up") else None for holder in columns]
    return [
        [100 * (holder == known[card]) for holder in columns] if card in known else list(unseen)
        for card in view.rules.cards
    ]


def exact_sheet(view: View) -> Cells | None:
    """The exact odds, or None if they are past the limit of what can be counted."""
    try:
        by_holder = view.probabilities()
    except CluedoError:
        return None
    odds = np.transpose([by_holder[holder] for holder in holders(view)])
    return np.where(odds % 1 == 0, 100 * odds, np.clip(np.rint(100 * odds), 1, 99)).astype(int).tolist()
