"""`Agent`, which chooses an action, and `Policy`, which can also say how likely each action is."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cluedo_env.errors import IllegalActionError
from cluedo_env.game.game import View


class Agent(Protocol):
    """It may also have `reset(seat, rng)` and `game_over(view)`, called around each game, and `act_batch(views)`."""

    def act(self, view: View) -> int: ...


class Context(NamedTuple):
    """Whose decision each row of a batch is. An `act_arrays` or `act_batch` gets it if it has a parameter `context`."""

    games: NDArray[np.int64]
    """The game's place in the batch. A later game takes the same place."""
    seats: NDArray[np.int64]
    new: NDArray[np.bool_]
    """True the first time that this seat is asked in its game: what was remembered for it is of an earlier game."""
    events: NDArray[np.int16] | None = None
    """If the agent sets `padded_events`: all that each seat has seen, by [row, event, field], padded with -1."""
    lengths: NDArray[np.int64] | None = None
    seeds: NDArray[np.int64] | None = None
    """A seed of the seat's own, the same through its game. It is also that of the generator which `reset` gets."""


class Seeded:
    """The base of agents whose `act` draws from the generator that `reset` gave them."""

    _rng: np.random.Generator | None = None

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        self._rng = rng

    @property
    def generator(self) -> np.random.Generator:
        self._rng = self._rng or np.random.default_rng()
        return self._rng


class Policy(Seeded, ABC):
    """An agent whose play follows from its view alone, with known probabilities.

    A subclass needs only `action_probabilities`. Any class that has that method counts as one.
    """

    @abstractmethod
    def action_probabilities(self, view: View) -> dict[int, float]:
        """By legal full action. They sum to 1, and an action that is left out is never played."""

    def act(self, view: View) -> int:
        check_to_move(view)
        actions, chances = zip(*self.action_probabilities(view).items(), strict=True)
        return actions[self.generator.choice(len(actions), p=np.divide(chances, sum(chances), dtype=float))]

    @classmethod
    def __subclasshook__(cls, kind: type) -> Any:
        return (cls is Policy and callable(getattr(kind, "action_probabilities", None))) or NotImplemented


def check_to_move(view: View) -> None:
    if view.to_move != view.seat:
        raise IllegalActionError(f"seat {view.seat} has nothing to decide; ask the seat that is to move")
