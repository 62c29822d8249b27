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
    """What a custom `reward` function is given: a batch of steps from a seat's decision to its next one.

    Every field is an array with one row for each step, and the function returns one number for each row. With one
    learner, a row is a game. In `Games` and `aec_env`, a row is a seat that has just reached its next decision or the
    end of its episode, so the number of rows varies. There, a seat that never decided, such as a fixed opponent's, has
    one row at its end, with the action -1.

    Attributes:
        observation: What the seat observed when it decided, of shape `(rows, size)`.
        action: The action that it chose.
        next_observation: What it observes now, of shape `(rows, size)`.
        won: Whether it has won.
        eliminated: Whether it has accused wrongly.
        illegal: Whether its action was illegal.
        terminated: Whether its episode has ended by the rules or by a forfeit.
        truncated: Whether the turn limit has cut its episode off.
        entropy: Its uncertainty about the envelope when it decided, in nats: the sum of the entropies of the suspect,
            the weapon and the room. With `beliefs=False`, every card not yet seen counts as equally likely.
        next_entropy: The same now.
        turn: How many turns the game has finished.
    """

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
    """Computes rewards as the keywords `reward`, `shaping` and `gamma` say. `are_plain` means 1 for a win alone."""

    def __init__(self, reward: Reward | None = None, shaping: bool = False, gamma: float = 1.0) -> None:
        if reward is not None and not callable(reward):
            raise CluedoError(f"reward must be a function of a Transition, not {brief(reward)}")
        self.reward = reward
        self.shaping = checks.flag(shaping, "shaping")
        self.gamma = checks.number(gamma, "gamma", 0, 1)
        self.are_plain = reward is None and not shaping

    def of(self, before: tuple[Array, Array], actions: Array, after: tuple[Array, Array], shaped: Any = True) -> Array:
        """Compute the reward of each row.

        Args:
            before: The observations and the reports at the decisions.
            actions: The actions that were chosen.
            after: The observations and the reports now.
            shaped: Flags for the rows that get any shaping.
        """
        observations, old = before
        next_observations, new = after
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
            # The potential is minus the entropy. It is zero at a termination, so that the best policy stays the best.
            next_entropy = np.where(new["terminated"], 0.0, new["entropy"])
            bonus = SHAPING_SCALE * (old["entropy"] - self.gamma * next_entropy)
            np.add(values, bonus, out=values, where=shaped)
        return values


class Ledger:
    """Keeps each seat's latest decision until it can be rewarded.

    Where seats take turns, a decision is paid for when its seat decides again, or when its episode ends. All arrays
    are indexed by game and seat.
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
        """Record these seats' decisions. A seat that is out only shows a card, and is owed nothing."""
        self.owed[rows, seats] = self._playing[rows, seats]
        self._actions[rows, seats] = actions
        self._observations[rows, seats] = observations[:, : self.width]
        self._reports["entropy"][rows, seats] = reports["entropy"]

    def close(self, stopped: Array) -> tuple[Array, Array]:
        """End the episodes of the seats that are out or whose game is over. Returns the rows and seats to pay now."""
        # Only a user's function can have something for a seat that never decided.
        payable = self.owed if self._rewards.reward is None else self._playing
        rows, seats = np.nonzero(stopped & payable)
        self._playing &= ~stopped
        return rows, seats

    def reopen(self, games: Array) -> None:
        """Start the episodes of all seats in these games, which have just been dealt."""
        self._playing[games] = self._taken[games]

    def pay(self, rows: Array, seats: Array, observations: Array, reports: Array) -> Array:
        """Return the rewards of these seats, given their observations and reports now."""
        if not len(rows):
            return np.zeros(0)
        owed = self.owed[rows, seats]
        self.owed[rows, seats] = False
        actions = np.where(owed, self._actions[rows, seats], _NO_ACTION)
        earlier_observations = self._observations[rows, seats]
        earlier_reports = self._reports[rows, seats]
        # A seat that never decided has no earlier observation, so its present one stands in.
        earlier_observations[~owed] = observations[~owed, : self.width]
        earlier_reports["entropy"][~owed] = reports["entropy"][~owed]
        before = earlier_observations, earlier_reports
        return self._rewards.of(before, actions, (observations, reports), shaped=owed)
