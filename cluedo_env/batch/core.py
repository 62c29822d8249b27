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
    """The `players` keyword: one size, or a list to repeat over the games."""
    sizes = checks.items(players, "players", 1, MAX_GAMES) if np.iterable(players) else [players]
    return [checks.whole(size, "players", MIN_SEATS, MAX_SEATS) for size in sizes]


def game_seeds(seed: int | Sequence[int] | None, count: int) -> Array:
    """A seed for each game of a batch. A list names them; a number is the first game's, and is hashed for the rest.

    With `seed + i`, the usual rule, two runs with neighbouring seeds would share all but one of their games.
    """
    if np.iterable(seed) and not isinstance(seed, str):
        return np.array([checks.seed(each) for each in checks.items(seed, "seeds", count, count)])
    first = secrets.randbits(62) if seed is None else checks.seed(seed)
    seeds = np.random.SeedSequence(first).generate_state(count, np.uint64).view(np.int64) & checks.MAX_SEED
    seeds[0] = first
    return seeds


class BatchCore:
    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        count, sizes = len(players), np.unique(players).tolist() or [rules.players]
        self.rules = rules
        self.threads = checks.whole(threads, "threads", 1, MAX_THREADS)
        self.least_rows = LEAST_ROWS
        """The fewest games that are worth a thread of their own."""
        self.rows = np.arange(count)
        self.states, self.seatings = np.zeros(count, STATE), np.zeros(count, SEATING)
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
        """Call a loop over games on all threads. The first of `by_row` says which games."""
        if self.threads == 1:
            return kernel(self.arrays, thread_scratch(), *shared, *by_row) or 0
        return spread(kernel, self.threads, self.arrays, shared, by_row, self.least_rows)

    def seed(self, seeds: Any, rows: Any = slice(None)) -> None:
        self.states["seed"][rows], self.states["episode"][rows] = seeds, 0

    def lengthen_histories(self, more: int | None = None) -> None:
        histories = self.arrays.histories
        self.arrays = self.arrays._replace(histories=lengthened(histories, more or histories.shape[1] // 2))

    def load(self, states: Array, histories: Array) -> None:
        """Put copies of other games in all rows. The histories may be shorter or longer than these."""
        if (lacking := histories.shape[-1] + 1 - self.arrays.histories.shape[1]) > 0:
            self.lengthen_histories(lacking)
        self.states[:] = states
        self.arrays.histories[:, : histories.shape[-1]] = histories
        self.arrays.beliefs["revision"] = 0

    def translate(self, rows: Array, choices: Any, encoding: Encoding) -> tuple[Array, int]:
        """The full action or ILLEGAL for each choice, and how many are illegal."""
        try:
            numbers = np.asarray(choices)
        except ValueError:  # a ragged list
            numbers = np.asarray(None)
        if numbers.dtype.kind not in "iu" or numbers.shape != rows.shape:
            given = choices.tolist() if isinstance(choices, np.ndarray) else choices
            raise IllegalActionError(f"give {len(rows)} whole numbers, one for each game, not {brief(given)}")
        actions = np.empty(len(rows), np.int64)
        return actions, self.run(kernels.translate, (encoding.array,), rows, numbers.astype(np.int64), actions)

    def apply(self, rows: Array, actions: Array) -> None:
        """Play translated actions. `Batch.play_on` must follow, since it keeps room in the history."""
        self.run(kernels.apply, (), rows, actions)

    def encoded_form(self, encoding: Encoding) -> tuple[Array, int, int]:
        """The observation's layout and size, and the number of actions."""
        if (form := self._encoded.get(encoding)) is None:
            sizes = encoding.observation_size(self.rules), len(encoding.action_table(self.rules))
            form = self._encoded[encoding] = encoding.layout_array(self.rules), *sizes
        return form

    def action_count(self, encoding: Encoding) -> int:
        return self.encoded_form(encoding)[-1]

    def empty_results(self, count: int, encoding: Encoding) -> Results:
        _, size, actions = self.encoded_form(encoding)
        return np.empty((count, size), np.float32), np.empty((count, actions), bool), np.empty(count, REPORT)

    def observe(self, rows: Array, encoding: Encoding, seat: int = TO_MOVE) -> Results:
        """New arrays, for a seat, each game's LEARNER or the seat TO_MOVE."""
        results = self.empty_results(len(rows), encoding)
        self.run(kernels.observe, (encoding.array, self.encoded_form(encoding)[0], seat), rows, *results)
        return results

    def events(self, rows: Array, seat: int = TO_MOVE) -> tuple[Array, Array]:
        """Events by [game, event, field], padded with -1 to the longest of these games, and each game's length."""
        lengths = self.states["table"]["steps"][rows].astype(np.int64)
        events = np.full((len(rows), lengths.max(initial=0), len(EVENT_FIELDS)), NONE, CELL)
        self.run(kernels.list_events, (seat,), rows, events)
        return events, lengths

    def history(self, row: int) -> Array:
        return self.arrays.histories[row, : self.states["table"]["steps"][row]]

    def rules_of(self, row: int) -> Rules:
        return self._variants[self.states["table"]["players"][row]]

    def _position(self, row: int) -> tuple[Rules, Array, Array]:
        return self.rules_of(row), self.states[row : row + 1], self.history(row)

    def view(self, row: int, seat: int) -> View:
        return View(*self._position(row), seat)

    def game(self, row: int) -> Game:
        return Game.from_state(*self._position(row))
