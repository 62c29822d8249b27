"""What a step is worth."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedo_env.errors import CluedoError, brief


class Transition(NamedTuple):
    """One step of every game, as arrays, for a reward function of the user's own."""

    observation: NDArray[np.float32]
    action: NDArray[np.int64]
    next_observation: NDArray[np.float32]
    won: NDArray[np.bool_]
    eliminated: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    entropy: NDArray[np.float64]
    next_entropy: NDArray[np.float64]
    turn: NDArray[np.int32]


Reward = Callable[[Transition], Any]


def users_reward(reward: Reward, step: Transition) -> NDArray[np.float64]:
    given = reward(step)
    values = np.asarray(given)
    if values.dtype.kind not in "biuf" or values.shape != step.won.shape or not np.isfinite(values).all():
        raise CluedoError(f"reward must return {len(step.won)} finite numbers, one for each game, not {brief(given)}")
    return values.astype(np.float64)
