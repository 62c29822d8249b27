"""`Batch`: many games, and the agents at their seats. Everything batched runs on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.records import CALLER, FINISHED, HISTORY_FULL, LINEUP, MAX_SLOTS
from cluedo_env.batch.seated import Failure, Seated, Supply
from cluedo_env.errors import CluedoError
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.rules import Rules

Array = np.ndarray
NO_SCRIPT, NO_LINEUP = np.zeros(1, SCRIPT), np.zeros(1, LINEUP)
_MOST_REDEALS = 1000


class Batch(BatchCore):
    """`on_error(row, seat, error)` hears of a Python agent's failure, and must give the seat another slot."""

    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        super().__init__(rules, players, threads)
        self.on_error: Failure | None = None
        self._seated: dict[int, Seated] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for slot, seated in self._seated.items():
            self.arrays.slots[slot] = seated.traits.slot(seated.agent)[0]

    def slot_for(self, given: object) -> int:
        """The slot for a name or a live agent, made if it is new."""
        for slot, seated in self._seated.items():
            if seated.given is given or (isinstance(given, str) and seated.given == given):
                return slot
        return self.add_agent(given)

    def add_agent(self, given: object, supply: Supply | None = None) -> int:
        """A new slot. With `supply`, the agent only shows how to ask the instances that play."""
        seated = Seated(given, self, supply)
        slot = next((free for free in range(CALLER + 1, MAX_SLOTS) if free not in self._seated), CALLER)
        if slot == CALLER:
            raise CluedoError(f"at most {MAX_SLOTS - 1} different agents can be in play at once; name fewer")
        self.arrays.slots[slot] = seated.traits.slot(seated.agent)[0]
        self._seated[slot] = seated
        return slot

    def drop_idle_agents(self, keep: set[int]) -> None:
        for slot in self._seated.keys() - keep - set(np.unique(self.seatings["slot"]).tolist()):
            del self._seated[slot]

    def names(self) -> Array:
        """By slot, each agent as it was given."""
        names = np.full(MAX_SLOTS, None)
        for slot, seated in self._seated.items():
            names[slot] = seated.given
        return names

    def deal(self, rows: Array, script: Array, lineup: Array) -> None:
        """Begin games, and play on to the caller's first choice. A game that ends before it is dealt again."""
        for _ in range(_MOST_REDEALS):
            self.begin(rows, script, lineup)
            rows = rows[self.play_on(rows) != CALLER]
            if not len(rows):
                return
        raise CluedoError("games keep ending before the learner's first choice; raise max_turns")

    def begin(self, rows: Array, script: Array = NO_SCRIPT, lineup: Array = NO_LINEUP) -> None:
        self.run(kernels.begin, (script, lineup), rows)
        for slot, seated in list(self._seated.items()):  # a failure may add a stand-in
            if seated.hears_of_new_games:
                indices, seats = np.nonzero(self.seatings["slot"][rows] == slot)
                taken = seats < self.states["table"]["players"][rows[indices]]
                seated.begin(self, rows[indices[taken]], seats[taken], self._fail)

    def _fail(self, row: int, seat: int, error: BaseException) -> None:
        if self.on_error is None:
            raise error
        self.on_error(row, seat, error)

    def play_on(self, rows: Array) -> Array:
        """Let the agents play until each game is FINISHED or waits for the CALLER, and say which."""
        every_row = rows
        result = waits = np.empty(len(rows), np.int64)
        places = None
        while self.run(kernels.advance, (), rows, waits):
            if places is not None:
                result[places] = waits
            if (waits == HISTORY_FULL).any():
                self.lengthen_histories()
            for slot in np.unique(waits[waits > CALLER]).tolist():
                self._seated[slot].serve(self, rows[waits == slot], self._fail)
            busy = np.flatnonzero((waits > CALLER) | (waits == HISTORY_FULL))
            rows = rows[busy]
            waits = waits[busy]
            places = busy if places is None else places[busy]
        if places is not None:
            result[places] = waits
        self.announce_ends(every_row[result == FINISHED])
        return result

    def announce_ends(self, rows: Array) -> None:
        """These games are over, or will not be played on. Each agent that listens hears so once."""
        for seated in list(self._seated.values()):
            if seated.traits.hears_game_over:
                seated.end(self, rows, self._fail)
