"""`BatchCore`: many games in flat arrays, and the kernels that work on them. It knows nothing of Python agents."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.agents.compiled import AGENT_SLOT
from cluedo_env.batch import kernels
from cluedo_env.batch.kernels import BatchArrays
from cluedo_env.batch.records import MAX_SLOTS, REPORT, SEATING, TO_MOVE
from cluedo_env.batch.threads import LEAST_ROWS, MAX_THREADS, spread
from cluedo_env.beliefs.scratch import BELIEFS, thread_scratch
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.events import CELL, EVENT_FIELDS, NONE
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.rules.history import STEP, lengthened
from cluedo_env.rules.state import STATE
from cluedo_env.variant.cards import HOLDERS, MAX_SEATS, MIN_SEATS, NOBODY
from cluedo_env.variant.rules import Rules

Array = np.ndarray
Results = tuple[Array, Array, Array]
"""Observations, masks and reports, each with a row for every game that was asked about."""
MAX_GAMES = 1_000_000
_FIRST_STEPS = 128


def table_sizes(players: object) -> list[int]:
    """Read the `players` keyword, which is one table size or a list of sizes to repeat over the games."""
    sizes = checks.items(players, "players", 1, MAX_GAMES) if np.iterable(players) else [players]
    return [checks.whole(size, "players", MIN_SEATS, MAX_SEATS) for size in sizes]


def game_seeds(seed: int | Sequence[int] | None, count: int) -> Array:
    """Return a seed for each game of a batch. A list gives them all; a number is the first, and is hashed for the rest.

    With `seed + i`, the usual rule, two runs with neighbouring seeds would share all but one of their games.
    """
    if np.iterable(seed) and not isinstance(seed, str):
        return np.array([checks.seed(each) for each in checks.items(seed, "seeds", count, count)])
    first = secrets.randbits(62) if seed is None else checks.seed(seed)
    seeds = np.random.SeedSequence(first).generate_state(count, np.uint64).view(np.int64) & checks.MAX_SEED
    seeds[0] = first
    return seeds


class BatchCore:
    """The arrays of many games, with a row for each. `players` has each game's table size."""

    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        count = len(players)
        sizes = np.unique(players).tolist() or [rules.players]  # a batch may be empty
        self.rules = rules
        self.threads = checks.whole(threads, "threads", 1, MAX_THREADS)
        self.least_rows = LEAST_ROWS
        """The fewest games that are worth a thread of their own."""
        self.rows = np.arange(count)
        self.states = np.zeros(count, STATE)
        self.seatings = np.zeros(count, SEATING)
        self.states["table"]["players"] = players
        self.seatings["learner"] = NOBODY
        self.arrays = BatchArrays(
            variants=rules.compiled,
            slots=np.zeros(MAX_SLOTS, AGENT_SLOT),
            states=self.states,
            seatings=self.seatings,
            histories=np.zeros((count, _FIRST_STEPS), STEP),
            beliefs=np.zeros((count, max(sizes)), BELIEFS),
            marginals=np.zeros((count, max(sizes), HOLDERS, len(rules.cards)), np.float32),
        )
        self._variants = {size: rules if size == rules.players else rules.with_players(size) for size in sizes}
        self._encoded: dict[Encoding, tuple[Array, int, int]] = {}

    def run(self, kernel: Any, shared: Sequence[Any], *by_row: Array) -> int:
        """Run a kernel's loop over games on all threads, and return the sum of its results.

        Every thread gets the `shared` arguments whole, and a part of each array in `by_row`. The first of those says
        which games to work on.
        """
        if self.threads == 1:
            return kernel(self.arrays, thread_scratch(), *shared, *by_row) or 0
        return spread(kernel, self.threads, self.arrays, shared, by_row, self.least_rows)

    def seed(self, seeds: Any, rows: Any = slice(None)) -> None:
        """Start a new series of games in each of these rows. The next deal is the first of the series."""
        self.states["seed"][rows] = seeds
        self.states["episode"][rows] = 0

    def lengthen_histories(self, more: int | None = None) -> None:
        """Make room for more steps in every history; by default, for half as many again."""
        histories = self.arrays.histories
        self.arrays = self.arrays._replace(histories=lengthened(histories, more or histories.shape[1] // 2))

    def load(self, states: Array, histories: Array) -> None:
        """Put copies of other games in all rows. The histories may be shorter or longer than these."""
        lacking = histories.shape[-1] + 1 - self.arrays.histories.shape[1]
        if lacking > 0:
            self.lengthen_histories(lacking)
        self.states[:] = states
        self.arrays.histories[:, : histories.shape[-1]] = histories
        self.arrays.beliefs["revision"] = 0

    def translate(self, rows: Array, choices: Any, encoding: Encoding) -> tuple[Array, int]:
        """Return the full action or ILLEGAL for each choice, and how many are illegal."""
        try:
            numbers = np.asarray(choices)
        except ValueError:  # a ragged list
            numbers = np.asarray(None)
        if numbers.dtype.kind not in "iu" or numbers.shape != rows.shape:
            given = choices.tolist() if isinstance(choices, np.ndarray) else choices
            raise IllegalActionError(f"give {len(rows)} whole numbers, one for each game, not {brief(given)}")
        actions = np.empty(len(rows), np.int64)
        illegal = self.run(kernels.translate, (encoding.array,), rows, numbers.astype(np.int64), actions)
        return actions, illegal

    def apply(self, rows: Array, actions: Array) -> None:
        """Play translated actions. `Batch.play_on` must follow, since it keeps room in the history."""
        self.run(kernels.apply, (), rows, actions)

    def encoded_form(self, encoding: Encoding) -> tuple[Array, int, int]:
        """Return the observation's layout and size, and the number of actions."""
        form = self._encoded.get(encoding)
        if form is None:
            size = encoding.observation_size(self.rules)
            actions = len(encoding.action_table(self.rules))
            form = encoding.layout_array(self.rules), size, actions
            self._encoded[encoding] = form
        return form

    def action_count(self, encoding: Encoding) -> int:
        """Return the size of an encoding's action space."""
        return self.encoded_form(encoding)[-1]

    def empty_results(self, count: int, encoding: Encoding) -> Results:
        """Allocate observations, masks and reports for `count` games."""
        _, size, actions = self.encoded_form(encoding)
        return np.empty((count, size), np.float32), np.empty((count, actions), bool), np.empty(count, REPORT)

    def observe(self, rows: Array, encoding: Encoding, seat: int = TO_MOVE) -> Results:
        """Return new observations, masks and reports for `seat`, which may also be LEARNER or TO_MOVE."""
        results = self.empty_results(len(rows), encoding)
        layout, _, _ = self.encoded_form(encoding)
        self.run(kernels.observe, (encoding.array, layout, seat), rows, *results)
        return results

    def events(self, rows: Array, seat: int = TO_MOVE) -> tuple[Array, Array]:
        """Return events by [game, event, field], padded with -1 to the longest game, and each game's length."""
        lengths = self.states["table"]["steps"][rows].astype(np.int64)
        events = np.full((len(rows), lengths.max(initial=0), len(EVENT_FIELDS)), NONE, CELL)
        self.run(kernels.list_events, (seat,), rows, events)
        return events, lengths

    def history(self, row: int) -> Array:
        """Return one game's steps so far, with the hidden cards."""
        return self.arrays.histories[row, : self.states["table"]["steps"][row]]

    def rules_of(self, row: int) -> Rules:
        """Return the rules at one game's table size."""
        return self._variants[self.states["table"]["players"][row]]

    def _position(self, row: int) -> tuple[Rules, Array, Array]:
        return self.rules_of(row), self.states[row : row + 1], self.history(row)

    def view(self, row: int, seat: int) -> View:
        """Return what one seat of one game knows."""
        return View(*self._position(row), seat)

    def game(self, row: int) -> Game:
        """Return a copy of one whole game."""
        return Game.from_state(*self._position(row))
