"""`Episodes`: one learner in each game of a batch. The Gymnasium and SB3 environments are faces of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cluedo_env import checks
from cluedo_env.batch.batch import NO_SCRIPT, Batch
from cluedo_env.batch.core import MAX_GAMES
from cluedo_env.batch.lineup import Opponents, build_lineup, table_sizes
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.encodings.hidden import envelope_flags, hidden_flags, hidden_size
from cluedo_env.envs.rewards import Reward, Transition, shaping_reward, users_reward
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import View
from cluedo_env.rules.deal import build_script
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.data_files import Source
from cluedo_env.variant.rules import Rules

Array = np.ndarray


class Episodes:
    def __init__(
        self,
        count: int,
        *,
        players: int | Sequence[int] = 4,
        board: Source = BOARDS[0],
        bonus_cards: bool = False,
        deck: Source | None = None,
        max_turns: int = 600,
        opponents: Opponents = "logician",
        actions: str = "full",
        beliefs: bool = True,
        shaping: bool = False,
        gamma: float = 1.0,
        on_illegal: str = "forfeit",
        reward: Reward | None = None,
        threads: int = 1,
        **strange: Any,
    ) -> None:
        checks.fields(strange, "the environment's keywords", [], list(Episodes.__init__.__kwdefaults__ or ()))
        if strange:
            raise CluedoError(f"keywords are written in lower case, not as {brief(next(iter(strange)))}")
        self.count = checks.whole(count, "num_envs", 1, MAX_GAMES)
        sizes = table_sizes(players)
        self.rules = Rules(min(sizes), board, bonus_cards, deck, max_turns)
        self.encoding = Encoding(actions, beliefs)
        self._shaping = checks.flag(shaping, "shaping")
        self._gamma = checks.number(gamma, "gamma", 0, 1)
        self.raises = checks.choice(on_illegal, "on_illegal", ["forfeit", "raise"]) == "raise"
        if reward is not None and not callable(reward):
            raise CluedoError(f"reward must be a function of a Transition, not {brief(reward)}")
        self._reward = reward
        self.batch = Batch(self.rules, np.resize(sizes, self.count).tolist(), threads)
        self.batch.skip_forced(self.encoding)
        self.set_opponents(opponents)
        self.observation_space = spaces.Box(-1.0, 1.0, (self.encoding.observation_size(self.rules),), np.float32)
        self.state_space = spaces.Box(
            -1.0, 1.0, (hidden_size(self.rules) + self.encoding.observation_size(self.rules),), np.float32
        )
        self.action_space: spaces.Discrete = spaces.Discrete(self.batch.action_count(self.encoding))
        self.has_begun = False

    def set_opponents(self, opponents: Opponents) -> None:
        self._lineup = build_lineup(self.batch, opponents)

    def require_begun(self) -> None:
        if not self.has_begun:
            raise CluedoError("the environment has no game yet; call reset() first")

    def reset(self, options: Mapping[str, Any] | None = None) -> None:
        script, lineup = NO_SCRIPT, self._lineup
        if options:
            fixed = checks.fields(options, "reset's options", [], ["deal", "seat", "first", "characters"])
            if (seat := fixed.pop("seat", None)) is not None:
                lineup = lineup.copy()
                lineup["learner"] = checks.whole(seat, "seat", 0, self.rules.players - 1)
            if fixed and (self.batch.states["table"]["players"] != self.rules.players).any():
                raise CluedoError("a deal, first seat or characters fit one table size; give players one number")
            script = build_script(self.rules, **fixed)
        self.batch.deal(self.batch.rows, script, lineup)
        self.observations, self.masks, reports = self.batch.observe(self.batch.rows, self.encoding, True)
        self._entropy = reports["entropy"]
        self.has_begun = True

    def step(self, choices: Any) -> tuple[Transition, Array]:
        """Play the learners' actions and then the rivals'. Games that end stay as they ended."""
        self.require_begun()
        batch = self.batch
        actions, any_illegal = batch.translate(batch.rows, choices, self.encoding)
        illegal = actions == ILLEGAL
        if any_illegal and self.raises:
            row = int(illegal.argmax())
            raise IllegalActionError(f"action {choices[row]} is not legal in game {row}; choose from its mask")
        batch.apply(batch.rows, actions)
        batch.play_on(batch.rows)
        observations, self.masks, reports = batch.observe(batch.rows, self.encoding, True)
        step = Transition(
            self.observations,
            np.asarray(choices),
            observations,
            reports["won"],
            reports["eliminated"],
            illegal,
            reports["terminated"] | illegal,
            reports["truncated"],
            self._entropy,
            reports["entropy"],
            reports["turn"],
        )
        self.observations, self._entropy = observations, step.next_entropy
        rewards = step.won.astype(np.float64) if self._reward is None else users_reward(self._reward, step)
        return step, rewards + shaping_reward(step, self._gamma) if self._shaping else rewards

    def restart(self, rows: Array) -> None:
        """Replace some games, in the current `observations` and `masks` too."""
        self.batch.deal(rows, NO_SCRIPT, self._lineup)
        self.observations[rows], self.masks[rows], reports = self.batch.observe(rows, self.encoding, True)
        self._entropy[rows] = reports["entropy"]

    def opponents(self, rows: Array) -> list[list[object]]:
        """For each game, the rivals from the learner's left, as they were given."""
        seatings = self.batch.seatings[rows]
        players = self.batch.states["table"]["players"][rows]
        return [
            [self.batch.name_of(drivers[(seat + rival) % size]) for rival in range(1, size)]
            for drivers, seat, size in zip(
                seatings["driver"].tolist(), seatings["learner"].tolist(), players.tolist(), strict=True
            )
        ]

    def view(self, row: int) -> View:
        self.require_begun()
        row = checks.whole(row, "the game's index", 0, self.count - 1)
        return self.batch.view(row, int(self.batch.seatings["learner"][row]))

    def envelopes(self) -> Array:
        """The envelope's part of `state`, at a small part of the cost."""
        return envelope_flags(self.rules, self.batch.states)

    def state(self) -> Array:
        """Who holds each card, what each seat has been shown, and then the learner's observation."""
        self.require_begun()
        hidden = hidden_flags(self.rules, self.batch.states, self.batch.seatings["learner"])
        return np.hstack([hidden, self.observations], dtype=np.float32)
