"""A learner's whole step as one compiled call."""

from typing import Any, NamedTuple

import numba
import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.kernels import BatchArrays
from cluedo_env.batch.records import LEARNER, REPORT
from cluedo_env.compiler import entry, kernel, prefetch

Array = np.ndarray


class StepResults(NamedTuple):
    """The last arguments of `step_games`, each with a row for every game."""

    illegal: Array
    waits: Array
    observations: Array
    masks: Array
    reports: Array

    @classmethod
    def empty(cls, games: int, observation_size: int, actions: int) -> "StepResults":
        observations, masks = np.empty((games, observation_size), np.float32), np.empty((games, actions), bool)
        return cls(np.empty(games, bool), np.empty(games, np.int64), observations, masks, np.empty(games, REPORT))


@kernel
def _fetch_game(arrays: BatchArrays, row: int) -> None:
    """A hint to the processor, which changes no result."""
    beliefs, odds = arrays.beliefs[row], arrays.marginals[row, arrays.seatings[row].learner]
    prefetch(arrays.states[row], arrays.states.itemsize)
    prefetch(beliefs, beliefs.nbytes)
    prefetch(odds, odds.nbytes)


@entry
def step_games(
    arrays: BatchArrays,
    scratch: Array,
    encodings: Array,
    layouts: Array,
    rows: Array,
    choices: Array,
    illegal: Array,
    waits: Array,
    observations: Array,
    masks: Array,
    reports: Array,
) -> int:
    """Play each choice and the compiled rivals, and observe, a game at a time while it is in the processor's cache.

    An illegal choice is not played. Returns how many games wait for Python; those are not observed yet.
    """
    pending = 0
    for index in range(len(rows)):
        if index + 1 < len(rows):
            _fetch_game(arrays, rows[index + 1])
        one = slice(index, index + 1)
        row, action = rows[one], waits[one]  # the action is done with before the wait is written
        illegal[index] = kernels.translate(arrays, scratch, encodings, row, choices[one], action)
        kernels.apply(arrays, scratch, row, action)
        if kernels.advance(arrays, scratch, row, waits[one]):
            pending += 1
        else:
            kernels.observe(
                arrays, scratch, encodings, layouts, LEARNER, row, observations[one], masks[one], reports[one]
            )
    return pending


def unchecked_step_games(*arguments: Any) -> Any:
    """`step_games` for arguments of these very types. Numba's check of them costs ten times as much as the call."""
    return step_games.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
