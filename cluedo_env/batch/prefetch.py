"""Asking for a game's memory a little before it is needed.

A large batch does not fit in the processor's cache, and waiting for memory would be a third of the cost of a step.
These are only hints: they change no result.
"""

from typing import Any

import numpy as np

from cluedo_env.compiler import Record, kernel, prefetch
from cluedo_env.rules.state import STATE, TABLE

_GAMES_AHEAD = 4


def _start_of(record: Any, field: str) -> int:
    return int(record.fields[field][1])


_TURN_BYTES = _start_of(STATE, "table") + _start_of(TABLE, "has")
_OWN_BYTES = STATE["own"].itemsize
_TALLY_BYTES, _TABLE_BYTES = _start_of(TABLE, "clauses"), TABLE.itemsize


@kernel
def fetch_turn(states: np.ndarray, rows: np.ndarray, index: int) -> None:
    """What is needed to list or play actions, in a game that comes a little after `rows[index]`."""
    if index + _GAMES_AHEAD < len(rows):
        state = states[rows[index + _GAMES_AHEAD]]
        prefetch(state, _TURN_BYTES)
        prefetch(state.own[0], _OWN_BYTES)


@kernel
def fetch_knowledge(table: Record, beliefs: Record, odds: np.ndarray, with_beliefs: bool) -> None:
    """The rest of what a seat's observation is made from."""
    prefetch(table, _TABLE_BYTES if with_beliefs else _TALLY_BYTES)
    if with_beliefs:
        prefetch(beliefs, 1)
        prefetch(odds, odds.nbytes)
