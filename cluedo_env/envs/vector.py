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
from cluedo_env.batch.batch import Opponents
from cluedo_env.batch.core import game_seeds
from cluedo_env.batch.records import LEARNER
from cluedo_env.envs.episodes import ADJUSTABLE, Episodes, OneGame
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, many_choices
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import RENDER_MODES, check_render_mode

Array = np.ndarray
Info = dict[str, Any]
_NO_LIMIT = 10**12


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode | _NextStepOrReset):
        return AutoresetMode[given.name]
    by_value = {mode.value: mode.name for mode in AutoresetMode}
    return AutoresetMode[checks.choice(by_value.get(str(given), given), "autoreset_mode", AutoresetMode.__members__)]


class _NextStepOrReset:
    """Equal to both NEXT_STEP and DISABLED, since a game that ends here waits for the next step or for a reset_mask.

    Gymnasium's wrappers read the mode from `metadata`, and some take only NEXT_STEP. TorchRL reads the attribute
    `autoreset_mode`, refuses NEXT_STEP, and with DISABLED resets each game itself.
    """

    name, value = AutoresetMode.NEXT_STEP.name, AutoresetMode.NEXT_STEP.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _NextStepOrReset) or other in (AutoresetMode.NEXT_STEP, AutoresetMode.DISABLED)

    def __hash__(self) -> int:
        return hash(AutoresetMode.NEXT_STEP)

    def __repr__(self) -> str:
        return str(AutoresetMode.NEXT_STEP)


def _present(where: NDArray[np.bool_], **entries: Any) -> Info:
    """Entries of a vector `info`, each with Gymnasium's flags for the games that have it."""
    return entries | {f"_{key}": where.copy() for key in entries}


class CluedoVectorEnv(VectorEnv):
    """`players` may be a list, which is repeated over the games. The other keywords are the single one's."""

    metadata = {  # noqa: RUF012 - Gymnasium's own form
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self.autoreset_mode = _NextStepOrReset() if self._mode == AutoresetMode.NEXT_STEP else self._mode
        # As in `gymnasium.make`, -1 stands for no limit too.
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._step_limit = checks.whole(limit, "max_episode_steps", 1, _NO_LIMIT)
        self.episodes = Episodes(num_envs, **keywords)
        self.num_envs, self.rules = self.episodes.count, self.episodes.rules
        self.single_observation_space = self.episodes.observation_space
        self.single_action_space = self.episodes.action_space
        self.single_state_space = self.episodes.state_space
        with self.episodes.guard.enough_memory():
            self.action_space = batch_space(self.single_action_space, self.num_envs)
            self._everywhere = np.ones(self.num_envs, bool)
            self._awaits_reset = np.zeros(self.num_envs, bool)
            self._steps = np.zeros(self.num_envs, np.int64)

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
            if not chosen.all():
                self.episodes.observations = self.episodes.observations.copy()  # the caller has the old array
            self.episodes.reset(np.flatnonzero(chosen), start)
            self._awaits_reset[chosen], self._steps[chosen] = False, 0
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
            episodes.seed(game_seeds(first_seed(self), self.num_envs)[chosen], chosen)
        episodes.seed(list(by_row.values()), list(by_row))
        if by_row or (seed is not None and not chosen.all()):
            # No one number gives these games, so report a seed for each, as Gymnasium's own vector environments do.
            self._np_random_seed = tuple(episodes.batch.states["seed"].tolist())  # type: ignore[assignment]

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        episodes, waiting = self.episodes, self._awaits_reset
        episodes.guard.require_usable()
        choices, renewed = many_choices(actions, self.num_envs), np.flatnonzero(waiting)
        if self._mode == AutoresetMode.DISABLED and len(renewed):
            rows = brief(renewed.tolist())
            raise CluedoError(f"games {rows} have ended and autoreset is disabled; call reset with a reset_mask")
        if episodes.on_illegal == "raise":
            episodes.refuse_illegal(choices, as_given=choices, ignored=waiting)
        with episodes.guard:
            rewards = episodes.step(choices, renewed if len(renewed) else None)
            won, illegal, terminated = (episodes.reports[flag].copy() for flag in ("won", "illegal", "terminated"))
            self._steps += ~waiting
            truncated = episodes.reports["truncated"] | (self._steps >= self._step_limit)
            done = terminated | truncated
            ended = np.flatnonzero(done)
            self._steps[ended] = 0
            episodes.batch.announce_ends(ended)  # some may have reached the limit
            info = _present(done, won=won) | _present(self._everywhere, illegal_action=illegal)
            if self._mode != AutoresetMode.SAME_STEP:
                self._awaits_reset = done
            elif len(ended):
                info |= self._final_info(done, info)
                episodes.reset(ended)
            info |= _present(self._everywhere, action_mask=episodes.masks.view(np.int8).copy())
        if self.render_mode == "human":
            self.render()
        return episodes.observations, rewards, terminated, truncated, info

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

    def single(self, index: int) -> OneGame:
        """One game, with the attributes and methods that a single environment has for looking at its own."""
        row = checks.whole(index, "the game's index", 0, self.num_envs - 1)
        single = OneGame(self.episodes, row, self.render_mode)
        vars(single).update({name: getattr(self.episodes, name) for name in ADJUSTABLE}, metadata=self.metadata)
        return single

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """As on Gymnasium's own vector environments: a method's result, or an attribute, for each game."""
        found = [getattr(self.single(index), name) for index in range(self.num_envs)]
        if name in ADJUSTABLE or not callable(found[0]):  # a reward function is a value, not a method
            return tuple(found)
        return tuple(method(*arguments, **keywords) for method in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Change one of the ADJUSTABLE keywords. A list has a value for each game, and they must be the same."""
        if isinstance(values, list | tuple):
            values, *others = checks.items(values, f"the values of {name}", self.num_envs, self.num_envs)
            if any(other != values for other in others):
                raise CluedoError(f"{name} applies to all games of a batch at once; give one value")
        self.episodes.adjust(checks.choice(name, "attribute to set", ADJUSTABLE), values)

    def action_masks(self) -> NDArray[np.bool_]:
        self.episodes.guard.require_usable()
        return self.episodes.masks.copy()

    def describe(self, action: int) -> str:
        return self.single(0).describe(action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals of the games that begin from now on."""
        self.episodes.adjust("opponents", opponents)

    def rivals(self, index: int) -> list[object]:
        return self.single(index).rivals()

    def view(self, index: int) -> View:
        return self.single(index).view()

    def game(self, index: int) -> Game:
        return self.single(index).game()

    def events(self) -> tuple[NDArray[np.int16], Array]:
        """What each learner has seen happen, padded to the longest, and the lengths."""
        self.episodes.guard.require_usable()
        with self.episodes.guard.enough_memory():
            return self.episodes.batch.events(self.episodes.batch.rows, LEARNER)

    def state(self) -> NDArray[np.float32]:
        """The full states, for critics. A policy must not see them."""
        return self.episodes.state()

    def envelopes(self) -> NDArray[np.uint8]:
        return self.episodes.envelopes()

    def render(self) -> Any:
        return self.call("render") if self.render_mode else None

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "episodes"):  # Gymnasium 1.2 also closes one whose keywords were refused
            self.episodes.batch.close()
