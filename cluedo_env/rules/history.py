"""A game's history: each action, with its seat and its public result. Kernels write STEPs; people read `Event`s."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cluedo_env.compiler import Record, kernel
from cluedo_env.rules.step import apply_action
from cluedo_env.variant.deck import EFFECTS
from cluedo_env.variant.rules import MAX_TURN_LIMIT, Rules

STEPS_PER_TURN = 14  # the greatest `Rules.longest_turn`
MAX_STEPS = STEPS_PER_TURN * MAX_TURN_LIMIT

STEP = np.dtype([("action", "i2"), ("seat", "i1"), ("result", "i1")], align=True)
"""`result` is what `apply_action` returned."""

UNSEEN_SHOW = -1
"""Replaces the action of showing a card, in the history of a seat that did not see the card."""


@kernel
def play(variant: Record, state: Record, history: np.ndarray, action: int, chance: int) -> None:
    """Apply a legal action and append it to the history, which must have room for it."""
    step = history[state.table.steps]
    step.action = action
    step.seat = state.table.to_move
    step.result = apply_action(variant, state, action, chance)


@kernel
def action_as_seen(variant: Record, step: Record, viewer: int) -> int:
    """Return a step's action as a seat saw it. Only the two seats involved see a card that is shown (rule 11)."""
    is_show = variant.first_action.show <= step.action < variant.first_action.peek
    if is_show and viewer != step.seat and viewer != step.result:
        return UNSEEN_SHOW
    return int(step.action)


@kernel
def redact(variant: Record, history: np.ndarray, steps: int, viewer: int, into: np.ndarray) -> None:
    """Copy a history, leaving out the cards that the viewer did not see."""
    for index in range(steps):
        step = history[index]
        seen = into[index]
        seen.action = action_as_seen(variant, step, viewer)
        seen.seat = step.seat
        seen.result = step.result


def lengthened(histories: np.ndarray, more: int) -> np.ndarray:
    """Return a copy of one history, or of a batch of them, with room for more steps."""
    return np.concatenate([histories, np.zeros((*histories.shape[:-1], more), STEP)], axis=-1)


class Event(NamedTuple):
    """One action in a game's history, and what came of it.

    Attributes:
        seat: The seat that acted.
        action: The number of the full action, or `None` for a card that the viewer did not see shown.
        text: The action's text, such as `"suggest plum rope"`. It is the bare `"show"` for an unseen card.
        result: Depends on the action. It is the total of a roll, the bonus effect that a move drew, the first seat
            that answers a suggestion, the seat that is shown a card, the seat that holds a named card, the card that
            one's own peek found, or whether an accusation was right. Otherwise it is `None`.
    """

    seat: int
    action: int | None
    text: str
    result: int | str | bool | None


def read_events(rules: Rules, history: np.ndarray, rows: Mapping[int, Sequence[int]]) -> list[Event]:
    """Turn a history into `Event`s. `rows` has the face-down row of each seat whose peeks the reader may see."""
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
