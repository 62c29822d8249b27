"""`Agent`, which chooses an action, and `Policy`, which can also say how likely each action is."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cluedo_env.errors import IllegalActionError
from cluedo_env.game.game import View


class Agent(Protocol):
    """Anything that chooses an action from one seat's view. It needs only `act`, and no base class.

    Every seat has an instance of its own, unless the agent is `stateless`. An agent may also define any of these.

    - `reset(seat, rng)` is called before each game, with a `numpy.random.Generator` from which results repeat.
    - `game_over(view)` is called once when a game ends, or when it will not be played on.
    - `act_batch(views)` is called in place of `act` with a view for each game that waits, and returns a list of
      actions. An exception in the list fails that game alone. With a parameter named `context` it gets a `Context`.
    - `check_rules(rules)` may refuse a variant by raising `CluedoError`.
    - `stateless = True` promises that it keeps nothing between decisions, so that one instance may play all seats.
      A subclass of a built-in agent does not inherit that promise.
    - `version`, a string, is stored with results, and resuming compares it.
    - `concurrency = N`, for a batched agent that waits on a service, makes the arena play 4N games or more at a time.
    - `environment_variables`, a tuple of names, are sent to the workers of a Ray cluster.
    """

    def act(self, view: View) -> int:
        """Choose an action for the seat that is to move.

        Args:
            view: All that the seat knows.

        Returns:
            One of `view.legal_actions()`.
        """


class Context(NamedTuple):
    """Says whose decision each row of a batch is, so that a batched agent can keep a memory for each game.

    An `act_arrays` or `act_batch` gets it if it has a parameter named `context`. Through `act` there is only game 0,
    and `reset` makes it new.

    Attributes:
        games: By row, the game's place in the batch. A later game takes the same place. It says nothing of the deal.
        seats: By row, the seat that decides.
        new: By row, True the first time that this seat is asked in its game. Begin its memory afresh then.
        events: If the agent sets `padded_events = True`, each seat's `view.events()` by [row, event, field], padded
            with -1. Otherwise None.
        lengths: With `events`, the number of events in each row.
        seeds: By row, a seed of the seat's own, which stays the same through its game. It also seeds the generator
            that `reset` gets. Through `act` it is None.
    """

    games: NDArray[np.int64]
    seats: NDArray[np.int64]
    new: NDArray[np.bool_]
    events: NDArray[np.int16] | None = None
    lengths: NDArray[np.int64] | None = None
    seeds: NDArray[np.int64] | None = None


class Seeded:
    """The base of agents whose `act` draws from the generator that `reset` gave them."""

    _rng: np.random.Generator | None = None

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        """Get ready to play `seat` in a new game, with random numbers from `rng`."""
        self._rng = rng

    @property
    def generator(self) -> np.random.Generator:
        """The generator that `reset` gave, or an unseeded one before that."""
        self._rng = self._rng or np.random.default_rng()
        return self._rng


class Policy(Seeded, ABC):
    """An agent whose play follows from its view alone, with known probabilities.

    `posterior`, `exact_exploitability` and OpenSpiel's algorithms use those probabilities. A subclass needs only
    `action_probabilities`, and any class that has that method counts as a `Policy`.
    """

    @abstractmethod
    def action_probabilities(self, view: View) -> dict[int, float]:
        """Say how likely each action is.

        Args:
            view: All that the seat to move knows.

        Returns:
            Probabilities by legal full action. They sum to 1, and an action that is left out is never played.
        """

    def act(self, view: View) -> int:
        """Sample an action from `action_probabilities`."""
        check_to_move(view)
        actions, chances = zip(*self.action_probabilities(view).items(), strict=True)
        return actions[self.generator.choice(len(actions), p=np.divide(chances, sum(chances), dtype=float))]

    @classmethod
    def __subclasshook__(cls, kind: type) -> Any:
        return (cls is Policy and callable(getattr(kind, "action_probabilities", None))) or NotImplemented


def check_to_move(view: View) -> None:
    """Refuse the view of a seat that has nothing to decide."""
    if view.to_move != view.seat:
        raise IllegalActionError(f"seat {view.seat} has nothing to decide; ask the seat that is to move")
