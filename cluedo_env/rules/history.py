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
"""Stands for the action in a third seat's history of a shown card."""


@kernel
def play(variant: Record, state: Record, history: np.ndarray, action: int, chance: int) -> None:
    """Apply a legal action and write it down. The history must have room for it."""
    step = history[state.table.steps]
    step.action, step.seat = action, state.table.to_move
    step.result = apply_action(variant, state, action, chance)


@kernel
def action_as_seen(variant: Record, step: Record, viewer: int) -> int:
    """A card that is shown is seen only by the two seats that it passes between (rule 11)."""
    is_show = variant.first_action.show <= step.action < variant.first_action.peek
    return UNSEEN_SHOW if is_show and viewer != step.seat and viewer != step.result else int(step.action)


@kernel
def redact(variant: Record, history: np.ndarray, steps: int, viewer: int, into: np.ndarray) -> None:
    """Copy a history without the cards that the viewer did not see."""
    for index in range(steps):
        step, seen = history[index], into[index]
        seen.action, seen.seat, seen.result = action_as_seen(variant, step, viewer), step.seat, step.result


def lengthened(histories: np.ndarray, more: int) -> np.ndarray:
    """One history or a batch of them, with room for more steps."""
    return np.concatenate([histories, np.zeros((*histories.shape[:-1], more), STEP)], axis=-1)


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
