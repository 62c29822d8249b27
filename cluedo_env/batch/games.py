"""`Games`: a batch in which the caller plays every seat, as self-play needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch.batch import MAX_GAMES, Batch
from cluedo_env.batch.records import FINISHED
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import IllegalActionError
from cluedo_env.game.game import Game
from cluedo_env.game.view import View
from cluedo_env.rules.chance import consecutive_seeds
from cluedo_env.rules.state import TRUNCATED
from cluedo_env.variant.rules import Rules, checked_rules


class Games:
    """Game `i` begins as `Game(rules, seed + i)` does. A game that ends is replaced in the same step.

    After `step`, `rewards`, `done` and `truncated` tell of the games that ended in it, while `to_move`,
    `observations` and `masks` are already those of the new ones.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        count: int = 256,
        seed: int | None = None,
        *,
        actions: str = "full",
        beliefs: bool = True,
        threads: int = 1,
    ) -> None:
        self.rules = checked_rules(rules)
        self.count = checks.whole(count, "count", 1, MAX_GAMES)
        self._encoding = Encoding(actions, beliefs)
        self._batch = Batch(self.rules, [self.rules.players] * self.count, threads)
        self.reset(seed)

    def __len__(self) -> int:
        return self.count

    def reset(self, seed: int | None = None) -> None:
        self._batch.seed(consecutive_seeds(seed, self.count))
        self._batch.begin(self._batch.rows)
        self._forget_step()

    def _forget_step(self) -> None:
        self._encoded: tuple[np.ndarray, ...] | None = None
        self.rewards = np.zeros((self.count, self.rules.players), np.float32)
        self.done = np.zeros(self.count, bool)
        self.truncated = np.zeros(self.count, bool)

    def _encode(self) -> tuple[np.ndarray, ...]:
        self._encoded = self._encoded or self._batch.observe(self._batch.rows, self._encoding)
        return self._encoded

    @property
    def to_move(self) -> NDArray[np.int64]:
        return self._batch.states["table"]["to_move"].astype(np.int64)

    @property
    def observations(self) -> NDArray[np.float32]:
        """For the seat to move in each game."""
        return self._encode()[0]

    @property
    def masks(self) -> NDArray[np.bool_]:
        return self._encode()[1]

    def step(self, actions: Any) -> NDArray[np.float32]:
        """Play one action in each game, and return `rewards`. An illegal one raises and changes no game."""
        batch = self._batch
        translated, illegal = batch.translate(batch.rows, actions, self._encoding)
        if illegal:
            row = int(np.argmax(translated == ILLEGAL))
            raise IllegalActionError(f"action {actions[row]} is not legal in game {row}; choose from its mask")
        batch.apply(batch.rows, translated)
        self._forget_step()
        self.done = batch.play_on(batch.rows) == FINISHED
        ended, table = np.flatnonzero(self.done), batch.states["table"]
        self.rewards[ended] = table["winner"][ended, None] == np.arange(self.rules.players)
        self.truncated[ended] = table["outcome"][ended] == TRUNCATED
        batch.begin(ended)
        return self.rewards

    def describe(self, action: int) -> str:
        return self._encoding.describe(self.rules, action)

    def view(self, index: int, seat: int | None = None) -> View:
        """What a seat of one game knows; by default the seat to move."""
        game = self.game(index)
        return game.view(int(self._batch.states["table"]["to_move"][index]) if seat is None else seat)

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included."""
        return self._batch.game(checks.whole(index, "the game's index", 0, self.count - 1))
