"""`Episode`: the one game of `Cluedo-v0`. NumPy's cost for each call would be most of its step, so it makes few."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from cluedo_env.batch.records import CALLER
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.envs.episodes import Episodes, Start
from cluedo_env.envs.step_kernel import StepResults, unchecked_step_games

_REMADE_IN_A_COPY = ("observation", "mask", "_kernel")  # views would become arrays, and machine code cannot travel


class Episode(Episodes):
    """`observation` and `mask` are overwritten by each step."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(1, **keywords)
        self._has_plain_reward = self.reward is None and not self.shaping
        self._choices, self._results = np.zeros(1, np.int64), StepResults.empty(1, *self.sizes)
        self._arguments = self.encoding.array, self.layout, self.batch.rows, self._choices, *self._results

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _REMADE_IN_A_COPY}

    @cached_property
    def observation(self) -> np.ndarray:
        return self._results.observations[0]

    @cached_property
    def mask(self) -> np.ndarray:
        return self._results.masks[0].view(np.int8)

    @cached_property
    def _kernel(self) -> Callable[..., int]:
        return unchecked_step_games(self.batch.arrays, thread_scratch(), *self._arguments)

    def begin(self, start: Start) -> None:
        """Call it inside the `guard`."""
        if not self._has_plain_reward:
            self.reset(start)
            return self._keep_arrays()
        self.observations = self._results.observations
        self.batch.begin(self.batch.rows, *start)
        self._play_in_place(ILLEGAL)  # no choice: the rivals play up to the learner's first
        if self._results.waits.item() != CALLER:
            self.batch.deal(self.batch.rows, *start)
            self._play_in_place(ILLEGAL)

    def step_one(self, choice: int) -> tuple[float, bool, bool, bool, bool]:
        """The reward, and whether the episode is terminated, truncated, forfeited and won. Call it in the `guard`."""
        if not self._has_plain_reward:
            step, rewards = self.step(np.array([choice]))
            self._keep_arrays()
            return rewards.item(), step.terminated.item(), step.truncated.item(), step.illegal.item(), step.won.item()
        self._play_in_place(choice)
        won, _eliminated, terminated, truncated, _turn, _entropy = self._results.reports.item()
        illegal = self._results.illegal.item()
        return float(won), terminated or illegal, truncated, illegal, won

    def _keep_arrays(self) -> None:
        self.observation[:], self.mask[:] = self.observations[0], self.masks[0]

    def _play_in_place(self, choice: int) -> None:
        self._choices[0] = choice
        if self._kernel(self.batch.arrays, thread_scratch(), *self._arguments):
            self.finish_in_python(self._results)
