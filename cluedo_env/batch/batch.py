"""`Batch`: many games, and the agents at their seats. Everything batched runs on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.agents import ArrayAgent, CompiledAgent
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.records import CALLER, HISTORY_FULL, LINEUP, MAX_DRIVERS
from cluedo_env.batch.seated import Failure, Seated, Supply
from cluedo_env.errors import CluedoError
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.rules import Rules

Array = np.ndarray
NO_SCRIPT, NO_LINEUP = np.zeros(1, SCRIPT), np.zeros(1, LINEUP)
_MOST_REDEALS = 1000


class Batch(BatchCore):
    """`on_error(row, seat, error)` hears of a Python agent's failure, and must give the seat another driver."""

    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        super().__init__(rules, players, threads)
        self.on_error: Failure | None = None
        self._seated: dict[int, Seated] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for driver, seated in self._seated.items():
            if isinstance(seated.agent, CompiledAgent):
                self.arrays.drivers[driver] = seated.agent.driver()[0]

    def driver_for(self, given: object) -> int:
        """The driver for a name or a live agent, made if it is new."""
        for driver, seated in self._seated.items():
            if seated.given is given or (isinstance(given, str) and seated.given == given):
                return driver
        return self.add_agent(given)

    def add_agent(self, given: object, supply: Supply | None = None) -> int:
        """A new driver. With `supply`, the agent only shows how to ask the instances that play."""
        seated = Seated(given, self, supply)
        driver = next((free for free in range(CALLER + 1, MAX_DRIVERS) if free not in self._seated), CALLER)
        if driver == CALLER:
            raise CluedoError(f"at most {MAX_DRIVERS - 1} different agents can be in play at once; name fewer")
        agent = seated.agent
        self.arrays.drivers[driver] = agent.driver()[0] if isinstance(agent, CompiledAgent | ArrayAgent) else 0
        self._seated[driver] = seated
        return driver

    def drop_idle_agents(self, keep: set[int]) -> None:
        for driver in self._seated.keys() - keep - set(np.unique(self.seatings["driver"]).tolist()):
            del self._seated[driver]

    def names(self) -> Array:
        """By driver, each agent as it was given."""
        names = np.full(MAX_DRIVERS, None)
        for driver, seated in self._seated.items():
            names[driver] = seated.given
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
        for driver, seated in list(self._seated.items()):  # a failure may add a stand-in
            if seated.hears_of_new_games:
                indices, seats = np.nonzero(self.seatings["driver"][rows] == driver)
                taken = seats < self.states["table"]["players"][rows[indices]]
                seated.begin(self, rows[indices[taken]], seats[taken], self._fail)

    def _fail(self, row: int, seat: int, error: BaseException) -> None:
        if self.on_error is None:
            raise error
        self.on_error(row, seat, error)

    def play_on(self, rows: Array) -> Array:
        """Let the agents play until each game is FINISHED or waits for the CALLER, and say which."""
        result = waits = np.empty(len(rows), np.int64)
        places = None
        while self.run(kernels.advance, (), rows, waits):
            if places is not None:
                result[places] = waits
            if (waits == HISTORY_FULL).any():
                self.lengthen_histories()
            for driver in np.unique(waits[waits > CALLER]).tolist():
                self._seated[driver].serve(self, rows[waits == driver], self._fail)
            busy = np.flatnonzero((waits > CALLER) | (waits == HISTORY_FULL))
            rows = rows[busy]
            waits = waits[busy]
            places = busy if places is None else places[busy]
        if places is not None:
            result[places] = waits
        return result
