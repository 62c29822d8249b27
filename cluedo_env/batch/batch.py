"""`Batch`: many games, and the agents at their seats. Everything batched runs on it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numba
import numpy as np

from cluedo_env import checks
from cluedo_env.batch import kernels
from cluedo_env.batch.core import BatchCore, Results
from cluedo_env.batch.records import CALLER, FINISHED, HISTORY_FULL, LEARNER, LINEUP, MAX_SLOTS
from cluedo_env.batch.seated import Failure, Seated
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import CluedoError, enough_memory
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.cards import MAX_SEATS, NOBODY
from cluedo_env.variant.rules import Rules

Array = np.ndarray
Opponents = Any
"""A name or live agent, a dict of weights for those, or a list with one of these for each rival seat."""
NO_SCRIPT = np.zeros(1, SCRIPT)
NO_LINEUP = np.zeros(1, LINEUP)


class Batch(BatchCore):
    """Many games, with an agent or the caller at each seat. Each agent has a number, which is called its *slot*.

    Compiled agents play inside the kernels. The batch returns to Python only for the other agents and for the caller.

    Attributes:
        on_error: Called as `on_error(row, seat, error)` when a Python agent fails, and must then give the seat another
            slot. Without it, the error is raised.
    """

    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        super().__init__(rules, players, threads)
        self.on_error: Failure | None = None
        self._seated: dict[int, Seated] = {}
        self._has_listeners = False
        self._step_kernel: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step_kernel": None}  # machine code cannot travel

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for slot, seated in self._seated.items():
            self.arrays.slots[slot] = seated.slot()[0]

    def skip_forced(self, encoding: Encoding) -> None:
        """Ask the caller only where it has a choice in this action space."""
        self.arrays.slots["skips_forced"][CALLER] = True
        self.arrays.slots["encoding"][CALLER] = encoding.array[0]
        layout, _, _ = self.encoded_form(encoding)
        self._encoding = encoding
        self._asked_in = encoding.array, layout

    def slot_for(self, given: object) -> int:
        """Return the slot of a name or a live agent, and make one if the agent is new."""
        for slot, seated in self._seated.items():
            if seated.given is given or (isinstance(given, str) and seated.given == given):
                return slot
        return self.add_agent(given)

    def add_agent(self, given: object, tables: Array | None = None) -> int:
        """Give an agent a new slot, and return that. The arguments are those of `Seated`."""
        seated = Seated(given, self, tables)
        slot = next((free for free in range(CALLER + 1, MAX_SLOTS) if free not in self._seated), CALLER)
        if slot == CALLER:
            raise CluedoError(f"at most {MAX_SLOTS - 1} different agents can be in play at once; name fewer")
        self.arrays.slots[slot] = seated.slot()[0]
        self._seated[slot] = seated
        self._has_listeners |= seated.traits.hears_game_over
        return slot

    def lineup(self, opponents: Opponents, with_caller: bool = False) -> Array:
        """Turn the `opponents` keyword into an array of one LINEUP. `with_caller` lets None stand for the caller.

        Agents that are in neither the lineup nor a running game are closed, and lose their slots.
        """
        one_draw = not isinstance(opponents, list | tuple)
        rivals = int(self.states["table"]["players"].max()) - 1
        if not one_draw and len(opponents) != rivals:
            raise CluedoError(f"opponents lists {len(opponents)} agents; give {rivals}, one for each other seat")
        entries = [opponents] if one_draw else opponents
        weights = np.array([self._weights_by_slot(entry, with_caller) for entry in entries])

        in_use = np.union1d(weights.nonzero()[1], self.seatings["slot"])
        for slot in self._seated.keys() - set(in_use.tolist()):
            self._seated.pop(slot).close()

        sums = weights.cumsum(axis=1)
        lineups = np.zeros(1, LINEUP)
        lineups["in_use"] = True
        lineups["learner"] = NOBODY
        lineups["one_draw"] = one_draw
        lineups["bounds"][0, : MAX_SEATS if one_draw else rivals] = sums / sums[:, -1:]
        return lineups

    def _weights_by_slot(self, entry: object, with_caller: bool) -> Array:
        """Read one agent, or a dict from agents to weights."""
        by_agent = entry.items() if isinstance(entry, Mapping) else [(entry, 1)]
        weights = np.zeros(MAX_SLOTS)
        for agent, weight in by_agent:
            slot = CALLER if agent is None and with_caller else self.slot_for(agent)
            weights[slot] += checks.number(weight, "an opponent's weight", 0, 1e12)
        if not weights.any():
            raise CluedoError("no opponent has any weight; give at least one a weight above 0")
        return weights

    def names(self) -> Array:
        """Return each slot's agent, as it was given."""
        names = np.full(MAX_SLOTS, None)
        for slot, seated in self._seated.items():
            names[slot] = seated.given
        return names

    def asked(self) -> Array:
        """By [row, seat], whether a Python agent has been asked there. This serves batches that deal each row once."""
        return np.any([seated.asked for seated in self._seated.values()], axis=0)

    def begin(self, rows: Array, script: Array = NO_SCRIPT, lineup: Array = NO_LINEUP) -> None:
        """Deal the next game of each row's seed, in place of the one that is there."""
        self.announce_ends(rows)
        self.run(kernels.begin, (script, lineup), rows)
        for slot, seated in list(self._seated.items()):  # a failure may add a stand-in
            if seated.hears_of_new_games:
                indices, seats = np.nonzero(self.seatings["slot"][rows] == slot)
                taken = seats < self.states["table"]["players"][rows[indices]]
                seated.begin(self, rows, rows[indices[taken]], seats[taken], self._fail)

    def _fail(self, row: int, seat: int, error: BaseException) -> None:
        if self.on_error is None:
            raise error
        self.on_error(row, seat, error)

    def step(self, rows: Array, choices: Array, results: Results) -> None:
        """Play each learner's choice and then its rivals, and observe it in the encoding that `skip_forced` was given.

        `rows` and `choices` must be contiguous arrays of int64, and `results` come from `empty_results`. Nothing checks
        this: the kernel is called by its machine code, since Numba's check costs more than the step of one game.
        """
        if self._step_kernel is None:
            arguments = self.arrays, thread_scratch(), *self._asked_in, rows, choices, *results
            self._step_kernel = kernels.step.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
        observations, masks, reports = results
        pending = self.run(self._step_kernel, self._asked_in, rows, choices, observations, masks, reports)
        if pending:  # some games stopped at a Python agent, or at a full history
            late = np.flatnonzero(reports["pending"])
            self.play_on(rows[late])
            observations[late], masks[late], reports[late] = self.observe(rows[late], self._encoding, LEARNER)
        if self._has_listeners:
            self.announce_ends(rows[reports["terminated"] | reports["truncated"]])

    def play_on(self, rows: Array) -> Array:
        """Let the agents play until each game is FINISHED or waits for the CALLER, and return which for each."""
        waits = np.empty(len(rows), np.int64)
        busy = np.arange(len(rows))
        while len(busy):
            now = np.empty(len(busy), np.int64)
            self.run(kernels.advance, (), rows[busy], now)
            waits[busy] = now
            if (now == HISTORY_FULL).any():
                self.lengthen_histories()
            for slot in np.unique(now[now > CALLER]).tolist():
                self._seated[slot].serve(self, rows[busy[now == slot]], self._fail)
            busy = busy[(now != CALLER) & (now != FINISHED)]
        self.announce_ends(rows[waits == FINISHED])
        return waits

    def announce_ends(self, rows: Array) -> None:
        """Call `game_over` once on each agent that has it, for games that are over or are being abandoned."""
        if not self._has_listeners:
            return
        for seated in list(self._seated.values()):
            if seated.traits.hears_game_over:
                seated.end(self, rows, self._fail)

    def close(self) -> None:
        """End the programs that agents run."""
        for seated in self._seated.values():
            seated.close()


class Guard:
    """A context manager around every change to the games.

    Any error inside it, even Ctrl-C, may leave the games half changed. They are then unusable until a reset.
    """

    def __init__(self, games: int) -> None:
        self._games = games
        self._problem: str | None = "the environment has no game yet; call reset() first"

    def require_usable(self) -> None:
        """Raise unless the last change to the games was completed."""
        if self._problem:
            raise CluedoError(self._problem)

    def enough_memory(self) -> AbstractContextManager[None]:
        """Return a context that turns a failed allocation into an error that names the batch's size."""
        return enough_memory(f"a batch of {self._games:,} games")

    def __enter__(self) -> None:
        self._problem = "an error broke off the last step or reset, so the games cannot go on; call reset()"

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self._problem = None
        elif isinstance(error, MemoryError | OSError):
            with self.enough_memory():
                raise error
