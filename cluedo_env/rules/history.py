"""The ordered history of a game: one 16-bit code for each action, its seat and its public result."""

import numpy as np

from cluedo_env.compiler import Record, kernel
from cluedo_env.rules.step import apply_action
from cluedo_env.variant.actions import MAX_ACTIONS, PEEK, ROLL, SHOW
from cluedo_env.variant.cards import MAX_SEATS

MAX_TURN_LIMIT = 5000
STEPS_PER_TURN = 10  # an upper bound
MAX_STEPS = STEPS_PER_TURN * MAX_TURN_LIMIT
CODE = np.uint16
UNSEEN_SHOW = MAX_ACTIONS
"""Stands for the action in a third seat's history of a shown card."""

_RESULTS = 11
_PER_ACTION = MAX_SEATS * _RESULTS


@kernel
def play(setting: Record, state: Record, history: np.ndarray, action: int, chance: int) -> None:
    """Apply a legal action and write it down. The history must have room for it."""
    seat, step = state.table.to_move, state.table.steps
    result = apply_action(setting, state, action, chance)
    history[step] = action * _PER_ACTION + seat * _RESULTS + (result - 2 if action == ROLL else result + 1)


@kernel
def decode(code: int) -> tuple[int, int, int]:
    """The action, the seat and the result, of one code or (through `py_func`) of an array of them."""
    action, rest = divmod(code, _PER_ACTION)
    seat, result = divmod(rest, _RESULTS)
    return action, seat, result - 1 + 3 * (action == ROLL)


def decode_all(history: np.ndarray) -> np.ndarray:
    """Three rows: the actions, their seats and their results."""
    return np.array(decode.py_func(history.astype(np.int64)))  # type: ignore[attr-defined]


@kernel
def redact(history: np.ndarray, steps: int, viewer: int, into: np.ndarray) -> None:
    """Copy a history without the cards that the viewer neither showed nor was shown."""
    for step in range(steps):
        action, seat, result = decode(history[step])
        unseen = SHOW <= action < PEEK and viewer not in (seat, result)
        into[step] = history[step] + unseen * (UNSEEN_SHOW - action) * _PER_ACTION
