"""The Gymnasium environment: one learner in one game."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cluedo_env.envs.episodes import Episodes, OneGame
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, one_choice
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.render import RENDER_MODES, check_render_mode

Observation = NDArray[np.float32]
Info = dict[str, Any]


class CluedoEnv(OneGame, gymnasium.Env[Observation, int]):
    """A batch of one game. docs/environments.md describes the keywords."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012 - Gymnasium's own form

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(Episodes(1, **keywords), 0, check_render_mode(render_mode))
        if np.any(np.not_equal(keywords.get("players", self.rules.players), self.rules.players)):
            raise CluedoError(
                f"one game has one table size, not {brief(keywords['players'])}; give one number, or use make_vec"
            )
        self._choices, self._has_ended = np.zeros(1, np.int64), False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        episodes = self._episodes
        start = episodes.read_options(options)
        if seed is not None or not episodes.is_seeded:
            super().reset(seed=gymnasium_seed(seed))
            episodes.seed(first_seed(self))
        with episodes.guard:
            episodes.reset(episodes.batch.rows, start)
            self._has_ended = False
        return self._show()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        episodes = self._episodes
        episodes.guard.require_usable()
        if self._has_ended:
            if episodes.on_illegal == "raise":
                raise IllegalActionError("the episode has ended; call reset()")
            observation, info = self._show()
            return observation, 0.0, True, False, info | {"illegal_action": True, "won": False}
        self._choices[0] = one_choice(action)
        if episodes.on_illegal == "raise":
            episodes.refuse_illegal(self._choices, as_given=[action])
        with episodes.guard:
            reward = None
            if episodes.rewards.are_plain:  # then nothing needs the old arrays, and making new ones is most of a step
                batch = episodes.batch
                batch.step(batch.rows, self._choices, (episodes.observations, episodes.masks, episodes.reports))
            else:
                reward = episodes.step(self._choices.copy()).item()
            won, _eliminated, terminated, truncated, illegal, _pending, _turn, _entropy = episodes.reports.item()
            self._has_ended = terminated or truncated
        observation, info = self._show()
        info["illegal_action"] = illegal
        if self._has_ended:
            info["won"] = won
        return observation, float(won) if reward is None else reward, terminated, truncated, info

    def _show(self) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        return self._episodes.observations[0].copy(), {"action_mask": self._episodes.masks[0].astype(np.int8)}

    def close(self) -> None:
        self._episodes.batch.close()
