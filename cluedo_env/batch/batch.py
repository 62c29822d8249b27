"""`Batch`: many games in flat arrays, and the agents at their seats. Everything batched runs on it."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.batch import kernels
from cluedo_env.batch.agents import Agent, ArrayAgent, CompiledAgent, find_agent
from cluedo_env.batch.records import CALLER, DRIVER, HISTORY_FULL, LINEUP, MAX_DRIVERS, REPORT, SEATING
from cluedo_env.batch.threads import MAX_THREADS, spread
from cluedo_env.beliefs.scratch import BELIEFS
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import Game
from cluedo_env.game.view import View
from cluedo_env.rules.chance import derive_seed
from cluedo_env.rules.history import CODE
from cluedo_env.rules.state import SCRIPT, STATE
from cluedo_env.variant.cards import MAX_SEATS, NOBODY
from cluedo_env.variant.notation import action_number
from cluedo_env.variant.rules import Rules

Array = np.ndarray
MAX_GAMES = 1_000_000
NO_SCRIPT, NO_LINEUP = np.zeros(1, SCRIPT), np.zeros(1, LINEUP)
_FULL = Encoding()


class Batch:
    """`on_error(row, seat, error)` hears of a Python agent's failure, and must give the seat another driver."""

    def __init__(self, rules: Rules, players: Sequence[int], threads: int = 1) -> None:
        count = len(players)
        self.rules = rules
        self.threads = checks.whole(threads, "threads", 1, MAX_THREADS)
        self.rows = np.arange(count)
        self.states = np.zeros(count, STATE)
        self.states["table"]["players"] = players
        self.seatings = np.zeros(count, SEATING)
        self.seatings["learner"] = NOBODY
        self.on_error: Callable[[int, int, Exception], None] | None = None
        self._variants = {n: rules if n == rules.players else replace(rules, players=n) for n in set(players)}
        self._setting = rules.setting
        self._beliefs = np.zeros((count, MAX_SEATS), BELIEFS)
        self._histories = np.zeros((count, 128), CODE)
        self._drivers = np.zeros(MAX_DRIVERS, DRIVER)
        self._widths: dict[Encoding, int] = {}
        self._agents: dict[int, Agent] = {}
        self._names: dict[int, object] = {}
        self._copies: dict[int, dict[tuple[int, int], Any]] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for driver, agent in self._agents.items():
            if isinstance(agent, CompiledAgent):
                self._drivers[driver] = agent.driver()[0]

    def _run(self, kernel: Any, shared: Sequence[Any], *by_row: Array) -> int:
        arrays = self._setting, self.states, self._beliefs, self._histories, self.seatings, self._drivers
        return spread(kernel, self.threads, arrays, shared, by_row)

    def skip_forced(self, encoding: Encoding) -> None:
        """Ask the caller only where it has a choice in this action space."""
        self._drivers["skips_forced"][CALLER] = True
        self._drivers["encoding"][CALLER] = encoding.array[0]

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
        self._drivers[driver] = (agent.driver() if native else np.zeros(1, DRIVER))[0]  # type: ignore[attr-defined]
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

    def seed(self, seeds: Any) -> None:
        self.states["seed"], self.states["episode"] = seeds, 0

    def begin(self, rows: Array, script: Array = NO_SCRIPT, lineup: Array = NO_LINEUP) -> None:
        self._run(kernels.begin, (script, lineup), rows)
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
        while self._run(kernels.advance, (), rows, waits):
            if places is not None:
                result[places] = waits
            if (waits == HISTORY_FULL).any():
                self._histories = np.pad(self._histories, ((0, 0), (0, self._histories.shape[1] // 2)))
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
        self._run(kernels.draw_fractions, (), rows, luck)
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
        self._play_checked(agent, rows, [action_number(self.rules.floor_plan, action) for action in actions], _FULL)

    def _play_checked(self, agent: Agent, rows: Array, choices: Any, encoding: Encoding) -> None:
        actions, illegal = self.translate(rows, choices, encoding)
        if illegal:
            choice = int(choices[int(np.argmax(actions == ILLEGAL))])
            text = dict(enumerate(encoding.texts(self.rules))).get(choice, choice)
            raise IllegalActionError(
                f"{type(agent).__name__} played {text!r}, which is not legal; choose from the legal actions"
            )
        self.apply(rows, actions)

    def translate(self, rows: Array, choices: Any, encoding: Encoding) -> tuple[Array, int]:
        """The engine's action or ILLEGAL for each choice, and how many are illegal."""
        choices = np.asarray(choices)
        if choices.dtype.kind not in "iu" or choices.shape != rows.shape:
            raise IllegalActionError(
                f"give {len(rows)} whole numbers, one for each game, not {brief(choices.tolist())}"
            )
        actions = np.empty(len(rows), np.int64)
        return actions, self._run(kernels.translate, (encoding.array,), rows, choices.astype(np.int64), actions)

    def apply(self, rows: Array, actions: Array) -> None:
        """Play translated actions. `play_on` must follow, since it keeps room in the history."""
        self._run(kernels.apply, (), rows, actions)

    def action_count(self, encoding: Encoding) -> int:
        if encoding not in self._widths:
            self._widths[encoding] = len(encoding.texts(self.rules))
        return self._widths[encoding]

    def observe(self, rows: Array, encoding: Encoding, as_learner: bool = False) -> tuple[Array, Array, Array]:
        """New arrays of observations, masks and reports."""
        observations = np.empty((len(rows), encoding.observation_size), np.float32)
        masks = np.empty((len(rows), self.action_count(encoding)), bool)
        reports = np.empty(len(rows), REPORT)
        self._run(kernels.observe, (encoding.array, as_learner), rows, observations, masks, reports)
        return observations, masks, reports

    def history(self, row: int) -> Array:
        return self._histories[row, : self.states["table"]["steps"][row]]

    def _position(self, row: int) -> tuple[Rules, Array, Array]:
        return self._variants[self.states["table"]["players"][row]], self.states[row : row + 1], self.history(row)

    def view(self, row: int, seat: int) -> View:
        return View(*self._position(row), seat, Game._from_state)

    def game(self, row: int) -> Game:
        return Game._from_state(*self._position(row))
