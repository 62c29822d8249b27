"""What a decision is worth, in every environment."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief

Array = np.ndarray
SHAPING_SCALE = 0.1
_NO_ACTION = -1
_FROM_REPORTS = ("won", "eliminated", "illegal", "terminated", "truncated", "turn")


class Transition(NamedTuple):
    """From a seat's decision to its next one, or to the end of its episode. Each array has a row for each of many."""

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


class Rewards:
    """The keywords `reward`, `shaping` and `gamma`."""

    def __init__(self, reward: Reward | None = None, shaping: bool = False, gamma: float = 1.0) -> None:
        if reward is not None and not callable(reward):
            raise CluedoError(f"reward must be a function of a Transition, not {brief(reward)}")
        self.reward = reward
        self.shaping, self.gamma = checks.flag(shaping, "shaping"), checks.number(gamma, "gamma", 0, 1)
        self.are_plain = reward is None and not shaping

    def of(self, before: tuple[Array, Array], actions: Array, after: tuple[Array, Array], shaped: Any = True) -> Array:
        """`before` and `after` are observations and reports. Only the rows that are `shaped` get any shaping."""
        (observations, old), (next_observations, new) = before, after
        if self.reward is None:
            values = new["won"].astype(np.float64)
        else:
            facts = {name: new[name].copy() for name in _FROM_REPORTS}
            facts |= {"entropy": old["entropy"].copy(), "next_entropy": new["entropy"].copy()}
            given = self.reward(Transition(observations, actions, next_observations, **facts))
            values = np.asarray(given)
            if values.dtype.kind not in "biuf" or values.shape != new.shape or not np.isfinite(values).all():
                raise CluedoError(f"reward must return {len(new)} finite numbers, one for each row, not {brief(given)}")
            values = values.astype(np.float64)
        if self.shaping:
            # The change of a potential that is zero at every real ending, so that the best policy stays the best.
            values += shaped * SHAPING_SCALE * (old["entropy"] - self.gamma * new["entropy"] * ~new["terminated"])
        return values


class Ledger:
    """Where seats take turns, a decision is paid for when its seat decides again, or when its episode ends.

    This keeps each seat's latest decision until then. All is by [game, seat].
    """

    def __init__(self, rewards: Rewards, players: Array, observation_size: int) -> None:
        self._rewards = rewards
        self._taken = np.arange(players.max()) < players[:, None]
        self.width = 0 if rewards.reward is None else observation_size
        """How much of an observation is kept: only a user's function reads any."""
        self.owed = np.zeros_like(self._taken)
        self._playing = self._taken.copy()
        self._actions = np.zeros(self._taken.shape, np.int64)
        self._reports = np.zeros(self._taken.shape, [("entropy", "f8")])
        self._observations = np.zeros((*self._taken.shape, self.width), np.float32)

    def note(self, rows: Any, seats: Any, observations: Array, actions: Any, reports: Array) -> None:
        """These seats have decided. One that is out only shows a card, and is owed nothing."""
        self.owed[rows, seats], self._actions[rows, seats] = self._playing[rows, seats], actions
        self._observations[rows, seats] = observations[:, : self.width]
        self._reports["entropy"][rows, seats] = reports["entropy"]

    def close(self, stopped: Array) -> tuple[Array, Array]:
        """End the episodes of the seats that are out or whose game is over. Returns the rows and seats to pay now."""
        # Only a user's function can have something for a seat that never decided.
        rows, seats = np.nonzero(stopped & (self.owed if self._rewards.reward is None else self._playing))
        self._playing &= ~stopped
        return rows, seats

    def reopen(self, games: Array) -> None:
        self._playing[games] = self._taken[games]

    def pay(self, rows: Array, seats: Array, observations: Array, reports: Array) -> Array:
        """The rewards of these seats, which now see this. One that never decided has seen nothing else."""
        if not len(rows):
            return np.zeros(0)
        owed, self.owed[rows, seats] = self.owed[rows, seats], False
        earlier, old = self._observations[rows, seats], self._reports[rows, seats]
        earlier[~owed], old["entropy"][~owed] = observations[~owed, : self.width], reports["entropy"][~owed]
        actions = np.where(owed, self._actions[rows, seats], _NO_ACTION)
        return self._rewards.of((earlier, old), actions, (observations, reports), shaped=owed)
