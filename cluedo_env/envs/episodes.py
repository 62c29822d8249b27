"""`Episodes`: one learner in each game of a batch. The Gymnasium and SB3 environments are thin faces of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch.batch import NO_SCRIPT, Batch, Guard, Opponents
from cluedo_env.batch.core import MAX_GAMES, Results, table_sizes
from cluedo_env.batch.records import NO_CHOICE
from cluedo_env.batch.rewards import Rewards
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags, hidden_size
from cluedo_env.envs.inputs import GAME_KEYWORDS, encoding_from, rules_from
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import render
from cluedo_env.rules.deal import build_script
from cluedo_env.variant.cards import MAX_SEATS

Array = np.ndarray
Start = tuple[Array, Array]
"""How games begin: an array of one SCRIPT, and of one LINEUP."""
ADJUSTABLE = {"shaping": False, "gamma": 1.0, "on_illegal": "forfeit", "reward": None, "opponents": "logician"}
"""The keywords that can change while games run, with their defaults."""
KEYWORDS = (*GAME_KEYWORDS, *ADJUSTABLE, "threads")


class Episodes:
    """Change the games only inside the `guard`, and refuse bad input before that, so that it changes nothing."""

    observations: Array
    masks: Array
    reports: Array
    on_illegal: str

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
        self.rewards = Rewards()
        for name, default in ADJUSTABLE.items():
            self.adjust(name, keywords.get(name, default))
        _, size, actions = self.batch.encoded_form(self.encoding)
        self.observation_space: spaces.Space = spaces.Box(-1.0, 1.0, (size,), np.float32)
        self.state_space = spaces.Box(-1.0, 1.0, (hidden_size(self.rules) + size,), np.float32)
        self.action_space: spaces.Space = spaces.Discrete(actions)
        self.is_seeded = False

    def adjust(self, name: str, value: Any) -> None:
        """Set one of ADJUSTABLE, which is then also an attribute."""
        if name == "opponents":
            self._lineup = self.batch.lineup(value)
        elif name == "on_illegal":
            value = checks.choice(value, name, ["forfeit", "raise"])
        else:
            now = self.rewards
            self.rewards = Rewards(**{"reward": now.reward, "shaping": now.shaping, "gamma": now.gamma, name: value})
        setattr(self, name, value)

    def seed(self, seeds: Any, rows: Any = slice(None)) -> None:
        self.batch.seed(seeds, rows)
        self.is_seeded = True

    def read_options(self, options: Mapping[str, Any] | None) -> Start:
        if not options:
            return NO_SCRIPT, self._lineup
        fixed, lineup = (
            checks.fields(options, "reset's options", [], ["deal", "seat", "first", "characters"]),
            self._lineup,
        )
        if (seat := fixed.pop("seat", None)) is not None:
            lineup = lineup.copy()
            lineup["learner"] = checks.whole(seat, "seat", 0, self.rules.players - 1)
        if fixed and (self.batch.states["table"]["players"] != self.rules.players).any():
            raise CluedoError("a deal, first seat or characters fit one table size; give players one number")
        return build_script(self.rules, **fixed), lineup

    def reset(self, rows: Array, start: Start | None = None) -> None:
        """Begin games, and play on to each learner's first choice. Where only some begin, the arrays change in place.

        A game that is over before that choice is not dealt again, or the mean return would not be the win rate. The
        next step ignores its action and reports the end.
        """
        self.batch.begin(rows, *start or self.read_options(None))
        results = self._play(rows, np.full(len(rows), NO_CHOICE))
        if len(rows) == self.count:
            self.observations, self.masks, self.reports = results
        else:
            self.observations[rows], self.masks[rows], self.reports[rows] = results

    def _play(self, rows: Array, choices: Array) -> Results:
        results = self.batch.empty_results(len(rows), self.encoding)
        self.batch.step(rows, choices, results)
        return results

    def step(self, choices: NDArray[np.int64], renewed: Array | None = None) -> Array:
        """Play the learners' choices and then the rivals', and return the rewards. `reports` says what else happened.

        Games that end stay as they ended. Those in the rows `renewed` begin anew in place of a step, and are paid 0.
        """
        before, played = (self.observations, self.reports), choices
        if renewed is not None:
            self.batch.begin(renewed, lineup=self._lineup)
            played = choices.copy()
            played[renewed] = NO_CHOICE
        self.observations, self.masks, self.reports = self._play(self.batch.rows, played)
        if renewed is not None:
            for flag in ("won", "eliminated", "terminated", "truncated"):
                self.reports[flag][renewed] = False
        rewards = self.rewards.of(before, choices, (self.observations, self.reports))
        if renewed is not None:
            rewards[renewed] = 0
        return rewards

    def refuse_illegal(self, choices: Array, as_given: Sequence[object] | Array, ignored: Any = False) -> None:
        illegal = self.batch.translate(self.batch.rows, choices, self.encoding)[0] == ILLEGAL
        for row in np.flatnonzero(illegal & np.logical_not(ignored)).tolist():
            raise IllegalActionError(f"action {as_given[row]} is not legal in game {row}; choose from its mask")

    def rivals(self, rows: Array) -> list[list[object]]:
        """For each game, the rivals from the learner's left, as they were given."""
        seatings, players = self.batch.seatings[rows], self.batch.states["table"]["players"][rows]
        seats = (seatings["learner"][:, None] + np.arange(1, MAX_SEATS)) % players[:, None]
        names = self.batch.names()[seatings["slot"][np.arange(len(rows))[:, None], seats]]
        return [each[: size - 1] for each, size in zip(names.tolist(), players.tolist(), strict=True)]

    def envelopes(self) -> Array:
        """The envelope's part of `state`, at a small part of the cost."""
        self.guard.require_usable()
        return envelope_flags(self.rules, self.batch.states)

    def state(self, rows: slice = slice(None)) -> Array:
        """Who holds each card, what each seat has been shown, and then the learner's observation."""
        self.guard.require_usable()
        with self.guard.enough_memory():
            hidden = hidden_flags(self.rules, self.batch.states[rows], self.batch.seatings["learner"][rows])
            return np.hstack([hidden, self.observations[rows]], dtype=np.float32)


class OneGame:
    """What the single environment tells of its game. A vector environment can tell the same of each of its own."""

    def __init__(self, episodes: Episodes, row: int, render_mode: str | None) -> None:
        self._episodes, self._row, self.render_mode = episodes, row, render_mode
        self.rules = episodes.batch.rules_of(row)
        self.observation_space, self.action_space = episodes.observation_space, episodes.action_space
        self.state_space = episodes.state_space

    def _checked_row(self) -> int:
        self._episodes.guard.require_usable()
        return self._row

    def action_masks(self) -> NDArray[np.bool_]:
        row = self._checked_row()
        return self._episodes.masks[row].copy()

    def describe(self, action: int) -> str:
        return self._episodes.encoding.describe(self.rules, action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals, from the next game on."""
        self._episodes.adjust("opponents", opponents)

    def rivals(self) -> list[object]:
        """The agents from the learner's left, as they were given."""
        return self._episodes.rivals(np.array([self._checked_row()]))[0]

    def view(self) -> View:
        batch = self._episodes.batch
        return batch.view(self._checked_row(), int(batch.seatings["learner"][self._row]))

    def events(self) -> NDArray[np.int16]:
        """What the learner has seen happen, a row for each event."""
        return self.view().events()

    def state(self) -> NDArray[np.float32]:
        """The full state, for critics. A policy must not see it."""
        return self._episodes.state(slice(self._row, self._row + 1))[0]

    def game(self) -> Game:
        """A copy of the game, hidden cards included: for records, never for agents."""
        return self._episodes.batch.game(self._checked_row())

    def render(self) -> Any:
        return render(self.view(), self.render_mode) if self.render_mode else None
