"""A seat's history as rows of integers, for learners with a memory of their own."""

import numpy as np

from cluedo_env.compiler import Record, as_record, kernel
from cluedo_env.rules.history import UNSEEN_SHOW, action_as_seen
from cluedo_env.rules.step import seat_of, suggested_triple
from cluedo_env.variant import actions
from cluedo_env.variant.cards import split_triple

EVENT_KINDS = actions.ACTION_KINDS
"""The kinds of event. The column `kind` of an array of events is an index into this tuple."""
EVENT_FIELDS = ("kind", "seat", "other", "suspect", "weapon", "room", "card", "place", "result", "pawn")
"""The names of the columns of an array of events. `View.events` describes each."""
EVENT_SCALES = (16, 8, 8, 32, 32, 32, 32, 512, 16, 16)
"""The scale of each column of events in an observation, where a value is stored as `(value + 1) / scale`.

The scales are powers of two, so `cell * scale - 1` gives the value back exactly.
"""

CELL = np.int16
NONE = -1
_SHOW, _PEEK, _ASK, _NAME, _SEND, _ACCUSE, _MOVE = range(actions.SUGGEST + 1, len(EVENT_KINDS))
_COLUMNS = len(EVENT_FIELDS)
_SHARES = 1 / np.array(EVENT_SCALES, np.float32)
_as_event = as_record(np.dtype([(field, CELL) for field in EVENT_FIELDS]))


@kernel
def _from_observer(table: Record, own: Record, seat: int) -> int:
    """Count a seat from the observer, who is 0, to the left."""
    if seat < 0:
        return NONE
    order = seat - own.seat
    return order + table.players if order < 0 else order


@kernel
def write_event(variant: Record, table: Record, own: Record, history: np.ndarray, index: int, row: np.ndarray) -> None:
    """Write one step of a history into a row, as the seat saw it. The history need not be redacted."""
    first = variant.first_action
    cards = variant.cards
    step = history[index]
    event = _as_event(row)
    action = action_as_seen(variant, step, own.seat)
    other = NONE
    event.suspect = event.weapon = event.room = event.card = event.place = event.result = NONE
    if action >= first.move:
        event.kind = _MOVE
        event.place = action - first.move
        event.result = step.result
        event.room = cards.first_room + event.place if event.place < variant.centre else NONE
    elif action == UNSEEN_SHOW:
        event.kind = _SHOW
        other = step.result
    elif action == actions.STAY:
        event.kind = action
        event.place = step.result
        event.room = cards.first_room + step.result
    elif action < actions.SUGGEST:
        event.kind = action
        event.result = step.result
    elif action < first.show:
        # On a board, the step before a suggestion is the move or the stay that gives its room.
        before = history[max(index - 1, 0)]
        place = before.result if before.action == actions.STAY else before.action - first.move
        event.kind = actions.SUGGEST
        other = step.result
        three = cards.triple_cards[suggested_triple(variant, action, place)]
        event.suspect, event.weapon, event.room = split_triple(three)
    elif action < first.peek:
        event.kind = _SHOW
        event.card = action - first.show
        other = step.result
    elif action < first.ask:
        event.kind = _PEEK
        event.place = action - first.peek
        event.card = own.row[event.place] if step.seat == own.seat else NONE
    elif action < first.name:
        event.kind = _ASK
        event.suspect = action - first.ask
        other = seat_of(table, action - first.ask)
    elif action < first.send:
        event.kind = _NAME
        event.card = action - first.name
        other = step.result
    elif action < first.accuse:
        event.suspect, event.place = divmod(action - first.send, cards.rooms)
        event.kind = _SEND
        event.room = cards.first_room + event.place
        other = seat_of(table, event.suspect)
    else:
        event.kind = _ACCUSE
        event.result = step.result
        event.suspect, event.weapon, event.room = split_triple(cards.triple_cards[action - first.accuse])
    event.seat = _from_observer(table, own, step.seat)
    event.other = _from_observer(table, own, other)
    event.pawn = table.character[step.seat] if variant.has_board else NONE


@kernel
def write_events(variant: Record, table: Record, own: Record, history: np.ndarray, rows: np.ndarray) -> None:
    """Write every step of a history, as the seat saw it."""
    for index in range(table.steps):
        write_event(variant, table, own, history, index, rows[index])


@kernel
def write_scaled_events(
    variant: Record, table: Record, own: Record, history: np.ndarray, spare: np.ndarray, numbers: np.ndarray
) -> None:
    """Write as many of the latest events as `numbers` has room for, scaled. `spare` is room for one row."""
    first = max(table.steps - len(numbers) // _COLUMNS, 0)
    for index in range(first, table.steps):
        write_event(variant, table, own, history, index, spare)
        at = np.uint64((index - first) * _COLUMNS)  # Numba does not check an unsigned index for a negative sign
        for column in range(np.uint64(_COLUMNS)):
            numbers[at + column] = np.float32(spare[column] + 1) * _SHARES[column]
