"""A learner's whole step as one compiled call."""

import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.kernels import BatchArrays
from cluedo_env.batch.records import LEARNER
from cluedo_env.compiler import entry

Array = np.ndarray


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

    Returns how many games wait for Python. Those are not observed yet.
    """
    pending = 0
    for index in range(len(rows)):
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
