"""`Games`: a batch in which the caller plays every seat, or some of them, as self-play needs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch import kernels
from cluedo_env.batch.batch import NO_LINEUP, NO_SCRIPT, Batch
from cluedo_env.batch.core import MAX_GAMES, BatchCore
from cluedo_env.batch.lineup import Opponents, build_lineup, table_sizes
from cluedo_env.batch.records import CALLER, FINISHED
from cluedo_env.batch.shaping import shaping_term
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags
from cluedo_env.errors import CluedoError, IllegalActionError, enough_memory
from cluedo_env.game.game import Game, View
from cluedo_env.rules.chance import consecutive_seeds
from cluedo_env.rules.state import TRUNCATED
from cluedo_env.variant.cards import NOBODY
from cluedo_env.variant.rules import Rules, checked_rules

Array = np.ndarray


class _Encoded(NamedTuple):
    observations: Array
    masks: Array
    reports: Array


class _Ended(NamedTuple):
    """Copies of the games that ended in the last step."""

    states: Array
    histories: Array


class Games:
    """Game `i` begins as `Game(rules, seed + i)` does. A game that ends is replaced in the same step.

    After `step`, `rewards`, `ended`, `done`, `truncated`, `winners` and the `final_` arrays tell of what ended in it,
    while `to_move`, `observations` and `masks` are already those of the new games.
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
        events: int = 0,
        tallies: bool = True,
        players: int | Sequence[int] | None = None,
        opponents: Opponents = None,
        seat: int | None = None,
        skip_forced: bool = False,
        shaping: bool = False,
        gamma: float = 1.0,
    ) -> None:
        self.rules = checked_rules(rules)
        self.count = checks.whole(count, "count", 1, MAX_GAMES)
        self.players = np.resize(table_sizes(self.rules.players if players is None else players), self.count)
        self._seats = np.arange(self.players.max())
        self._encoding = Encoding(actions, beliefs, events, tallies)
        self._shaping = checks.flag(shaping, "shaping")
        self._gamma = checks.number(gamma, "gamma", 0, 1)
        self._skips = checks.flag(skip_forced, "skip_forced")
        self._seat = NOBODY if seat is None else checks.whole(seat, "seat", 0, self.players.min() - 1)
        with enough_memory(f"a batch of {self.count:,} games"):
            self._batch = Batch(self.rules, self.players, threads)
            self._lineup = NO_LINEUP
            if self._skips:
                self._batch.skip_forced(self._encoding)
            if opponents is not None:
                self.set_opponents(opponents)
            self.reset(seed)

    def __len__(self) -> int:
        return self.count

    def set_opponents(self, opponents: Opponents) -> None:
        """Change who plays the other seats of the games that begin from now on. None stands for the caller."""
        self._lineup = build_lineup(self._batch, opponents, with_caller=True)
        self._lineup["learner"] = self._seat

    def reset(self, seed: int | None = None) -> None:
        self._batch.seed(consecutive_seeds(seed, self.count))
        self._is_broken = True
        self._begin(self._batch.rows)
        self._is_broken = False
        # By game: the seats that have decided and are still in, and the entropy at each one's last decision.
        self._deciding = np.zeros(self.count, np.int8)
        self._entropy = np.zeros((self.count, len(self._seats) * self._shaping))
        self._forget_step()

    def _begin(self, rows: Array) -> None:
        if self._skips or self._lineup is not NO_LINEUP:
            self._batch.deal(rows, NO_SCRIPT, self._lineup)
        else:
            self._batch.begin(rows)

    def _forget_step(self) -> None:
        self._encoded: _Encoded | None = None
        self._ended = _Ended(self._batch.states[:0], self._batch.arrays.histories[:0])
        self._leaving = np.zeros(self.count, np.int8)
        self.rewards = np.zeros((self.count, len(self._seats)), np.float32)
        self.done = np.zeros(self.count, bool)
        self.truncated = np.zeros(self.count, bool)
        self.winners = np.full(self.count, NOBODY)
        self.final_seating = np.full((0, len(self._seats)), None)

    def _encode(self) -> _Encoded:
        if self._is_broken:
            raise CluedoError("an error broke off the last step of these games; call reset()")
        if self._encoded is None:
            with enough_memory(f"the observations of {self.count:,} games"):
                self._encoded = _Encoded(*self._batch.observe(self._batch.rows, self._encoding))
        return self._encoded

    def _by_seat(self, masks: Array) -> NDArray[np.bool_]:
        return masks[:, None] >> self._seats & 1 == 1

    @property
    def to_move(self) -> NDArray[np.int64]:
        return self._batch.states["table"]["to_move"].astype(np.int64)

    @property
    def out(self) -> NDArray[np.bool_]:
        """The seat to move has accused wrongly. It still shows cards, with nothing at stake."""
        table = self._batch.states["table"]
        return table["out"] >> table["to_move"] & 1 == 1

    @property
    def observations(self) -> NDArray[np.float32]:
        """For the seat to move in each game."""
        return self._encode().observations

    @property
    def masks(self) -> NDArray[np.bool_]:
        return self._encode().masks

    @property
    def ended(self) -> NDArray[np.bool_]:
        """By [game, seat]: the seat had decided, and in the last step it went out or its game ended."""
        return self._by_seat(self._leaving)

    @property
    def final_observations(self) -> NDArray[np.float32]:
        """By [game that is done, seat], what each seat saw at the end. Empty seats are zero."""
        return self._observe_ended()[0]

    def _observe_ended(self) -> tuple[Array, Array]:
        """The observations and the entropies, by [game that is done, seat]."""
        players = self._ended.states["table"]["players"]
        batch = BatchCore(self.rules, players, self._batch.threads)
        batch.load(*self._ended)
        shape = len(players), len(self._seats)
        observations = np.zeros((*shape, self._encoding.observation_size(self.rules)), np.float32)
        entropies = np.zeros(shape)
        for seat in range(players.max(initial=0)):
            rows = np.flatnonzero(seat < players)
            observations[rows, seat], _, reports = batch.observe(rows, self._encoding, seat=seat)
            entropies[rows, seat] = reports["entropy"]
        return observations, entropies

    def step(self, actions: Any) -> NDArray[np.float32]:
        """Play one action in each game, and return `rewards`. An illegal one raises and changes no game."""
        batch, table = self._batch, self._batch.states["table"]
        if self._shaping or self._is_broken:
            entropy = self._encode().reports["entropy"]
        translated, illegal = batch.translate(batch.rows, actions, self._encoding)
        if illegal:
            row = int(np.argmax(translated == ILLEGAL))
            raise IllegalActionError(f"action {actions[row]} is not legal in game {row}; choose from its mask")
        if self._shaping:
            self._entropy[batch.rows, table["to_move"]] = entropy
        self._is_broken = True  # until the step is through
        with enough_memory(f"a step of {self.count:,} games"):
            self._forget_step()
            waits, outs = np.empty(self.count, np.int64), np.empty(self.count, np.int8)
            if batch.run(kernels.decide, (), batch.rows, translated, self._deciding, waits, outs):
                busy = np.flatnonzero((waits != CALLER) & (waits != FINISHED))
                waits[busy] = batch.play_on(busy)
                outs[busy] = table["out"][busy]
            self.done = waits == FINISHED
            self._leaving = np.where(self.done, self._deciding, self._deciding & outs)
            self._deciding ^= self._leaving
            self._replace(np.flatnonzero(self.done))
        self._is_broken = False
        if self._shaping:
            self._add_shaping()
        return self.rewards

    def _replace(self, rows: Array) -> None:
        batch = self._batch
        self._ended = _Ended(batch.states.take(rows), batch.arrays.histories.take(rows, axis=0))
        table = self._ended.states["table"]
        self.winners[rows], self.truncated[rows] = table["winner"], table["outcome"] == TRUNCATED
        self.rewards[rows] = table["winner"][:, None] == self._seats
        self.final_seating = self.seating(rows)
        self._begin(rows)

    def _add_shaping(self) -> None:
        """Each decision is paid for when its seat decides again, or when its episode ends."""
        rows, seats = self._batch.rows, self.to_move
        due, next_entropy = self.ended, np.zeros(self.rewards.shape)
        is_final = due.copy()
        again = np.flatnonzero(self._deciding >> seats & 1)
        due[again, seats[again]] = True
        next_entropy[again, seats[again]] = self._encode().reports["entropy"][again]
        if self.truncated.any():
            done = rows[self.done]
            next_entropy[done] = self._observe_ended()[1]
            is_final[done] &= self._by_seat(self._ended.states["table"]["out"]) | ~self.truncated[done, None]
        self.rewards += due * shaping_term(self._entropy, next_entropy, is_final, self._gamma)

    def seating(self, rows: Any = slice(None)) -> NDArray[np.object_]:
        """By [game, seat], the agent as it was given. The caller's seats and empty ones have None."""
        slots = self._batch.seatings["slot"][rows, : len(self._seats)]
        return self._batch.names()[slots]

    def events(self) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        """For the seat to move: its events by [game, event, field], padded with -1, and how many each game has."""
        return self._batch.events(self._batch.rows)

    def state(self) -> NDArray[np.float32]:
        """For critics: the hidden cards, and then the observation. A policy must not see it."""
        return np.hstack([hidden_flags(self.rules, self._batch.states, self.to_move), self.observations])

    def envelopes(self) -> NDArray[np.uint8]:
        """Flags by [game, card], as a label for training. A policy must not see them."""
        return envelope_flags(self.rules, self._batch.states)

    def describe(self, action: int) -> str:
        return self._encoding.describe(self.rules, action)

    def view(self, index: int, seat: int | None = None) -> View:
        """What a seat of one game knows; by default the seat to move."""
        game = self.game(index)
        return game.view(int(self._batch.states["table"]["to_move"][index]) if seat is None else seat)

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included."""
        return self._batch.game(checks.whole(index, "the game's index", 0, self.count - 1))
