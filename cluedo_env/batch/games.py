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
    """Many games, stepped together. Each restarts when it ends.

    Every step plays one decision in each game, for whichever seat is to move there, so keep a trajectory for each
    seat. After `step`, the attributes below, `ended` and the `final_` arrays describe what ended in that step, while
    `to_move`, `observations` and `masks` already belong to the games now running. A game that is over before the
    caller's first choice still takes one step, whose action is ignored, so that every deal is counted.

    In the shapes below, `seats` is the size of the largest table, and `done` is the number of games that just ended.

    Args:
        rules: The variant to play. The default is `Rules()`.
        count: The number of games, from 1 to 1,000,000.
        seed: One seed for the batch, or a list with one for each game. `None` gives unpredictable games.
        actions: The action space: `"full"`, `"compact"` or `"compact-accuse"`.
        beliefs: Whether to use exact beliefs, as in `CluedoEnv`.
        threads: How many threads step the games. The results do not depend on it.
        events: How many of the latest events the observation has, as in `CluedoEnv`.
        tallies: Whether the observation has the tallies, as in `CluedoEnv`.
        players: A table size, or a list of sizes to repeat over the games, in place of `rules.players`.
        opponents: Fixed agents for some seats, as in `CluedoEnv`, where `None` stands for the caller:
            `{None: 2, "gambler": 1}` or `["gambler", None, "logician"]`. A game ends when all of the caller's seats
            are out. By default the caller plays every seat.
        seat: With `opponents`, the seat that is always the caller's, and from which a list counts. By default each
            game draws it.
        skip_forced: Whether to ask the caller only where there is more than one legal action.
        reward: A function of a `Transition` that replaces the default reward of 1 for a win.
        shaping: Whether to add potential-based shaping, as in `CluedoEnv`.
        gamma: The discount that shaping assumes.

    Attributes:
        rules: The variant that is played.
        count: The number of games.
        players: Each game's table size, of shape `(count,)`.
        rewards: What the last step paid each seat, of shape `(count, seats)`.
        done: Flags for the games that ended in the last step, of shape `(count,)`.
        truncated: Flags for those that the turn limit ended, of shape `(count,)`.
        winners: The seat that won each game in the last step, or -1, of shape `(count,)`.
        final_seating: The `seating` of the games that ended, of shape `(done, seats)`.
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
        """Change who plays the other seats of the games that begin from now on.

        Args:
            opponents: Anything that the `opponents` keyword takes.
        """
        self._lineup = self._batch.lineup(opponents, with_caller=True)
        self._lineup["learner"] = self._seat

    def reset(self, seed: int | Sequence[int] | None = None) -> None:
        """Abandon all games and deal new ones.

        Args:
            seed: One seed for the batch, or a list with one for each game. `None` gives unpredictable games.
        """
        self._batch.seed(game_seeds(seed, self.count))
        with self._guard:
            self._deciding = np.zeros(self.count, np.int8)  # masks of the seats that have decided and are still in
            if not self._rewards.are_plain:
                players = self._batch.states["table"]["players"]
                self._ledger = Ledger(self._rewards, players, self._encoding.observation_size(self.rules))
            self._begin(self._batch.rows)
            self._forget_step()

    def _begin(self, rows: Array) -> None:
        """Deal these rows again, and play on to the caller's first decision."""
        self._batch.begin(rows, lineup=self._lineup)
        self._already_over = rows[:0]
        if self._skips or self._lineup is not NO_LINEUP:
            self._already_over = rows[self._batch.play_on(rows) == FINISHED]

    def _forget_step(self) -> None:
        """Clear all that describes the last step. The arrays are new, so the caller can keep the old ones."""
        self._encoded: Results | None = None
        self._ended = self._batch.states[:0], self._batch.arrays.histories[:0]  # copies of the games that are done
        self._leaving = np.zeros(self.count, np.int8)
        self.rewards = np.zeros((self.count, len(self._seats)), np.float32)
        self.done = np.zeros(self.count, bool)
        self.truncated = np.zeros(self.count, bool)
        self.winners = np.full(self.count, NOBODY)
        self.final_seating = np.full((0, len(self._seats)), None)

    def _encode(self) -> Results:
        """Return the observations, masks and reports of the seats to move. They are made when first asked for."""
        self._guard.require_usable()
        if self._encoded is None:
            with self._guard.enough_memory():
                self._encoded = self._observe()
        return self._encoded

    def _observe(self) -> Results:
        results = self._batch.observe(self._batch.rows, self._encoding)
        if not self._rewards.are_plain:
            # The caller may change its observations, so copy the part that the reward reads. Shaping reads none.
            self._seen_by_reward = results[0][:, : self._ledger.width].copy()
        return results

    def _by_seat(self, masks: Array) -> NDArray[np.bool_]:
        """Turn each game's bit mask of seats into a row of flags."""
        return ((masks[:, None] >> self._seats) & 1) == 1

    @property
    def to_move(self) -> NDArray[np.int64]:
        """The seat that decides next in each game, of shape `(count,)`."""
        seats = self._batch.states["table"]["to_move"].astype(np.int64)
        seats[self._already_over] = self._batch.seatings["learner"][self._already_over].clip(0)
        return seats

    @property
    def out(self) -> NDArray[np.bool_]:
        """Whether the seat to move has accused wrongly and now only shows cards, of shape `(count,)`."""
        return ((self._batch.states["table"]["out"] >> self.to_move) & 1) == 1

    @property
    def observations(self) -> NDArray[np.float32]:
        """What the seat to move observes, of shape `(count, size)`. Each step makes a new array."""
        return self._encode()[0]

    @property
    def masks(self) -> NDArray[np.bool_]:
        """Flags for the legal actions of the seat to move, of shape `(count, actions)`."""
        return self._encode()[1]

    @property
    def ended(self) -> NDArray[np.bool_]:
        """Flags of shape `(count, seats)` for the trajectories that the last step ended.

        A seat is flagged if it had made a decision, and then went out or saw its game end.
        """
        return self._by_seat(self._leaving)

    @property
    def final_observations(self) -> NDArray[np.float32]:
        """What each seat last observed in the games that ended, of shape `(done, seats, size)`. Empty seats are 0."""
        states, histories = self._ended
        players = states["table"]["players"]
        ended = BatchCore(self.rules, players, self._batch.threads)
        ended.load(states, histories)
        taken = self._seats < players[:, None]
        observations = np.zeros((*taken.shape, self._encoding.observation_size(self.rules)), np.float32)
        rows, seats = np.nonzero(taken)
        observations[taken], _ = self._observe_seats(ended, rows, seats)
        return observations

    def _observe_seats(self, batch: BatchCore, rows: Array, seats: Array) -> tuple[Array, Array]:
        """Return the observation and the report of a given seat in each row."""
        observations, _, reports = self._batch.empty_results(len(rows), self._encoding)
        for seat in np.unique(seats).tolist():
            some = seats == seat
            observations[some], _, reports[some] = batch.observe(rows[some], self._encoding, seat)
        return observations, reports

    def step(self, actions: Any) -> NDArray[np.float32]:
        """Play one action in each game for the seat to move, and replace the games that end.

        Args:
            actions: Integers of shape `(count,)`, each allowed by its row of `masks`.

        Returns:
            `rewards`, of shape `(count, seats)`.

        Raises:
            IllegalActionError: An action is illegal. No game has changed.
        """
        self._guard.require_usable()
        batch = self._batch
        translated, illegal = batch.translate(batch.rows, actions, self._encoding)
        if illegal:
            row = int(np.argmax(translated == ILLEGAL))
            raise IllegalActionError(f"action {actions[row]} is not legal in game {row}; choose from its mask")
        if not self._rewards.are_plain:
            _, _, reports = self._encode()
            self._ledger.note(batch.rows, self.to_move, self._seen_by_reward, np.asarray(actions), reports)
        with self._guard:
            self._forget_step()
            waits = np.empty(self.count, np.int64)
            outs = np.empty(self.count, np.int8)
            pending = batch.run(kernels.decide, (), batch.rows, translated, self._deciding, waits, outs)
            if pending:  # some games stopped at a Python agent, or at a full history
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
        """Note how these games ended, and deal new ones in their rows."""
        states = self._batch.states.take(rows)
        self._ended = states, self._batch.arrays.histories.take(rows, axis=0)
        table = states["table"]
        self.winners[rows] = table["winner"]
        self.truncated[rows] = table["outcome"] == TRUNCATED
        self.rewards[rows] = table["winner"][:, None] == self._seats
        self.final_seating = self.seating(rows)
        self._begin(rows)

    def _pay_and_replace(self, stopped: NDArray[np.bool_]) -> None:
        """Pay the seats that have just `stopped`, on their last view of the game, and those that decide again."""
        rows, seats = self._ledger.close(stopped)
        observations, reports = self._observe_seats(self._batch, rows, seats)
        ending = rows, seats, observations[:, : self._ledger.width], reports
        self._replace(np.flatnonzero(self.done))

        self._encoded = self._observe()
        _, _, reports = self._encoded
        to_move = self.to_move
        again = np.flatnonzero((self._deciding >> to_move) & 1)
        going_on = again, to_move[again], self._seen_by_reward[again], reports[again]

        # Join the two groups, so that the reward function is called once in a step.
        rows, seats, observations, reports = map(np.concatenate, zip(ending, going_on, strict=True))
        self.rewards[rows, seats] = self._ledger.pay(rows, seats, observations, reports)
        self._ledger.reopen(self.done)

    def seating(self, rows: Any = slice(None)) -> NDArray[np.object_]:
        """Return who plays each seat.

        Args:
            rows: The games to list, as a slice or an array of indices. The default is all.

        Returns:
            Each agent as it was given, in shape `(games, seats)`. The caller's seats and empty seats have `None`.
        """
        slots = self._batch.seatings["slot"][rows, : len(self._seats)]
        return self._batch.names()[slots]

    def events(self) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        """Return what the seat to move has seen happen in each game.

        Returns:
            An int16 array of shape `(count, longest, len(EVENT_FIELDS))` that is padded with -1, and the number of
            events in each game, of shape `(count,)`.
        """
        return self._batch.events(self._batch.rows)

    def state(self) -> NDArray[np.float32]:
        """Return the full state for a centralised critic. A policy must not see it.

        Returns:
            One row for each game, with the flags of `hidden` and then the observation of the seat to move.
        """
        self._guard.require_usable()
        with self._guard.enough_memory():
            # Not `self.observations`, which the caller may have changed.
            observations, _, _ = self._batch.observe(self._batch.rows, self._encoding)
            return np.hstack([self.hidden(), observations])

    def hidden(self) -> NDArray[np.uint8]:
        """Return what the seat to move does not see, as labels for training. A policy must not see them.

        Returns:
            Flags of shape `(count, 14 * cards)`. Reshaped to `(count, 14, cards)`, rows 0 to 5 are the hands, row 6 is
            the face-down cards and row 7 the envelope. Rows 8 to 13 are the cards that each seat has been shown. Seats
            count from the seat to move, and the rows of empty seats are zero.
        """
        return hidden_flags(self.rules, self._batch.states, self.to_move)

    @property
    def final_hidden(self) -> NDArray[np.uint8]:
        """Each seat's last `hidden` in the games that ended, of shape `(done, seats, flags)`. Empty seats are 0."""
        states = self._ended[0]
        taken = self._seats < states["table"]["players"][:, None]
        rows, seats = np.nonzero(taken)
        flags = np.zeros((*taken.shape, hidden_size(self.rules)), np.uint8)
        flags[taken] = hidden_flags(self.rules, states[rows], seats)
        return flags

    def envelopes(self) -> NDArray[np.uint8]:
        """Flag the envelope's cards, in shape `(count, cards)`. They are labels: a policy must not see them."""
        return envelope_flags(self.rules, self._batch.states)

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: A number in the batch's action space.
        """
        return self._encoding.describe(self.rules, action)

    def view(self, index: int, seat: int | None = None) -> View:
        """Return the `View` of one seat in one game.

        Args:
            index: The game's row.
            seat: The seat. The default is the seat to move.
        """
        game = self.game(index)
        return game.view(int(self.to_move[index]) if seat is None else seat)

    def game(self, index: int) -> Game:
        """Return a copy of one whole `Game`, with its hidden cards. It is for records, never for agents.

        Args:
            index: The game's row.
        """
        return self._batch.game(checks.whole(index, "the game's index", 0, self.count - 1))

    def close(self) -> None:
        """End any outside programs that the opponents run."""
        self._batch.close()
