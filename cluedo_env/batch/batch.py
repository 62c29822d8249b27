"""`Batch`: many games, and the agents at their seats. Everything batched runs on it."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.agents import Agent, ArrayAgent, CompiledAgent, find_agent
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.records import CALLER, DRIVER, HISTORY_FULL, LINEUP, MAX_DRIVERS
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import CluedoError, IllegalActionError
from cluedo_env.rules.chance import derive_seed
from cluedo_env.rules.state import SCRIPT
from cluedo_env.variant.notation import action_number
from cluedo_env.variant.rules import Rules

Array = np.ndarray
NO_SCRIPT, NO_LINEUP = np.zeros(1, SCRIPT), np.zeros(1, LINEUP)
_FULL = Encoding()
_MOST_REDEALS = 1000


class Batch(BatchCore):
    """`on_error(row, seat, error)` hears of a Python agent's failure, and must give the seat another driver."""

    def __init__(self, rules: Rules, players: Sequence[int] | Array, threads: int = 1) -> None:
        super().__init__(rules, players, threads)
        self.on_error: Callable[[int, int, Exception], None] | None = None
        self._agents: dict[int, Agent] = {}
        self._names: dict[int, object] = {}
        self._copies: dict[int, dict[tuple[int, int], Any]] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for driver, agent in self._agents.items():
            if isinstance(agent, CompiledAgent):
                self.arrays.drivers[driver] = agent.driver()[0]

    def driver_for(self, given: object) -> int:
        """The driver for a name or a live agent, made if it is new."""
        for driver, name in self._names.items():
            if name is given or (isinstance(name, str) and name == given):
                return driver
        agent = find_agent(given)
        if isinstance(agent, ArrayAgent):
            agent.check_rules(self.rules)
        driver = next((free for free in range(CALLER + 1, MAX_DRIVERS) if free not in self._agents), CALLER)
        if driver == CALLER:
            raise CluedoError(f"at most {MAX_DRIVERS - 1} different agents can be in play at once; name fewer")
        native = isinstance(agent, CompiledAgent | ArrayAgent)
        self.arrays.drivers[driver] = (agent.driver() if native else np.zeros(1, DRIVER))[0]  # type: ignore[attr-defined]
        self._agents[driver], self._names[driver] = agent, given
        if not native and hasattr(agent, "reset"):
            self._copies[driver] = {}
        return driver

    def drop_idle_agents(self, keep: set[int]) -> None:
        for driver in self._agents.keys() - keep - set(np.unique(self.seatings["driver"]).tolist()):
            del self._agents[driver], self._names[driver]
            self._copies.pop(driver, None)

    def name_of(self, driver: int) -> object:
        return self._names[driver]

    def names(self) -> Array:
        """By driver, each agent as it was given."""
        names = np.full(MAX_DRIVERS, None)
        for driver, name in self._names.items():
            names[driver] = name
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
        for driver in self._copies:
            for index, seat in np.argwhere(self.seatings["driver"][rows] == driver).tolist():
                if seat < self.states["table"]["players"][rows[index]]:
                    self._guarded(self._reset_agent, driver, int(rows[index]), seat)

    def _reset_agent(self, driver: int, row: int, seat: int) -> None:
        agent = self._agents[driver]
        copies = self._copies[driver]
        name = self._names[driver]
        if (row, seat) not in copies:
            # An agent that is told of new games has a memory, so games must not share it.
            if hasattr(agent, "act_batch") or not copies:
                copies[row, seat] = agent
            else:
                copies[row, seat] = copy.copy(agent) if name is agent else find_agent(name)
        purpose = f"seat {seat}, salt {self.seatings['salt'][row]}"
        rng = np.random.default_rng(derive_seed(int(self.states["key"][row]), purpose))
        copies[row, seat].reset(seat, rng)

    def _guarded(self, task: Callable[[int, int, int], None], driver: int, row: int, seat: int) -> None:
        try:
            task(driver, row, seat)
        except (Exception, SystemExit) as error:
            if self.on_error is None:
                raise
            self.on_error(row, seat, error if isinstance(error, Exception) else RuntimeError("it called exit"))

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
                self._serve(driver, rows[waits == driver])
            busy = np.flatnonzero((waits > CALLER) | (waits == HISTORY_FULL))
            rows = rows[busy]
            waits = waits[busy]
            places = busy if places is None else places[busy]
        if places is not None:
            result[places] = waits
        return result

    def _serve(self, driver: int, rows: Array) -> None:
        agent, seats = self._agents[driver], self.states["table"]["to_move"][rows].tolist()
        try:
            if isinstance(agent, ArrayAgent):
                return self._ask_arrays(agent, rows)
            if hasattr(agent, "act_batch"):
                views = [self.view(row, seat) for row, seat in zip(rows.tolist(), seats, strict=True)]
                return self._play_for(agent, rows, agent.act_batch(views))
        except Exception:
            if self.on_error is None:
                raise
            # Ask again game by game, so that only the game with the fault is lost.
        for row, seat in zip(rows.tolist(), seats, strict=True):
            self._guarded(self._ask_one, driver, row, seat)

    def _ask_arrays(self, agent: ArrayAgent, rows: Array) -> None:
        encoding = Encoding(agent.actions, agent.beliefs)
        luck = np.empty(len(rows), np.float32)
        self.run(kernels.draw_fractions, (), rows, luck)
        observations, masks, _ = self.observe(rows, encoding)
        self._play_checked(agent, rows, agent.act_arrays(observations, masks, luck), encoding)

    def _ask_one(self, driver: int, row: int, seat: int) -> None:
        agent: Any = self._copies[driver][row, seat] if driver in self._copies else self._agents[driver]
        rows = self.rows[row : row + 1]
        if isinstance(agent, ArrayAgent):
            return self._ask_arrays(agent, rows)
        view = self.view(row, seat)
        self._play_for(agent, rows, agent.act_batch([view]) if hasattr(agent, "act_batch") else [agent.act(view)])

    def _play_for(self, agent: Agent, rows: Array, actions: Sequence[object]) -> None:
        self._play_checked(agent, rows, [action_number(self.rules, action) for action in actions], _FULL)

    def _play_checked(self, agent: Agent, rows: Array, choices: Any, encoding: Encoding) -> None:
        actions, illegal = self.translate(rows, choices, encoding)
        if illegal:
            choice = int(choices[int(np.argmax(actions == ILLEGAL))])
            table = encoding.action_table(self.rules)
            text = table[choice].text if 0 <= choice < len(table) else choice
            raise IllegalActionError(
                f"{type(agent).__name__} played {text!r}, which is not legal; choose from the legal actions"
            )
        self.apply(rows, actions)
