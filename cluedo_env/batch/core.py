"""`BatchCore`: many games in flat arrays, and the kernels that work on them. It knows nothing of Python agents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.agents.compiled import AGENT_SLOT
from cluedo_env.batch import kernels
from cluedo_env.batch.kernels import BatchArrays
from cluedo_env.batch.records import CALLER, LEARNER, MAX_SLOTS, REPORT, SEATING, TO_MOVE
from cluedo_env.batch.threads import LEAST_ROWS, MAX_THREADS, spread
from cluedo_env.beliefs.scratch import BELIEFS
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.events import CELL, EVENT_FIELDS, NONE
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.rules.history import STEP, lengthened
from cluedo_env.rules.state import STATE
from cluedo_env.variant.cards import HOLDERS, NOBODY
from cluedo_env.variant.rules import Rules

Array = np.ndarray
MAX_GAMES = 1_000_000
_FIRST_STEPS = 128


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
        return spread(kernel, self.threads, self.arrays, shared, by_row, self.least_rows)

    def skip_forced(self, encoding: Encoding) -> None:
        """Ask the caller only where it has a choice in this action space."""
        self.arrays.slots["skips_forced"][CALLER] = True
        self.arrays.slots["encoding"][CALLER] = encoding.array[0]

    def seed(self, seeds: Any) -> None:
        self.states["seed"], self.states["episode"] = seeds, 0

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

    def observe(
        self, rows: Array, encoding: Encoding, as_learner: bool = False, seat: int = TO_MOVE
    ) -> tuple[Array, Array, Array]:
        """New arrays of observations, masks and reports."""
        layout, size, actions = self.encoded_form(encoding)
        observations, masks = np.empty((len(rows), size), np.float32), np.empty((len(rows), actions), bool)
        reports = np.empty(len(rows), REPORT)
        shared = encoding.array, layout, LEARNER if as_learner else seat
        self.run(kernels.observe, shared, rows, observations, masks, reports)
        return observations, masks, reports

    def events(self, rows: Array, as_learner: bool = False) -> tuple[Array, Array]:
        """Events by [game, event, field], padded with -1 to the longest of these games, and each game's length."""
        lengths = self.states["table"]["steps"][rows].astype(np.int64)
        events = np.full((len(rows), lengths.max(initial=0), len(EVENT_FIELDS)), NONE, CELL)
        self.run(kernels.list_events, (LEARNER if as_learner else TO_MOVE,), rows, events)
        return events, lengths

    def history(self, row: int) -> Array:
        return self.arrays.histories[row, : self.states["table"]["steps"][row]]

    def _position(self, row: int) -> tuple[Rules, Array, Array]:
        return self._variants[self.states["table"]["players"][row]], self.states[row : row + 1], self.history(row)

    def view(self, row: int, seat: int) -> View:
        return View(*self._position(row), seat)

    def game(self, row: int) -> Game:
        return Game.from_state(*self._position(row))
