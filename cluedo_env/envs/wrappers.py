"""A wrapper for libraries that read the action mask from the observation."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief

Observation = dict[str, np.ndarray]
Info = dict[str, Any]


class MaskInObservation(gymnasium.Wrapper[Any, int, Any, int], gymnasium.utils.RecordConstructorArgs):
    """Put the action mask into a `Dict` observation, and give every `info` the same keys.

    RLlib's action-masking module and Tianshou read the mask from the observation, and Minari needs the same keys in
    every `info`. The mask is an int8 `Box` with 1 for each legal action. Each `info`, that of `reset` too, has exactly
    `action_mask`, `illegal_action` and `won`, so a wrapper that adds keys of its own belongs outside this one.

    Args:
        env: One Cluedo environment, from `gymnasium.make`.
        keys: The names of the observation and of the mask in the `Dict`. The default suits RLlib and Minari, and
            Tianshou wants `("obs", "mask")`.

    Raises:
        CluedoError: If `env` is a vector environment, or `keys` are not two different names.
    """

    def __init__(self, env: gymnasium.Env, keys: Sequence[str] = ("observations", "action_mask")) -> None:
        if not isinstance(env, gymnasium.Env) or not isinstance(env.action_space, spaces.Discrete):
            raise CluedoError(
                "MaskInObservation wraps one environment from gymnasium.make; for many, give make_vec "
                'vectorization_mode="sync" and wrappers=[MaskInObservation]'
            )
        names = checks.items(keys, "keys", 2, 2)
        if not all(isinstance(name, str) for name in names) or names[0] == names[1]:
            raise CluedoError(f"keys must be two different names, such as ('obs', 'mask'), not {brief(keys)}")
        # Recorded in `env.spec`, from which Minari makes the environment again.
        gymnasium.utils.RecordConstructorArgs.__init__(self, keys=names)
        super().__init__(env)
        self._observation_key, self._mask_key = names
        mask_space = spaces.Box(0, 1, (int(env.action_space.n),), np.int8)
        self.observation_space = spaces.Dict({self._observation_key: env.observation_space, self._mask_key: mask_space})

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Begin a game, and return the `Dict` observation and the `info`."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self._with_mask(observation, info), _with_all_keys(info)

    def step(self, action: int) -> tuple[Observation, Any, bool, bool, Info]:
        """Play an action, and return Gymnasium's five values with a `Dict` observation."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._with_mask(observation, info), reward, terminated, truncated, _with_all_keys(info)

    def _with_mask(self, observation: np.ndarray, info: Info) -> Observation:
        return {self._observation_key: observation, self._mask_key: info["action_mask"].copy()}


def _with_all_keys(info: Info) -> Info:
    return {
        "action_mask": info["action_mask"],
        "illegal_action": info.get("illegal_action", False),
        "won": info.get("won", False),
    }
