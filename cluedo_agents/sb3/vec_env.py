"""The native Stable-Baselines3 VecEnv: a thin face on the vector environment."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from cluedo_env import CluedoError, checks
from cluedo_env.batch.batch import Opponents
from cluedo_env.batch.core import game_seeds
from cluedo_env.envs import V1_KEYWORDS
from cluedo_env.envs.episodes import ADJUSTABLE, KEYWORDS
from cluedo_env.envs.inputs import gymnasium_seed
from cluedo_env.envs.vector import CluedoVectorEnv
from cluedo_env.render import check_render_mode


class CluedoVecEnv(VecEnv):
    """To SB3 it is a `DummyVecEnv` of single environments, each in a `Monitor`."""

    def __init__(self, num_envs: int, seed: int | None = None, **keywords: Any) -> None:
        keywords = {"autoreset_mode": AutoresetMode.SAME_STEP, **V1_KEYWORDS, **keywords}
        self.games = CluedoVectorEnv(num_envs, **keywords)
        if self.games.autoreset_mode != AutoresetMode.SAME_STEP:
            raise CluedoError("SB3 replaces a game in the step that ends it; leave autoreset_mode out")
        self._users_attributes: dict[str, dict[int, Any]] = {}
        with self.games.episodes.guard.enough_memory():
            super().__init__(self.games.num_envs, self.games.single_observation_space, self.games.single_action_space)
            self._returns = np.zeros(self.num_envs)
            self._lengths = np.zeros(self.num_envs, int)
        self.metadata = self.games.metadata
        self._started = time.time()
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | None = None) -> list[int]:
        """Each game's seed. SB3's own would count up, so that neighbouring seeds shared nearly all their games."""
        first = super().seed(seed)[0]
        self._seeds = game_seeds(gymnasium_seed(first) & checks.MAX_SEED, self.num_envs).tolist()  # type: ignore[operator]
        return self._seeds

    def reset(self) -> np.ndarray:
        if any(options != self._options[0] for options in self._options):
            raise CluedoError("all games of a batch take the same reset options; give one dict")
        observations, info = self.games.reset(seed=self._seeds[0], options=self._options[0])
        self.reset_infos = [{"action_mask": mask} for mask in info["action_mask"]]
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in info["action_mask"]]
        seconds = round(time.time() - self._started, 6)
        for row in np.flatnonzero(done).tolist():
            self.reset_infos[row] = {"action_mask": info["action_mask"][row].copy()}
            infos[row] |= {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "won": bool(info["won"][row]),
                "illegal_action": bool(info["illegal_action"][row]),
                "opponents": info["final_info"]["opponents"][row],
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row]), "t": seconds},
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> np.ndarray:
        return self.games.action_masks()

    def state(self) -> np.ndarray:
        return self.games.state()

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        return self.games.events()

    def envelopes(self) -> np.ndarray:
        return self.games.envelopes()

    def set_opponents(self, opponents: Opponents) -> None:
        self.games.set_opponents(opponents)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name, row) for row in self._rows(indices)]

    def _attribute(self, name: str, row: int) -> Any:
        """What the single environment in this row would have."""
        if row in self._users_attributes.get(name, ()):
            return self._users_attributes[name][row]
        if name == "reset":
            return partial(self._reset_one, row)
        single = self.games.single(row)
        return getattr(single if hasattr(single, name) else self.games, name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in ADJUSTABLE:
            self._require_all(indices, attr_name)
            self.games.episodes.adjust(attr_name, value)
        elif attr_name == "render_mode":
            self._require_all(indices, attr_name)
            self.render_mode = self.games.render_mode = check_render_mode(value)
        elif attr_name in KEYWORDS or hasattr(self.games, attr_name) or hasattr(self.games.single(0), attr_name):
            raise CluedoError(f"{attr_name} is fixed once the games are made; call make_sb3_env again")
        else:
            self._users_attributes.setdefault(attr_name, {}).update(dict.fromkeys(self._rows(indices), value))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("action_masks", "state"):
            arrays = getattr(self.games, method_name)()
            return list(arrays if indices is None else arrays[self._rows(indices)])
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, indices=indices, **kwargs)  # type: ignore[misc]
        if method_name in ("set_opponents", "close"):
            self._require_all(indices, method_name)
            return [getattr(self.games, method_name)(*args, **kwargs)] * self.num_envs
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def _reset_one(self, row: int, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        only = {"reset_mask": np.arange(self.num_envs) == row}
        observations, info = self.games.reset(seed=[seed] * self.num_envs, options=(options or {}) | only)
        self._returns[row] = self._lengths[row] = 0
        return observations[row], {"action_mask": info["action_mask"][row]}

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows = range(self.num_envs)  # indexing it gives negative indices their usual meaning
        return [
            rows[index] for index in self._get_indices(int(indices) if isinstance(indices, np.integer) else indices)
        ]

    def _require_all(self, indices: VecEnvIndices, name: str) -> None:
        if len(set(self._rows(indices))) != self.num_envs:
            raise CluedoError(f"{name} applies to all games of a batch at once; leave out the indices")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._rows(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.games.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        self.games.close()
