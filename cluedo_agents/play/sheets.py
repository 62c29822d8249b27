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
    piles = ["face_up"] * bool(view.face_up) + ["face_down"] * bool(view.rules.row_length)
    return [*range(view.rules.players), *piles, "envelope"]


def manual_sheet(view: View) -> Cells:
    """What one fills in before the first turn: one's own hand, and the cards that lie face up."""
    return _with_holders(view, {})


def filled_sheet(view: View) -> Cells:
    """What a careful player would write down, with nothing deduced from it."""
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
    return cells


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
