"""`Games`: a batch in which the caller plays every seat, or some of them, as self-play needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch import kernels
from cluedo_env.batch.batch import NO_LINEUP, Batch, Guard, Opponents
from cluedo_env.batch.core import MAX_GAMES, BatchCore, Results, game_seeds, table_sizes
from cluedo_env.batch.records import CALLER, FINISHED
from cluedo_env.batch.rewards import Ledger, Reward, Rewards
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags, hidden_size
from cluedo_env.errors import IllegalActionError
from cluedo_env.game.game import Game, View
from cluedo_env.rules.state import TRUNCATED
from cluedo_env.variant.cards import NOBODY
from cluedo_env.variant.rules import Rules, checked_rules

Array = np.ndarray


class Games:
    """A game that ends is replaced in the same step.

    After `step`, `rewards`, `ended`, `done`, `truncated`, `winners` and the `final_` arrays tell of what ended in it,
    while `to_move`, `observations` and `masks` are already those of the new games. A game that is over before the
    caller's first choice takes one step all the same, whose action is ignored, so that every deal is counted.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        count: int = 256,
        seed: int | Sequence[int] | None = None,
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
        reward: Reward | None = None,
        shaping: bool = False,
        gamma: float = 1.0,
    ) -> None:
        self.rules = checked_rules(rules)
        self.count = checks.whole(count, "count", 1, MAX_GAMES)
        self.players = np.resize(table_sizes(self.rules.players if players is None else players), self.count)
        self._seats = np.arange(self.players.max())
        self._encoding = Encoding(actions, beliefs, events, tallies)
        self._rewards = Rewards(reward, shaping, gamma)
        self._skips = checks.flag(skip_forced, "skip_forced")
        self._seat = NOBODY if seat is None else checks.whole(seat, "seat", 0, self.players.min() - 1)
        self._guard = Guard(self.count)
        with self._guard.enough_memory():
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
        self._lineup = self._batch.lineup(opponents, with_caller=True)
        self._lineup["learner"] = self._seat

    def reset(self, seed: int | Sequence[int] | None = None) -> None:
        self._batch.seed(game_seeds(seed, self.count))
        with self._guard:
            self._deciding = np.zeros(self.count, np.int8)  # masks of the seats that have decided and are still in
            if not self._rewards.are_plain:
                self._ledger = Ledger(self._rewards, self.players, self._encoding.observation_size(self.rules))
            self._begin(self._batch.rows)
            self._forget_step()

    def _begin(self, rows: Array) -> None:
        self._batch.begin(rows, lineup=self._lineup)
        self._already_over = rows[:0]
        if self._skips or self._lineup is not NO_LINEUP:
            self._already_over = rows[self._batch.play_on(rows) == FINISHED]

    def _forget_step(self) -> None:
        self._encoded: Results | None = None
        self._ended = self._batch.states[:0], self._batch.arrays.histories[:0]  # copies of the games that are done
        self._leaving = np.zeros(self.count, np.int8)
        self.rewards = np.zeros((self.count, len(self._seats)), np.float32)
        self.done = np.zeros(self.count, bool)
        self.truncated = np.zeros(self.count, bool)
        self.winners = np.full(self.count, NOBODY)
        self.final_seating = np.full((0, len(self._seats)), None)

    def _encode(self) -> Results:
        """The observations, masks and reports of the seats to move. They are made when first asked for."""
        self._guard.require_usable()
        if self._encoded is None:
            with self._guard.enough_memory():
                self._encoded = self._batch.observe(self._batch.rows, self._encoding)
        return self._encoded

    def _by_seat(self, masks: Array) -> NDArray[np.bool_]:
        return masks[:, None] >> self._seats & 1 == 1

    @property
    def to_move(self) -> NDArray[np.int64]:
        seats = self._batch.states["table"]["to_move"].astype(np.int64)
        seats[self._already_over] = self._batch.seatings["learner"][self._already_over].clip(0)
        return seats

    @property
    def out(self) -> NDArray[np.bool_]:
        """The seat to move has accused wrongly. It still shows cards, with nothing at stake."""
        return self._batch.states["table"]["out"] >> self.to_move & 1 == 1

    @property
    def observations(self) -> NDArray[np.float32]:
        """For the seat to move in each game."""
        return self._encode()[0]

    @property
    def masks(self) -> NDArray[np.bool_]:
        return self._encode()[1]

    @property
    def ended(self) -> NDArray[np.bool_]:
        """By [game, seat]: the seat had decided, and in the last step it went out or its game ended."""
        return self._by_seat(self._leaving)

    @property
    def final_observations(self) -> NDArray[np.float32]:
        """By [game that is done, seat], what each seat saw at the end. Empty seats are zero."""
        players = self.players[self.done]
        ended = BatchCore(self.rules, players, self._batch.threads)
        ended.load(*self._ended)
        taken = self._seats < players[:, None]
        observations = np.zeros((*taken.shape, self._encoding.observation_size(self.rules)), np.float32)
        observations[taken] = self._observe_seats(ended, *np.nonzero(taken))[0]
        return observations

    def _observe_seats(self, batch: BatchCore, rows: Array, seats: Array) -> tuple[Array, Array]:
        """The observations and reports of a given seat in each row."""
        observations, _, reports = self._batch.empty_results(len(rows), self._encoding)
        for seat in np.unique(seats).tolist():
            some = seats == seat
            observations[some], _, reports[some] = batch.observe(rows[some], self._encoding, seat)
        return observations, reports

    def step(self, actions: Any) -> NDArray[np.float32]:
        """Play one action in each game, and return `rewards`. An illegal one raises and changes no game."""
        self._guard.require_usable()
        batch = self._batch
        translated, illegal = batch.translate(batch.rows, actions, self._encoding)
        if illegal:
            row = int(np.argmax(translated == ILLEGAL))
            raise IllegalActionError(f"action {actions[row]} is not legal in game {row}; choose from its mask")
        if not self._rewards.are_plain:
            observations, _, reports = self._encode()
            self._ledger.note(batch.rows, self.to_move, observations, np.asarray(actions), reports)
        with self._guard:
            self._forget_step()
            waits, outs = np.empty(self.count, np.int64), np.empty(self.count, np.int8)
            if batch.run(kernels.decide, (), batch.rows, translated, self._deciding, waits, outs):
                busy = np.flatnonzero((waits != CALLER) & (waits != FINISHED))
                waits[busy] = batch.play_on(busy)
                outs[busy] = batch.states["table"]["out"][busy]
            self.done = waits == FINISHED
            self._leaving = np.where(self.done, self._deciding, self._deciding & outs)
            self._deciding ^= self._leaving
            if self._rewards.are_plain:
                self._replace(np.flatnonzero(self.done))
            else:
                self._pay_and_replace(self.done[:, None] | self._by_seat(outs))
        return self.rewards

    def _replace(self, rows: Array) -> None:
        self._ended = self._batch.states.take(rows), self._batch.arrays.histories.take(rows, axis=0)
        table = self._ended[0]["table"]
        self.winners[rows], self.truncated[rows] = table["winner"], table["outcome"] == TRUNCATED
        self.rewards[rows] = table["winner"][:, None] == self._seats
        self.final_seating = self.seating(rows)
        self._begin(rows)

    def _pay_and_replace(self, stopped: NDArray[np.bool_]) -> None:
        """Pay the seats that have just `stopped`, on their last view of the game, and those that decide again."""
        rows, seats = self._ledger.close(stopped)
        observations, reports = self._observe_seats(self._batch, rows, seats)
        last = rows, seats, observations[:, : self._ledger.width], reports
        self._replace(np.flatnonzero(self.done))
        observations, _, reports = self._encoded = self._batch.observe(self._batch.rows, self._encoding)
        to_move = self.to_move
        again = np.flatnonzero(self._deciding >> to_move & 1)
        going_on = again, to_move[again], observations[again, : self._ledger.width], reports[again]
        rows, seats, observations, reports = map(np.concatenate, zip(last, going_on, strict=True))
        self.rewards[rows, seats] = self._ledger.pay(rows, seats, observations, reports)
        self._ledger.reopen(self.done)

    def seating(self, rows: Any = slice(None)) -> NDArray[np.object_]:
        """By [game, seat], the agent as it was given. The caller's seats and empty ones have None."""
        slots = self._batch.seatings["slot"][rows, : len(self._seats)]
        return self._batch.names()[slots]

    def events(self) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        """For the seat to move: its events by [game, event, field], padded with -1, and how many each game has."""
        return self._batch.events(self._batch.rows)

    def state(self) -> NDArray[np.float32]:
        """For critics: the hidden cards, and then the observation. A policy must not see it."""
        return np.hstack([self.hidden(), self.observations])

    def hidden(self) -> NDArray[np.uint8]:
        """Return what the seat to move does not see, as labels for training. A policy must not see them.

        Returns:
            Flags by [game, 14 * cards]. Reshaped to [game, 14, cards], rows 0 to 5 are the hands, row 6 is the
            face-down cards and row 7 the envelope. Rows 8 to 13 are the cards that each seat has been shown. Seats
            count from the seat to move, and the rows of empty seats are zero.
        """
        return hidden_flags(self.rules, self._batch.states, self.to_move)

    @property
    def final_hidden(self) -> NDArray[np.uint8]:
        """What `hidden` was for each seat at the end, by [game that is done, seat, flag]. Empty seats are zero."""
        states = self._ended[0]
        taken = self._seats < states["table"]["players"][:, None]
        rows, seats = np.nonzero(taken)
        flags = np.zeros((*taken.shape, hidden_size(self.rules)), np.uint8)
        flags[taken] = hidden_flags(self.rules, states[rows], seats)
        return flags

    def envelopes(self) -> NDArray[np.uint8]:
        """Flags by [game, card], as a label for training. A policy must not see them."""
        return envelope_flags(self.rules, self._batch.states)

    def describe(self, action: int) -> str:
        return self._encoding.describe(self.rules, action)

    def view(self, index: int, seat: int | None = None) -> View:
        """What a seat of one game knows; by default the seat to move."""
        game = self.game(index)
        return game.view(int(self.to_move[index]) if seat is None else seat)

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included."""
        return self._batch.game(checks.whole(index, "the game's index", 0, self.count - 1))

    def close(self) -> None:
        self._batch.close()
