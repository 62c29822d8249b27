"""`Episodes`: one learner in each game of a batch. The Gymnasium and SB3 environments are faces of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch.batch import NO_SCRIPT, Batch
from cluedo_env.batch.core import MAX_GAMES
from cluedo_env.batch.lineup import Opponents, build_lineup, table_sizes
from cluedo_env.batch.records import CALLER, FINISHED
from cluedo_env.batch.shaping import shaping_term
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags, hidden_size
from cluedo_env.envs.guard import Guard
from cluedo_env.envs.inputs import GAME_KEYWORDS, encoding_from, rules_from
from cluedo_env.envs.rewards import Reward, Transition, users_reward
from cluedo_env.envs.step_kernel import StepResults, step_games
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.rules.deal import build_script
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.rules import Rules

Array = np.ndarray
ADJUSTABLE = {"shaping": False, "gamma": 1.0, "on_illegal": "forfeit", "reward": None, "opponents": "logician"}
"""The keywords that can change while games run, with their defaults."""
KEYWORDS = (*GAME_KEYWORDS, *ADJUSTABLE, "threads")


class Start(NamedTuple):
    """How games begin: an array of one SCRIPT, and of one LINEUP."""

    script: Array
    lineup: Array


class Episodes:
    """A call that refuses its input changes nothing. After any other error, only `reset` works."""

    observations: Array
    masks: Array

    def __init__(self, count: int, **keywords: Any) -> None:
        if wrong_case := checks.fields(keywords, "the environment's keywords", [], KEYWORDS).keys() - keywords:
            raise CluedoError(f"keywords are written in lower case, as {brief(min(wrong_case))}")
        self.count = checks.whole(count, "num_envs", 1, MAX_GAMES)
        self.guard = Guard(self.count)
        sizes = table_sizes(keywords["players"])[: self.count] if "players" in keywords else []
        self.rules = rules_from(keywords | ({"players": min(sizes)} if sizes else {}))
        self.encoding = encoding_from(keywords)
        with self.guard.enough_memory():
            players = np.resize(sizes or self.rules.players, self.count)
            self.batch = Batch(self.rules, players, keywords.get("threads", 1))
        self.batch.skip_forced(self.encoding)
        for name, default in ADJUSTABLE.items():
            self.adjust(name, keywords.get(name, default))
        self.layout, size, actions = self.batch.encoded_form(self.encoding)
        self.sizes = size, actions
        self.observation_space = spaces.Box(-1.0, 1.0, (size,), np.float32)
        self.state_space = spaces.Box(-1.0, 1.0, (hidden_size(self.rules) + size,), np.float32)
        self.action_space: spaces.Discrete = spaces.Discrete(actions)
        self.is_seeded = False

    def adjust(self, name: str, value: Any) -> None:
        """Set one of ADJUSTABLE."""
        if name == "shaping":
            self.shaping = checks.flag(value, name)
        elif name == "gamma":
            self.gamma = checks.number(value, name, 0, 1)
        elif name == "on_illegal":
            self.on_illegal = checks.choice(value, name, ["forfeit", "raise"])
        elif name == "opponents":
            self.set_opponents(value)
        elif value is None or callable(value):
            self.reward: Reward | None = value
        else:
            raise CluedoError(f"reward must be a function of a Transition, not {brief(value)}")

    def set_opponents(self, opponents: Opponents) -> None:
        self._usual_start = Start(NO_SCRIPT, build_lineup(self.batch, opponents))
        self.opponents = opponents

    def seed(self, seeds: Any, rows: Any = slice(None)) -> None:
        states = self.batch.states
        states["seed"][rows], states["episode"][rows] = seeds, 0
        self.is_seeded = True

    def seeds(self) -> tuple[int, ...]:
        return tuple(self.batch.states["seed"].tolist())

    def read_options(self, options: Mapping[str, Any] | None) -> Start:
        if not options:
            return self._usual_start
        fixed = checks.fields(options, "reset's options", [], ["deal", "seat", "first", "characters"])
        lineup = self._usual_start.lineup
        if (seat := fixed.pop("seat", None)) is not None:
            lineup = lineup.copy()
            lineup["learner"] = checks.whole(seat, "seat", 0, self.rules.players - 1)
        if fixed and (self.batch.states["table"]["players"] != self.rules.players).any():
            raise CluedoError("a deal, first seat or characters fit one table size; give players one number")
        return Start(build_script(self.rules, **fixed), lineup)

    def reset(self, start: Start, rows: Array | None = None) -> None:
        """Begin all games, or some. Call it inside the `guard`."""
        if rows is not None:
            self.observations = self.observations.copy()  # the caller has the old array
            return self.restart(rows, start)
        self.batch.deal(self.batch.rows, *start)
        self.observations, self.masks, reports = self.batch.observe(self.batch.rows, self.encoding, True)
        self._entropy = reports["entropy"]

    def restart(self, rows: Array, start: Start | None = None) -> None:
        """Replace some games, in the current `observations` and `masks` too. Call it inside the `guard`."""
        self.batch.deal(rows, *(start or self._usual_start))
        self.observations[rows], self.masks[rows], reports = self.batch.observe(rows, self.encoding, True)
        self._entropy = self._entropy.copy()  # the last Transition has the old array
        self._entropy[rows] = reports["entropy"]

    def refuse_illegal(self, choices: Array, as_given: Sequence[object] | Array, ignored: Array | None = None) -> None:
        illegal = self.batch.translate(self.batch.rows, choices, self.encoding)[0] == ILLEGAL
        for row in np.flatnonzero(illegal if ignored is None else illegal & ~ignored).tolist():
            raise IllegalActionError(f"action {as_given[row]} is not legal in game {row}; choose from its mask")

    def step(self, choices: NDArray[np.int64], renewed: Array | None = None) -> tuple[Transition, Array]:
        """Play the learners' choices and then the rivals'. Call it inside the `guard`.

        Games that end stay as they ended. Those flagged as `renewed` begin anew in place of a step.
        """
        played = choices
        if renewed is not None:
            self.batch.deal(np.flatnonzero(renewed), *self._usual_start)
            played = np.where(renewed, ILLEGAL, choices)
        before, entropy = self.observations, self._entropy
        illegal, *_, reports = self._play(played)
        if renewed is not None:
            illegal[renewed] = False
        self._entropy = reports["entropy"]
        step = Transition(
            observation=before,
            action=choices,
            next_observation=self.observations,
            won=reports["won"],
            eliminated=reports["eliminated"],
            illegal=illegal,
            terminated=reports["terminated"] | illegal,
            truncated=reports["truncated"],
            entropy=entropy,
            next_entropy=self._entropy,
            turn=reports["turn"],
        )
        rewards = step.won.astype(np.float64) if self.reward is None else users_reward(self.reward, step)
        if self.shaping:
            rewards += shaping_term(entropy, step.next_entropy, step.terminated, self.gamma)
        if renewed is not None:
            rewards[renewed] = 0
        return step, rewards

    def _play(self, choices: NDArray[np.int64]) -> StepResults:
        results = StepResults.empty(self.count, *self.sizes)
        if self.batch.run(step_games, (self.encoding.array, self.layout), self.batch.rows, choices, *results):
            self.finish_in_python(results)
        self.observations, self.masks = results.observations, results.masks
        return results

    def finish_in_python(self, results: StepResults) -> None:
        """Play on and observe the games that `step_games` left waiting."""
        rows = np.flatnonzero((results.waits != CALLER) & (results.waits != FINISHED))
        results.waits[rows] = self.batch.play_on(rows)
        results.observations[rows], results.masks[rows], results.reports[rows] = self.batch.observe(
            rows, self.encoding, True
        )

    def rivals(self, rows: Array) -> list[list[object]]:
        """For each game, the rivals from the learner's left, as they were given."""
        seatings, players = self.batch.seatings[rows], self.batch.states["table"]["players"][rows]
        seats = (seatings["learner"][:, None] + np.arange(1, MAX_SEATS)) % players[:, None]
        names = self.batch.names()[seatings["slot"][np.arange(len(rows))[:, None], seats]]
        return [each[: size - 1] for each, size in zip(names.tolist(), players.tolist(), strict=True)]

    def checked_row(self, index: object) -> int:
        self.guard.require_usable()
        return checks.whole(index, "the game's index", 0, self.count - 1)

    def rules_of(self, row: int) -> Rules:
        return self.rules.with_players(int(self.batch.states["table"]["players"][row]))

    def view(self, index: int) -> View:
        row = self.checked_row(index)
        return self.batch.view(row, int(self.batch.seatings["learner"][row]))

    def game(self, index: int) -> Game:
        return self.batch.game(self.checked_row(index))

    def events(self) -> tuple[NDArray[np.int16], Array]:
        self.guard.require_usable()
        with self.guard.enough_memory():
            return self.batch.events(self.batch.rows, as_learner=True)

    def envelopes(self) -> Array:
        """The envelope's part of `state`, at a small part of the cost."""
        self.guard.require_usable()
        return envelope_flags(self.rules, self.batch.states)

    def state(self) -> Array:
        """Who holds each card, what each seat has been shown, and then the learner's observation."""
        self.guard.require_usable()
        with self.guard.enough_memory():
            hidden = hidden_flags(self.rules, self.batch.states, self.batch.seatings["learner"])
            return np.hstack([hidden, self.observations], dtype=np.float32)
