"""The native vector environment: every game steps in one call."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch.lineup import Opponents
from cluedo_env.envs.episodes import Episodes
from cluedo_env.game.game import View
from cluedo_env.render import RENDER_MODES, check_render_mode, render
from cluedo_env.rules.chance import consecutive_seeds

Array = np.ndarray


class CluedoVectorEnv(VectorEnv):
    """`players` may be a list, which is repeated over the games. The other keywords are the single one's."""

    metadata = {  # noqa: RUF012 - Gymnasium's own form
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._episodes = Episodes(num_envs, **keywords)
        self.num_envs, self.rules = self._episodes.count, self._episodes.rules
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = self._episodes.action_space
        self.single_state_space = self._episodes.state_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @cached_property
    def observation_space(self) -> Space:  # type: ignore[override]
        # Made on demand: its bounds take more memory than the games do.
        return batch_space(self.single_observation_space, self.num_envs)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._episodes.masks.astype(np.int8), "_action_mask": np.ones(self.num_envs, bool)}

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if isinstance(seed, Sequence | np.ndarray):
            seeds = [checks.seed(each) for each in checks.items(seed, "seeds", self.num_envs, self.num_envs)]
            self._episodes.batch.seed(seeds)
        elif seed is not None or not self._episodes.has_begun:
            self._episodes.batch.seed(consecutive_seeds(seed, self.num_envs))
            super().reset(seed=None if seed is None else int(seed))
        self._episodes.reset(options)
        return self._episodes.observations, self._info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        episodes = self._episodes
        step, rewards = episodes.step(actions)
        done = step.terminated | step.truncated
        info = {"won": step.won.copy(), "_won": done, "illegal_action": step.illegal}
        info["_illegal_action"] = np.ones(self.num_envs, bool)
        if len(ended := np.flatnonzero(done)):
            last, rivals = np.full(self.num_envs, None), np.full(self.num_envs, None)
            for row, observation, names in zip(
                ended.tolist(), episodes.observations[ended], episodes.opponents(ended), strict=True
            ):
                last[row], rivals[row] = observation, names
            final = {**info, "_illegal_action": done, "opponents": rivals, "_opponents": done}
            info = {**info, "final_obs": last, "_final_obs": done, "final_info": final, "_final_info": done}  # type: ignore[dict-item]
            episodes.restart(ended)
        return episodes.observations, rewards, step.terminated, step.truncated.copy(), info | self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        self._episodes.require_begun()
        return self._episodes.masks.copy()

    def describe(self, action: int) -> str:
        return self._episodes.encoding.describe(self.rules, action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals of the games that begin from now on."""
        self._episodes.set_opponents(opponents)

    def view(self, index: int) -> View:
        return self._episodes.view(index)

    def state(self) -> NDArray[np.float32]:
        """The full states, for critics. A policy must not see them."""
        return self._episodes.state()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(render(self.view(index), self.render_mode) for index in range(self.num_envs))
