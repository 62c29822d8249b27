"""A history's steps as events that people and programs can read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cluedo_env.rules.history import UNSEEN_SHOW
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.rules import Rules


class Event(NamedTuple):
    """One action and what came of it.

    `result` is the total of a roll, the bonus effect that a move drew, the first seat that answers a
    suggestion, the seat that is shown a card, the seat that holds a named card, the card that one's own peek found,
    whether an accusation was right, or None. A card that one did not see shown has no `action` number, and its
    text is `show`.
    """

    seat: int
    action: int | None
    text: str
    result: int | str | bool | None


def read_events(rules: Rules, history: np.ndarray, rows: Mapping[int, Sequence[int]]) -> list[Event]:
    """`rows` has the face-down row of each seat whose peeks the reader may see."""
    events = []
    for number, seat, code in history.tolist():
        if number == UNSEEN_SHOW:
            events.append(Event(seat, None, "show", code))
            continue
        action = rules.action_table[number]
        result: int | str | bool | None = None if code < 0 or action.kind == "stay" else code
        if action.kind == "move" and code >= 0:
            result = EFFECTS[code]
        elif action.kind == "accuse":
            result = bool(code)
        elif action.kind == "peek" and seat in rows:
            result = rules.cards[rows[seat][action.place or 0]]
        events.append(Event(seat, number, action.text, result))
    return events
