"""A history's codes as events that people and programs can read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cluedo_env.rules.history import UNSEEN_SHOW, decode_all
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.notation import action_texts
from cluedo_env.variant.rules import Rules


class Event(NamedTuple):
    """One action and what came of it.

    `result` is the total of a roll, the bonus effect that a move drew, the seat that answers a suggestion,
    the seat that is shown a card, the seat that holds a named card, the card that one's own peek found,
    whether an accusation was right, or None. A card that one did not see shown has no `action` number,
    and its text is `show`.
    """

    seat: int
    action: int | None
    text: str
    result: int | str | bool | None


def read_events(rules: Rules, history: np.ndarray, rows: Mapping[int, Sequence[int]]) -> list[Event]:
    """`rows` has the face-down row of each seat whose peeks the reader may see."""
    texts, events = action_texts(rules.floor_plan), []
    for action, seat, code in decode_all(history).T.tolist():
        text = "show" if action == UNSEEN_SHOW else texts[action]
        result: int | str | bool | None = None if code < 0 else code
        if text.startswith("move") and code >= 0:
            result = EFFECTS[code]
        elif text.startswith("accuse "):
            result = bool(code)
        elif text.startswith("peek") and seat in rows:
            result = rules.cards[rows[seat][int(text[-1])]]
        events.append(Event(seat, None if action == UNSEEN_SHOW else action, text, result))
    return events
