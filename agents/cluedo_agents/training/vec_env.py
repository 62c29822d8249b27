"""The native Stable-Baselines3 VecEnv: a thin face on the vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from cluedo_env import CluedoError
from cluedo_env.batch.lineup import Opponents
from cluedo_env.envs.vector import CluedoVectorEnv

_BY_GAME = ("action_masks", "state")


class CluedoVecEnv(VecEnv):
    """Episodes are reported as `Monitor` would, so it needs no `VecMonitor`."""

    def __init__(self, num_envs: int, seed: int | None = None, **keywords: Any) -> None:
        self.games = CluedoVectorEnv(num_envs, **keywords)
        super().__init__(num_envs, self.games.single_observation_space, self.games.single_action_space)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        if any(options != self._options[0] for options in self._options):
            raise CluedoError("all games of a batch take the same reset options; give one dict")
        observations, _ = self.games.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.reshape(actions, -1)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in info["action_mask"]]
        for row in np.flatnonzero(done).tolist():
            infos[row] |= {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "won": bool(info["won"][row]),
                "illegal_action": bool(info["illegal_action"][row]),
                "opponents": info["final_info"]["opponents"][row],
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> np.ndarray:
        return self.games.action_masks()

    def state(self) -> np.ndarray:
        return self.games.state()

    def envelopes(self) -> np.ndarray:
        return self.games._episodes.envelopes()

    def set_opponents(self, opponents: Opponents) -> None:
        self.games.set_opponents(opponents)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.games, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices, attr_name)
        setattr(self.games, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        method, rows = getattr(self.games, method_name), list(self._get_indices(indices))
        if method_name in _BY_GAME:
            return list(method() if indices is None else method()[rows])
        if method_name == "view":
            return [method(row) for row in rows]
        if method_name != "describe":
            self._require_all(indices, method_name)
        return [method(*args, **kwargs)] * len(rows)

    def _require_all(self, indices: VecEnvIndices, name: str) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise CluedoError(f"{name} applies to all games of a batch at once; leave out the indices")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.games.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        self.games.close()
