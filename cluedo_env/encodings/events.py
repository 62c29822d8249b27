"""A seat's history as rows of integers, for learners with a memory of their own."""

import numpy as np

from cluedo_env.compiler import Record, as_record, kernel
from cluedo_env.rules.history import UNSEEN_SHOW, action_as_seen
from cluedo_env.rules.step import seat_of, suggested_triple
from cluedo_env.variant import actions
from cluedo_env.variant.cards import split_triple

EVENT_KINDS = actions.ACTION_KINDS
EVENT_FIELDS = ("kind", "seat", "other", "suspect", "weapon", "room", "card", "place", "result", "pawn")
"""docs/observations.md describes the columns."""
EVENT_SCALES = (16, 8, 8, 32, 32, 32, 32, 512, 16, 16)
"""In an observation, a cell is (value + 1) / scale. Powers of two give the value back exactly."""

CELL = np.int16
NONE = -1
_SHOW, _PEEK, _ASK, _NAME, _SEND, _ACCUSE, _MOVE = range(actions.SUGGEST + 1, len(EVENT_KINDS))
_COLUMNS = len(EVENT_FIELDS)
_SHARES = 1 / np.array(EVENT_SCALES, np.float32)
_as_event = as_record(np.dtype([(field, CELL) for field in EVENT_FIELDS]))


@kernel
def _from_observer(table: Record, own: Record, seat: int) -> int:
    return NONE if seat < 0 else seat - own.seat + (table.players if seat < own.seat else 0)


@kernel
def write_event(variant: Record, table: Record, own: Record, history: np.ndarray, index: int, row: np.ndarray) -> None:
    """One step of a history, which need not be redacted, as the seat saw it."""
    first, cards = variant.first_action, variant.cards
    step, event = history[index], _as_event(row)
    action, other = action_as_seen(variant, step, own.seat), NONE
    event.suspect = event.weapon = event.room = event.card = event.place = event.result = NONE
    if action >= first.move:
        event.kind, event.place, event.result = _MOVE, action - first.move, step.result
        event.room = cards.first_room + event.place if event.place < variant.centre else NONE
    elif action == UNSEEN_SHOW:
        event.kind, other = _SHOW, step.result
    elif action == actions.STAY:
        event.kind, event.place, event.room = action, step.result, cards.first_room + step.result
    elif action < actions.SUGGEST:
        event.kind, event.result = action, step.result
    elif action < first.show:
        # On a board, the step before a suggestion is the move or the stay that gives its room.
        before = history[max(index - 1, 0)]
        place = before.result if before.action == actions.STAY else before.action - first.move
        event.kind, other = actions.SUGGEST, step.result
        three = cards.triple_cards[suggested_triple(variant, action, place)]
        event.suspect, event.weapon, event.room = split_triple(three)
    elif action < first.peek:
        event.kind, event.card, other = _SHOW, action - first.show, step.result
    elif action < first.ask:
        event.kind, event.place = _PEEK, action - first.peek
        event.card = own.row[event.place] if step.seat == own.seat else NONE
    elif action < first.name:
        event.kind, event.suspect, other = _ASK, action - first.ask, seat_of(table, action - first.ask)
    elif action < first.send:
        event.kind, event.card, other = _NAME, action - first.name, step.result
    elif action < first.accuse:
        event.suspect, event.place = divmod(action - first.send, cards.rooms)
        event.kind, event.room, other = _SEND, cards.first_room + event.place, seat_of(table, event.suspect)
    else:
        event.kind, event.result = _ACCUSE, step.result
        event.suspect, event.weapon, event.room = split_triple(cards.triple_cards[action - first.accuse])
    event.seat, event.other = _from_observer(table, own, step.seat), _from_observer(table, own, other)
    event.pawn = table.character[step.seat] if variant.has_board else NONE


@kernel
def write_events(variant: Record, table: Record, own: Record, history: np.ndarray, rows: np.ndarray) -> None:
    for index in range(table.steps):
        write_event(variant, table, own, history, index, rows[index])


@kernel
def write_scaled_events(
    variant: Record, table: Record, own: Record, history: np.ndarray, spare: np.ndarray, numbers: np.ndarray
) -> None:
    """The latest events that `numbers` has room for. `spare` is room for one row."""
    first = max(table.steps - len(numbers) // _COLUMNS, 0)
    for index in range(first, table.steps):
        write_event(variant, table, own, history, index, spare)
        at = np.uint64((index - first) * _COLUMNS)
        for column in range(np.uint64(_COLUMNS)):
            numbers[at + column] = np.float32(spare[column] + 1) * _SHARES[column]
