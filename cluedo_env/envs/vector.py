"""The native vector environment: every game steps in one call."""

from collections.abc import Mapping, Sequence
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
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, many_choices
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import RENDER_MODES, check_render_mode, render
from cluedo_env.rules.chance import consecutive_seeds

Array = np.ndarray
Info = dict[str, Any]


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode):
        return given
    by_value = {mode.value: mode.name for mode in AutoresetMode}
    return AutoresetMode[checks.choice(by_value.get(str(given), given), "autoreset_mode", AutoresetMode.__members__)]


def _present(where: NDArray[np.bool_], **entries: Any) -> Info:
    """Entries of a vector `info`, each with Gymnasium's flags for the games that have it."""
    return entries | {f"_{key}": where.copy() for key in entries}


class CluedoVectorEnv(VectorEnv):
    """`players` may be a list, which is repeated over the games. The other keywords are the single one's."""

    metadata = {  # noqa: RUF012 - Gymnasium's own form
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **keywords: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.episodes = Episodes(num_envs, **keywords)
        self.num_envs, self.rules = self.episodes.count, self.episodes.rules
        self.single_observation_space = self.episodes.observation_space
        self.single_action_space = self.episodes.action_space
        self.single_state_space = self.episodes.state_space
        with self.episodes.guard.enough_memory():
            self.action_space = batch_space(self.single_action_space, self.num_envs)
            self._everywhere = np.ones(self.num_envs, bool)
            self._awaits_reset = np.zeros(self.num_envs, bool)

    @cached_property
    def observation_space(self) -> Space:  # type: ignore[override]
        # Made on demand: its bounds take more memory than the games do.
        with self.episodes.guard.enough_memory():
            return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        # The caller's options stay as they are: Gymnasium's wrappers read `reset_mask` after this call.
        chosen = self._everywhere
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = self._read_reset_mask(options.pop("reset_mask"))
        start = self.episodes.read_options(options)
        self._seed_games(seed, chosen)
        with self.episodes.guard:
            self.episodes.reset(start, None if chosen.all() else np.flatnonzero(chosen))
            self._awaits_reset[chosen] = False
            info = _present(self._everywhere, action_mask=self.episodes.masks.astype(np.int8))
        if self.render_mode == "human":
            self.render()
        return self.episodes.observations, info

    def _read_reset_mask(self, mask: object) -> NDArray[np.bool_]:
        flags = checks.items(mask, "reset_mask", self.num_envs, self.num_envs)
        chosen = np.array([checks.flag(flag, "each item of reset_mask") for flag in flags])
        if not chosen.any():
            raise CluedoError("reset_mask chooses no game; set at least one flag")
        if not chosen.all():
            self.episodes.guard.require_usable()
        return chosen

    def _seed_games(self, seed: Any, chosen: NDArray[np.bool_]) -> None:
        """A game that is given no seed goes on with its stream of deals."""
        episodes, by_row = self.episodes, {}
        if np.iterable(seed) and not isinstance(seed, str):
            seeds = map(gymnasium_seed, checks.items(seed, "seeds", self.num_envs, self.num_envs))
            by_row = {row: each & checks.MAX_SEED for row, each in enumerate(seeds) if each is not None and chosen[row]}
            seed = None
        if seed is not None or not episodes.is_seeded:
            super().reset(seed=gymnasium_seed(seed))
            episodes.seed(consecutive_seeds(first_seed(self), self.num_envs)[chosen], chosen)
        episodes.seed(list(by_row.values()), list(by_row))
        if by_row or (seed is not None and not chosen.all()):
            # No one number gives these games, so report a seed for each, as Gymnasium's own vector environments do.
            self._np_random_seed = episodes.seeds()  # type: ignore[assignment]

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        episodes, mode = self.episodes, self.autoreset_mode
        episodes.guard.require_usable()
        choices = many_choices(actions, self.num_envs)
        if mode == AutoresetMode.DISABLED and self._awaits_reset.any():
            ended = brief(np.flatnonzero(self._awaits_reset).tolist())
            raise CluedoError(f"games {ended} have ended and autoreset is disabled; call reset with a reset_mask")
        renewed = self._awaits_reset if mode == AutoresetMode.NEXT_STEP else None
        if episodes.on_illegal == "raise":
            episodes.refuse_illegal(choices, as_given=choices, ignored=renewed)
        with episodes.guard:
            step, rewards = episodes.step(choices, renewed)
            done = step.terminated | step.truncated
            info = _present(done, won=step.won.copy()) | _present(self._everywhere, illegal_action=step.illegal)
            if mode != AutoresetMode.SAME_STEP:
                self._awaits_reset = done
            elif done.any():
                info |= self._final_info(done, info)
                episodes.restart(np.flatnonzero(done))
            info |= _present(self._everywhere, action_mask=episodes.masks.view(np.int8).copy())
        if self.render_mode == "human":
            self.render()
        return episodes.observations, rewards, step.terminated, step.truncated.copy(), info

    def _final_info(self, done: NDArray[np.bool_], info: Info) -> Info:
        """What is kept of the games that are about to be replaced."""
        episodes, ended = self.episodes, np.flatnonzero(done)
        observations, rivals = np.full(self.num_envs, None), np.full(self.num_envs, None)
        observations[ended] = np.fromiter(episodes.observations[ended], object, len(ended))
        rivals[ended] = np.fromiter(episodes.rivals(ended), object, len(ended))
        masks = np.zeros(episodes.masks.shape, np.int8)
        masks[ended] = episodes.masks[ended]
        final = _present(done, won=info["won"], illegal_action=info["illegal_action"], action_mask=masks)
        return _present(done, final_obs=observations, final_info=final | _present(done, opponents=rivals))

    def action_masks(self) -> NDArray[np.bool_]:
        self.episodes.guard.require_usable()
        return self.episodes.masks.copy()

    def describe(self, action: int) -> str:
        return self.episodes.encoding.describe(self.rules, action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals of the games that begin from now on."""
        self.episodes.set_opponents(opponents)

    def rivals(self, index: int) -> list[object]:
        """The agents of one game, from the learner's left, as they were given."""
        return self.episodes.rivals(np.array([self.episodes.checked_row(index)]))[0]

    def view(self, index: int) -> View:
        return self.episodes.view(index)

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included: for records, never for agents."""
        return self.episodes.game(index)

    def events(self) -> tuple[NDArray[np.int16], Array]:
        """What each learner has seen happen, padded to the longest, and the lengths."""
        return self.episodes.events()

    def state(self) -> NDArray[np.float32]:
        """The full states, for critics. A policy must not see them."""
        return self.episodes.state()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(render(self.view(index), self.render_mode) for index in range(self.num_envs))
