"""`Cluedo-v0`: one learner in one game."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cluedo_env.batch.lineup import Opponents
from cluedo_env.envs.episode import Episode
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, one_choice
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import RENDER_MODES, check_render_mode, render

Observation = NDArray[np.float32]


class CluedoEnv(gymnasium.Env[Observation, int]):
    """The keywords are those of `Episodes`; docs/environments.md describes them."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012 - Gymnasium's own form

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._episode = Episode(**keywords)
        self.rules = self._episode.rules
        if np.any(np.not_equal(keywords.get("players", self.rules.players), self.rules.players)):
            raise CluedoError(
                f"one game has one table size, not {brief(keywords['players'])}; give one number, or use make_vec"
            )
        self.observation_space = self._episode.observation_space
        self.action_space = self._episode.action_space  # type: ignore[assignment]
        self.state_space = self._episode.state_space
        self._has_ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        episode = self._episode
        start = episode.read_options(options)
        if seed is not None or not episode.is_seeded:
            super().reset(seed=gymnasium_seed(seed))
            episode.seed([first_seed(self)])
        with episode.guard:
            episode.begin(start)
            self._has_ended = False
        if self.render_mode == "human":
            self.render()
        return episode.observation.copy(), {"action_mask": episode.mask.copy()}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        episode.guard.require_usable()
        if self._has_ended:
            return self._step_after_end()
        choice = one_choice(action)
        if episode.on_illegal == "raise":
            episode.refuse_illegal(np.array([choice]), as_given=[action])
        with episode.guard:
            reward, terminated, truncated, illegal, won = episode.step_one(choice)
            self._has_ended = terminated or truncated
        info = {"action_mask": episode.mask.copy(), "illegal_action": illegal}
        if self._has_ended:
            info["won"] = won
        if self.render_mode == "human":
            self.render()
        return episode.observation.copy(), reward, terminated, truncated, info

    def _step_after_end(self) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._episode.on_illegal == "raise":
            raise IllegalActionError("the episode has ended; call reset()")
        info = {"action_mask": self._episode.mask.copy(), "illegal_action": True, "won": False}
        return self._episode.observation.copy(), 0.0, True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        self._episode.guard.require_usable()
        return self._episode.mask.astype(bool)

    def describe(self, action: int) -> str:
        return self._episode.encoding.describe(self.rules, action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals, from the next game on."""
        self._episode.set_opponents(opponents)

    def view(self) -> View:
        return self._episode.view(0)

    def events(self) -> NDArray[np.int16]:
        """What the learner has seen happen, a row for each event."""
        return self.view().events()

    def state(self) -> Observation:
        """The full state, for critics. A policy must not see it."""
        return self._episode.state()[0]

    def game(self) -> Game:
        """A copy of the game, hidden cards included: for records, never for agents."""
        return self._episode.game(0)

    def render(self) -> Any:
        return render(self.view(), self.render_mode) if self.render_mode else None
