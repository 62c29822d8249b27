"""`Episodes`: one learner in each game of a batch. The Gymnasium and SB3 environments are thin layers over it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.agents.instances import warn_if_frozen
from cluedo_env.batch.batch import NO_SCRIPT, Batch, Guard, Opponents
from cluedo_env.batch.core import MAX_GAMES, Results, table_sizes
from cluedo_env.batch.records import NO_CHOICE
from cluedo_env.batch.rewards import Rewards
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags, hidden_size
from cluedo_env.envs.forfeits import ForfeitWarning
from cluedo_env.envs.inputs import GAME_KEYWORDS, REWARD_KEYWORDS, encoding_from, rules_from
from cluedo_env.envs.keywords import SHARED
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import render
from cluedo_env.rules.deal import build_script
from cluedo_env.variant.cards import MAX_SEATS

Array = np.ndarray
Start = tuple[Array, Array]
"""How games begin: an array of one SCRIPT, and of one LINEUP."""
ADJUSTABLE = {name: SHARED[name].default for name in (*REWARD_KEYWORDS, "on_illegal", "opponents")}
"""The keywords that can change while games run, with their defaults."""
KEYWORDS = (*GAME_KEYWORDS, *ADJUSTABLE, "threads")


class Episodes:
    """A batch of games with one learner each, and what those learners last observed.

    Callers change the games only inside the `guard`. They refuse bad input before entering it, so that bad input
    changes nothing.
    """

    observations: Array
    masks: Array
    reports: Array
    on_illegal: str

    def __init__(self, count: int, **keywords: Any) -> None:
        lower_case = checks.fields(keywords, "the environment's keywords", [], KEYWORDS)
        if wrong_case := lower_case.keys() - keywords:
            raise CluedoError(f"keywords are written in lower case, as {brief(min(wrong_case))}")
        self.count = checks.whole(count, "num_envs", 1, MAX_GAMES)
        self.guard = Guard(self.count)
        self.forfeit_warning = ForfeitWarning()
        self.is_seeded = False

        if "players" in keywords:
            sizes = table_sizes(keywords["players"])[: self.count]
            self.rules = rules_from(keywords | {"players": min(sizes)})
        else:
            self.rules = rules_from(keywords)
            sizes = [self.rules.players]
        self.encoding = encoding_from(keywords)
        with self.guard.enough_memory():
            self.batch = Batch(self.rules, np.resize(sizes, self.count), keywords.get("threads", 1))
        self.batch.skip_forced(self.encoding)
        self.rewards = Rewards()
        for name, default in ADJUSTABLE.items():
            self.adjust(name, keywords.get(name, default))

        _, size, actions = self.batch.encoded_form(self.encoding)
        self.observation_space: spaces.Space = spaces.Box(-1.0, 1.0, (size,), np.float32)
        self.state_space = spaces.Box(-1.0, 1.0, (hidden_size(self.rules) + size,), np.float32)
        self.action_space: spaces.Space = spaces.Discrete(actions)

    def adjust(self, name: str, value: Any) -> None:
        """Set one of the ADJUSTABLE keywords. Its value can then be read as an attribute."""
        if name == "opponents":
            self._lineup = self.batch.lineup(value)
            warn_if_frozen(self.batch.names())
        elif name == "on_illegal":
            value = checks.choice(value, name, ["forfeit", "raise"])
        else:
            settings = {key: getattr(self.rewards, key) for key in REWARD_KEYWORDS}
            settings[name] = value
            self.rewards = Rewards(**settings)
        setattr(self, name, value)

    def seed(self, seeds: Any, rows: Any = slice(None)) -> None:
        """Start a new series of games in each of these rows."""
        self.batch.seed(seeds, rows)
        self.is_seeded = True

    def read_options(self, options: Mapping[str, Any] | None) -> Start:
        """Check the options of `reset`, and turn them into a script and a lineup."""
        if not options:
            return NO_SCRIPT, self._lineup
        fixed = checks.fields(options, "reset's options", [], ["deal", "seat", "first", "characters"])
        lineup = self._lineup
        seat = fixed.pop("seat", None)
        if seat is not None:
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
        script, lineup = start or self.read_options(None)
        self.batch.begin(rows, script, lineup)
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

        Games that end stay as they ended. Those in the rows `renewed` are dealt again instead, and are paid 0.
        """
        before = self.observations, self.reports
        played = choices
        if renewed is not None:
            self.batch.begin(renewed, lineup=self._lineup)
            played = choices.copy()
            played[renewed] = NO_CHOICE
        self.observations, self.masks, self.reports = self._play(self.batch.rows, played)
        if renewed is not None:
            for flag in ("won", "eliminated", "terminated", "truncated"):
                self.reports[flag][renewed] = False

        next_observations = self.observations
        if self.rewards.reward is not None:
            next_observations = next_observations.copy()  # the user's function may keep or change it
        rewards = self.rewards.of(before, choices, (next_observations, self.reports))
        if renewed is not None:
            rewards[renewed] = 0
        return rewards

    def refuse_illegal(self, choices: Array, as_given: Sequence[object] | Array, ignored: Any = False) -> None:
        """Raise for the first illegal choice, passing over the games whose flag in `ignored` is set."""
        actions, _ = self.batch.translate(self.batch.rows, choices, self.encoding)
        illegal = (actions == ILLEGAL) & np.logical_not(ignored)
        if illegal.any():
            row = int(illegal.argmax())
            raise IllegalActionError(f"action {as_given[row]} is not legal in game {row}; choose from its mask")

    def rivals(self, rows: Array) -> list[list[object]]:
        """List each game's rivals from the learner's left, as they were given."""
        seatings = self.batch.seatings[rows]
        players = self.batch.states["table"]["players"][rows]
        seats = (seatings["learner"][:, None] + np.arange(1, MAX_SEATS)) % players[:, None]
        names = self.batch.names()[seatings["slot"][np.arange(len(rows))[:, None], seats]]
        return [each[: size - 1] for each, size in zip(names.tolist(), players.tolist(), strict=True)]

    def envelopes(self) -> Array:
        """Return the envelope's part of `state`, which is much cheaper than the whole."""
        self.guard.require_usable()
        return envelope_flags(self.rules, self.batch.states)

    def state(self, rows: slice = slice(None)) -> Array:
        """Return who holds each card, what each seat has been shown, and then the learner's observation."""
        self.guard.require_usable()
        with self.guard.enough_memory():
            hidden = hidden_flags(self.rules, self.batch.states[rows], self.batch.seatings["learner"][rows])
            return np.hstack([hidden, self.observations[rows]], dtype=np.float32)


class OneGame:
    """The methods that look at one game. The single environment has them, and so does each row of a vector one."""

    def __init__(self, episodes: Episodes, row: int, render_mode: str | None) -> None:
        self._episodes = episodes
        self._row = row
        self.render_mode = render_mode
        self.rules = episodes.batch.rules_of(row)
        self.observation_space = episodes.observation_space
        self.action_space = episodes.action_space
        self.state_space = episodes.state_space

    def _checked_row(self) -> int:
        self._episodes.guard.require_usable()
        return self._row

    def action_masks(self) -> NDArray[np.bool_]:
        """Return a bool array of shape `(actions,)` that flags the legal actions. It is never all false."""
        row = self._checked_row()
        return self._episodes.masks[row].copy()

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: A number in the environment's action space.
        """
        return self._episodes.encoding.describe(self.rules, action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals, from the next game on.

        Args:
            opponents: Anything that the `opponents` keyword takes.
        """
        self._episodes.adjust("opponents", opponents)

    def rivals(self) -> list[object]:
        """Return the agents at the other seats as they were given, starting from the learner's left."""
        return self._episodes.rivals(np.array([self._checked_row()]))[0]

    def view(self) -> View:
        """Return the `View` of the learner's seat: everything that it knows, and nothing else."""
        batch = self._episodes.batch
        return batch.view(self._checked_row(), int(batch.seatings["learner"][self._row]))

    def events(self) -> NDArray[np.int16]:
        """Return what the learner has seen happen, as an int16 array of shape `(events, len(EVENT_FIELDS))`."""
        return self.view().events()

    def state(self) -> NDArray[np.float32]:
        """Return the full state for a centralised critic. A policy must not see it.

        Returns:
            A float32 array in `state_space`, in three parts. The first has a flag for each card in each of eight
            places: six hands starting from the learner's, the face-down row and the envelope. The second has a flag
            for each card that each of the six seats has been shown. The third is the observation.
        """
        return self._episodes.state(slice(self._row, self._row + 1))[0]

    def game(self) -> Game:
        """Return a copy of the whole `Game`, with its hidden cards. It is for records, never for agents."""
        return self._episodes.batch.game(self._checked_row())

    def render(self) -> Any:
        """Show the game as the learner sees it.

        Returns:
            Text for the mode `"ansi"`, a uint8 array of shape `(height, width, 3)` for `"rgb_array"`, or else `None`.
        """
        return render(self.view(), self.render_mode) if self.render_mode else None
