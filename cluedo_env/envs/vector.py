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
from cluedo_env.envs.episodes import ADJUSTABLE, KEYWORDS, Episodes, OneGame
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, many_choices
from cluedo_env.envs.keywords import takes_keywords
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import RENDER_MODES, check_render_mode

Array = np.ndarray
Info = dict[str, Any]
_NO_LIMIT = 10**12


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode | _NextStepOrReset):
        return AutoresetMode[given.name]
    names_by_value = {mode.value: mode.name for mode in AutoresetMode}
    name = names_by_value.get(str(given), given)
    return AutoresetMode[checks.choice(name, "autoreset_mode", AutoresetMode.__members__)]


class _NextStepOrReset:
    """Equal to both NEXT_STEP and DISABLED, since a game that ends here waits for the next step or for a reset_mask.

    Gymnasium's wrappers read the mode from `metadata`, and some take only NEXT_STEP. TorchRL reads the attribute
    `autoreset_mode`, refuses NEXT_STEP, and with DISABLED resets each game itself.
    """

    name = AutoresetMode.NEXT_STEP.name
    value = AutoresetMode.NEXT_STEP.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _NextStepOrReset) or other in (AutoresetMode.NEXT_STEP, AutoresetMode.DISABLED)

    def __hash__(self) -> int:
        return hash(AutoresetMode.NEXT_STEP)

    def __repr__(self) -> str:
        return str(AutoresetMode.NEXT_STEP)


def _present(where: NDArray[np.bool_], **entries: Any) -> Info:
    """Make entries of a vector `info`, each with Gymnasium's flags for the games that have it."""
    return entries | {f"_{key}": where.copy() for key in entries}


@takes_keywords("render_mode", *KEYWORDS)
class CluedoVectorEnv(VectorEnv):
    """Many games with one learner each, stepped in one call. `gymnasium.make_vec("Cluedo-v1", 256)` makes it.

    Each game behaves as a `CluedoEnv` does, and every array has a row for each game.

    Args:
        num_envs: The number of games, from 1 to 1,000,000.
        autoreset_mode: What happens to a game that ends, as a `gymnasium.vector.AutoresetMode` or by name. With
            `"next_step"`, which Gymnasium's wrappers expect, the next step replaces it, ignores its action and pays
            0. With `"same_step"`, it is replaced at once. With `"disabled"`, it waits for a `reset` with a
            `reset_mask`.
        max_episode_steps: Truncates an episode after this many of the learner's steps. `None` or -1 sets no limit.
        copy: Whether `reset` and `step` return a copy of the observations. `False` saves a few percent of a step,
            but the array is then the environment's own: do not change it, since `state` and `reward` read it.
        {keywords}

    Attributes:
        rules: The `Rules` that are played. With several table sizes, they are those of the smallest.
        single_state_space: The `Box` of one row of `state()`.

    Raises:
        CluedoError: A keyword is unknown, or its value is not allowed. If the games do not fit in memory, the error
            is also a `MemoryError`.
    """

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
        copy: bool = True,
        **keywords: Any,
    ) -> None:
        self.copy = checks.flag(copy, "copy")
        self.render_mode = check_render_mode(render_mode)
        self._mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self.autoreset_mode = _NextStepOrReset() if self._mode == AutoresetMode.NEXT_STEP else self._mode
        # As in `gymnasium.make`, -1 stands for no limit too.
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._step_limit = checks.whole(limit, "max_episode_steps", 1, _NO_LIMIT)
        self.episodes = Episodes(num_envs, **keywords)
        self.num_envs = self.episodes.count
        self.rules = self.episodes.rules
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
        """The space of a batch of observations. It is made on demand: its bounds take more memory than the games."""
        with self.episodes.guard.enough_memory():
            return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        """Deal new games, and let the rivals play until each learner's first choice.

        Args:
            seed: One seed for the batch, or a list with one for each game. With one seed, the first game is that of a
                single environment with the same seed, and the other games' seeds are hashed from it. `None`, alone or
                in a list, lets a game's series of deals go on.
            options: The options of `CluedoEnv.reset`, which apply to every game that is reset. `reset_mask`, a bool
                array of shape `(num_envs,)`, resets only the flagged games.

        Returns:
            Observations of shape `(num_envs, size)`, and an `info` whose `action_mask` is an int8 array of shape
            `(num_envs, actions)`.
        """
        # The caller's options stay as they are: Gymnasium's wrappers read `reset_mask` after this call.
        chosen = self._everywhere
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = self._read_reset_mask(options.pop("reset_mask"))
        start = self.episodes.read_options(options)
        self._seed_games(seed, chosen)
        with self.episodes.guard:
            if not chosen.all() and not self.copy:
                self.episodes.observations = self.episodes.observations.copy()  # the caller has the old array
            self.episodes.reset(np.flatnonzero(chosen), start)
            self._awaits_reset[chosen] = False
            self._steps[chosen] = 0
            info = _present(self._everywhere, action_mask=self.episodes.masks.astype(np.int8))
            observations = self._observations_for_caller()
        if self.render_mode == "human":
            self.render()
        return observations, info

    def _observations_for_caller(self) -> Array:
        return self.episodes.observations.copy() if self.copy else self.episodes.observations

    def _read_reset_mask(self, mask: object) -> NDArray[np.bool_]:
        flags = checks.items(mask, "reset_mask", self.num_envs, self.num_envs)
        chosen = np.array([checks.flag(flag, "each item of reset_mask") for flag in flags])
        if not chosen.any():
            raise CluedoError("reset_mask chooses no game; set at least one flag")
        if not chosen.all():
            self.episodes.guard.require_usable()
        return chosen

    def _seed_games(self, seed: Any, chosen: NDArray[np.bool_]) -> None:
        """Seed the chosen games. A game that is given no seed goes on with its series of deals."""
        episodes = self.episodes
        by_row = {}
        if np.iterable(seed) and not isinstance(seed, str):
            seeds = checks.items(seed, "seeds", self.num_envs, self.num_envs)
            for row, own_seed in enumerate(map(gymnasium_seed, seeds)):
                if own_seed is not None and chosen[row]:
                    by_row[row] = own_seed & checks.MAX_SEED
            seed = None
        if seed is not None or not episodes.is_seeded:
            super().reset(seed=gymnasium_seed(seed))
            episodes.seed(game_seeds(first_seed(self), self.num_envs)[chosen], chosen)
        episodes.seed(list(by_row.values()), list(by_row))
        if by_row or (seed is not None and not chosen.all()):
            # No one number gives these games, so report a seed for each, as Gymnasium's own vector environments do.
            self._np_random_seed = tuple(episodes.batch.states["seed"].tolist())  # type: ignore[assignment]

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        """Play each learner's action, and then the rivals' until that learner has a choice again.

        Args:
            actions: Integers of shape `(num_envs,)` or `(num_envs, 1)`.

        Returns:
            The observations, the rewards, `terminated`, `truncated` and `info`. The `info` has the arrays
            `action_mask`, `illegal_action` and `won`. In the mode `"same_step"`, a step in which games end adds
            their last observations as `final_obs`, and a `final_info` with their `won`, `illegal_action`,
            `action_mask` and `opponents`. As usual in Gymnasium, `info["_won"]` flags the games that have a `won`,
            and so on for each key.

        Raises:
            IllegalActionError: There is not one integer for each game, or an action is illegal and `on_illegal` is
                `"raise"`. No game has changed.
            CluedoError: A `reset` is needed first.
        """
        episodes = self.episodes
        episodes.guard.require_usable()
        choices = many_choices(actions, self.num_envs)
        waiting = self._awaits_reset
        renewed = np.flatnonzero(waiting)
        if self._mode == AutoresetMode.DISABLED and len(renewed):
            rows = brief(renewed.tolist())
            raise CluedoError(f"games {rows} have ended and autoreset is disabled; call reset with a reset_mask")
        if episodes.on_illegal == "raise":
            episodes.refuse_illegal(choices, as_given=choices, ignored=waiting)

        with episodes.guard:
            rewards = episodes.step(choices, renewed if len(renewed) else None)
            self._steps += ~waiting
            won = episodes.reports["won"].copy()
            illegal = episodes.reports["illegal"].copy()
            terminated = episodes.reports["terminated"].copy()
            truncated = episodes.reports["truncated"] | (self._steps >= self._step_limit)
            done = terminated | truncated
            ended = np.flatnonzero(done)
            self._steps[ended] = 0
            episodes.batch.announce_ends(ended)  # the batch does not know of `max_episode_steps`
            info = _present(done, won=won) | _present(self._everywhere, illegal_action=illegal)
            if self._mode != AutoresetMode.SAME_STEP:
                self._awaits_reset = done
            elif len(ended):
                info |= self._final_info(done, info)
                episodes.reset(ended)
            info |= _present(self._everywhere, action_mask=episodes.masks.view(np.int8).copy())
            observations = self._observations_for_caller()

        if np.count_nonzero(illegal):
            episodes.forfeit_warning.give()
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def _final_info(self, done: NDArray[np.bool_], info: Info) -> Info:
        """Collect `final_obs` and `final_info` for the games that are about to be replaced."""
        episodes = self.episodes
        ended = np.flatnonzero(done)
        observations = np.full(self.num_envs, None)
        observations[ended] = np.fromiter(episodes.observations[ended], object, len(ended))
        rivals = np.full(self.num_envs, None)
        rivals[ended] = np.fromiter(episodes.rivals(ended), object, len(ended))
        masks = np.zeros(episodes.masks.shape, np.int8)
        masks[ended] = episodes.masks[ended]
        flags = {key: info[key].copy() for key in ("won", "illegal_action")}
        final_info = _present(done, **flags, action_mask=masks, opponents=rivals)
        return _present(done, final_obs=observations, final_info=final_info)

    def single(self, index: int) -> OneGame:
        """Return an object with the attributes and methods by which a `CluedoEnv` looks at its game.

        Args:
            index: The game's row.
        """
        row = checks.whole(index, "the game's index", 0, self.num_envs - 1)
        single = OneGame(self.episodes, row, self.render_mode)
        settings = {name: getattr(self.episodes, name) for name in ADJUSTABLE}
        vars(single).update(settings, metadata=self.metadata)
        return single

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call a method of `CluedoEnv`, or read an attribute, for each game.

        Args:
            name: The name of the method or attribute.
            *arguments: Passed to the method.
            **keywords: Passed to the method.

        Returns:
            One result for each game.
        """
        found = [getattr(self.single(index), name) for index in range(self.num_envs)]
        if name in ADJUSTABLE or not callable(found[0]):  # a reward function is a value, not a method
            return tuple(found)
        return tuple(method(*arguments, **keywords) for method in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute of `CluedoEnv` for each game.

        Args:
            name: The name of the attribute.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Change a keyword for all games at once.

        Args:
            name: `"opponents"`, `"reward"`, `"shaping"`, `"gamma"` or `"on_illegal"`.
            values: The new value. A list or tuple is read as a value for each game, and they must all be the same.
        """
        if isinstance(values, list | tuple):
            values, *others = checks.items(values, f"the values of {name}", self.num_envs, self.num_envs)
            if any(other != values for other in others):
                raise CluedoError(f"{name} applies to all games of a batch at once; give one value")
        self.episodes.adjust(checks.choice(name, "attribute to set", ADJUSTABLE), values)

    def action_masks(self) -> NDArray[np.bool_]:
        """Return a bool array of shape `(num_envs, actions)` that flags the legal actions."""
        self.episodes.guard.require_usable()
        return self.episodes.masks.copy()

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: A number in the single action space.
        """
        return self.single(0).describe(action)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the rivals of the games that begin from now on.

        Args:
            opponents: Anything that the `opponents` keyword takes.
        """
        self.episodes.adjust("opponents", opponents)

    def rivals(self, index: int) -> list[object]:
        """Return one game's rivals as they were given, starting from the learner's left.

        Args:
            index: The game's row.
        """
        return self.single(index).rivals()

    def view(self, index: int) -> View:
        """Return the `View` of one game's learner.

        Args:
            index: The game's row.
        """
        return self.single(index).view()

    def game(self, index: int) -> Game:
        """Return a copy of one whole `Game`, with its hidden cards. It is for records, never for agents.

        Args:
            index: The game's row.
        """
        return self.single(index).game()

    def events(self) -> tuple[NDArray[np.int16], Array]:
        """Return what each learner has seen happen.

        Returns:
            An int16 array of shape `(num_envs, longest, len(EVENT_FIELDS))` that is padded with -1, and the number of
            events in each game, of shape `(num_envs,)`.
        """
        self.episodes.guard.require_usable()
        with self.episodes.guard.enough_memory():
            return self.episodes.batch.events(self.episodes.batch.rows, LEARNER)

    def state(self) -> NDArray[np.float32]:
        """Return `CluedoEnv.state` with a row for each game. It is for critics: a policy must not see it."""
        return self.episodes.state()

    def envelopes(self) -> NDArray[np.uint8]:
        """Flag the envelope's cards, in shape `(num_envs, cards)`. They are labels: a policy must not see them."""
        return self.episodes.envelopes()

    def render(self) -> Any:
        """Return a tuple with `CluedoEnv.render` of each game, or `None` if there is no render mode."""
        return self.call("render") if self.render_mode else None

    def close_extras(self, **keywords: Any) -> None:
        """End any outside programs that the rivals run. Gymnasium's `close` calls this."""
        if hasattr(self, "episodes"):  # Gymnasium 1.2 also closes one whose keywords were refused
            self.episodes.batch.close()
